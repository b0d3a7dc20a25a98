// The mouse, a pen and fingers on the image. One pointer clicks, pans or paints, and two pinch.

const CLICK_SLOP = { mouse: 4, pen: 8, touch: 10 }; // CSS pixels
const DWELL_TIME = 350; // ms on a region, after which its measurements stay when the pointer leaves

// Paints every region on the pointer's way, as one step.
class Stroke {
  constructor(explorer, from, extend) {
    Object.assign(this, { explorer, at: from, painted: new Set() });
    this.value = explorer.brushes.load(extend);
  }

  moveTo([left, top]) {
    const { viewport, regions, brushes } = this.explorer;
    const [dx, dy] = [left - this.at[0], top - this.at[1]];
    const nSteps = Math.ceil(Math.hypot(dx, dy)) || 1;
    const nBefore = this.painted.size;
    for (let step = 0; step <= nSteps; step++) {
      const place = [this.at[0] + (dx * step) / nSteps, this.at[1] + (dy * step) / nSteps];
      const leaf = regions.leafAt(...viewport.toImage(...place));
      if (leaf === null || this.painted.has(regions.regionOf[leaf])) continue;
      this.painted.add(regions.regionOf[leaf]);
      brushes.paint(regions.regionOf[leaf], this.value);
    }
    this.at = [left, top];
    if (this.painted.size > nBefore) this.explorer.announce("marks");
  }
}

function connectPointer(explorer) {
  const { viewport, regions, brushes, work } = explorer;
  const stage = element("stage");
  const pressed = new Map(); // where each pointer that is down was last
  let gesture = null; // "click" until it has moved, then "pan" or a Stroke
  let dwelling = null;

  function placeOf(event) {
    const { left, top } = stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  const leafUnder = (event) => regions.leafAt(...viewport.toImage(...placeOf(event)));

  function hover(leaf) {
    explorer.point(leaf);
    clearTimeout(dwelling);
    if (leaf) dwelling = setTimeout(() => explorer.hold(leaf), DWELL_TIME);
  }

  function dropStroke() {
    work.cancel();
    explorer.announce("marks");
  }

  function drag(event, from, to) {
    if (gesture === "click") {
      const distance = Math.hypot(to[0] - from[0], to[1] - from[1]);
      if (distance <= (CLICK_SLOP[event.pointerType] ?? CLICK_SLOP.mouse)) return;
      const paints = event.shiftKey || brushes.choice.tool !== "pan";
      gesture = paints ? new Stroke(explorer, from, event.shiftKey) : "pan";
    }
    if (gesture instanceof Stroke) gesture.moveTo(to);
    else viewport.pan(to[0] - from[0], to[1] - from[1]);
    pressed.set(event.pointerId, to);
  }

  // The image stays under the finger that is still, and follows the other.
  function pinch(event, from, to) {
    const [, still] = [...pressed].find(([id]) => id !== event.pointerId);
    const span = ([left, top]) => Math.hypot(left - still[0], top - still[1]) || 1;
    const middle = [(from[0] + still[0]) / 2, (from[1] + still[1]) / 2];
    viewport.zoomAt(...middle, span(to) / span(from));
    viewport.pan((to[0] - from[0]) / 2, (to[1] - from[1]) / 2);
    pressed.set(event.pointerId, to);
  }

  stage.onpointerdown = (event) => {
    if (event.button > 1) return;
    stage.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, placeOf(event));
    if (gesture instanceof Stroke) dropStroke(); // it was the first finger of a pinch
    gesture = pressed.size === 1 && event.button === 0 ? "click" : "pan";
  };
  stage.onpointermove = (event) => {
    element("cursor").hidden = true;
    const from = pressed.get(event.pointerId);
    if (from) (pressed.size > 1 ? pinch : drag)(event, from, placeOf(event));
    if (event.pointerType !== "touch") hover(leafUnder(event));
  };
  stage.onpointerup = stage.onpointercancel = (event) => {
    if (!pressed.delete(event.pointerId) || pressed.size) return;
    if (gesture instanceof Stroke) explorer.edit();
    else if (gesture === "click" && event.type === "pointerup")
      explorer.click(leafUnder(event), event);
    gesture = null;
  };
  stage.onpointerleave = () => hover(null);

  function scroll(event) {
    event.preventDefault();
    // A touchpad's pinch comes as small steps with Ctrl, and some wheels count in lines.
    const unit = event.deltaMode ? 12 : event.ctrlKey ? 100 : 400;
    viewport.zoomAt(...placeOf(event), Math.exp(-event.deltaY / unit));
  }
  stage.addEventListener("wheel", scroll, { passive: false });
}
