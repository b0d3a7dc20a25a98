// The keys on the image, which move a cursor of their own, and those that work anywhere.

const KEY_STEP = 16; // CSS pixels
const ZOOM_STEP = 1.5;

function connectKeyboard(explorer) {
  const { viewport, regions, brushes } = explorer;
  const [stage, ring] = [element("stage"), element("cursor")];
  let cursor = [regions.width / 2, regions.height / 2]; // in the image

  function move(dx, dy, event) {
    const step = event.shiftKey ? 1 : Math.max(1, KEY_STEP / viewport.zoom);
    const within = (value, size) => clamp(value, 0.5, size - 0.5);
    cursor = [
      within(cursor[0] + dx * step, regions.width),
      within(cursor[1] + dy * step, regions.height),
    ];
    const [left, top] = viewport.toStage(...cursor);
    const [byX, byY] = [within(left, viewport.width) - left, within(top, viewport.height) - top];
    if (byX || byY) viewport.pan(byX, byY);
  }

  function showCursor() {
    const [left, top] = viewport.toStage(...cursor);
    Object.assign(ring.style, { left: `${left}px`, top: `${top}px` });
    ring.hidden = false;
    explorer.hold(regions.leafAt(...cursor));
  }

  const zoom = (factor) => viewport.zoomAt(...viewport.toStage(...cursor), factor);
  const click = (event) => explorer.click(regions.leafAt(...cursor), event);
  const actions = {
    ArrowLeft: (event) => move(-1, 0, event),
    ArrowRight: (event) => move(1, 0, event),
    ArrowUp: (event) => move(0, -1, event),
    ArrowDown: (event) => move(0, 1, event),
    Enter: click,
    " ": click,
    "+": () => zoom(ZOOM_STEP),
    "=": () => zoom(ZOOM_STEP),
    "-": () => zoom(1 / ZOOM_STEP),
    0: () => viewport.fit(),
  };
  stage.onkeydown = (event) => {
    if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key](event);
    showCursor();
  };
  stage.onfocus = () => stage.matches(":focus-visible") && showCursor();
  stage.onblur = () => (ring.hidden = true);
  // The keys go on from where the pointer was.
  stage.addEventListener("pointermove", (event) => {
    const place = viewport.toImage(event.offsetX, event.offsetY);
    if (regions.leafAt(...place) !== null) cursor = place;
  });

  document.onkeydown = (event) => {
    const key = event.key.toLowerCase();
    const isTyping = event.target.matches("[type=text], [type=number]");
    if (event.ctrlKey || event.metaKey || event.altKey) {
      if (event.altKey || !(key === "z" || key === "y")) return; // the browser's own
      if (event.target.type === "text" && event.target.value) return; // the field's own undo
      event.preventDefault();
      explorer.travel(key === "y" || event.shiftKey ? "redo" : "undo");
    } else if (/^[1-9]$/.test(key) && !isTyping && brushes.layer.name === "classes") {
      explorer.choose({ classId: brushes.classIds[key - 1] ?? brushes.classId });
    }
  };
}
