// The controls round the image: the cut, the view, zoom, undo, the panels and the command.

const COPIED_TIME = 1500; // ms
const MOST_IN_LEGEND = 20;

function connectCut(explorer) {
  const { regions, data } = explorer;
  const [slider, field] = [element("slider"), element("count")];
  const hasCuts = regions.leastCount < regions.nLeaves;
  element("cut").hidden = !hasCuts;
  element("remark").hidden = hasCuts;
  element("remark").textContent =
    data.remark || "These labels have no hierarchy, so there is no slider.";
  // Most of the interest lies among the last merges, so the scale is logarithmic.
  Object.assign(slider, { min: Math.log(regions.leastCount), max: Math.log(regions.nLeaves) });
  Object.assign(field, { min: regions.leastCount, max: regions.nLeaves });

  const cut = (count) => explorer.cut(Number.isNaN(count) ? regions.count : Math.round(count));
  slider.oninput = () => cut(Math.exp(slider.valueAsNumber));
  field.onchange = () => cut(field.valueAsNumber);
  slider.onkeydown = (event) => {
    const { count } = regions;
    const [more, fewer] = [count + 1, count - 1];
    const steps = { ArrowRight: more, ArrowUp: more, ArrowLeft: fewer, ArrowDown: fewer };
    const wanted = { ...steps, PageUp: 2 * count, PageDown: count / 2 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    cut(wanted);
  };
  explorer.on(["cut"], () => {
    const count = counted(regions.count, "region");
    element("summary").textContent = `${regions.width} × ${regions.height} pixels, ${count}`;
    field.value = regions.count;
    slider.value = Math.log(regions.count);
    slider.ariaValueText = count;
  });
}

function connectLook(explorer) {
  const { look, measurements } = explorer;
  if (measurements.named("class")) {
    const entry = ([name, colour]) => make("li", {}, swatch(colour), String(name));
    element("legend").append(...[...classColours(explorer)].slice(0, MOST_IN_LEGEND).map(entry));
  } else {
    element("view").querySelector("[value=class]").remove();
  }
  element("view").onchange = (event) => explorer.show({ view: event.target.value });
  element("show-table").onclick = () => explorer.show({ hasTable: !look.hasTable });
  element("show-help").onclick = () => element("help").showModal();
  const checkPanel = radioGroup("panel", (panel) => explorer.show({ panel }));
  explorer.on(["look"], () => {
    element("view").value = look.view;
    element("legend").hidden = look.view !== "class";
    element("show-table").ariaExpanded = look.hasTable;
    document.body.toggleAttribute("data-table", look.hasTable);
    document.body.dataset.panel = look.panel;
    checkPanel(look.panel);
  });
}

function swatch(colour) {
  const made = make("span", { className: "swatch" });
  made.style.background = cssColour(colour);
  return made;
}

function connectTools(explorer) {
  const { viewport, brushes, work } = explorer;
  const zoom = (factor) => viewport.zoomAt(viewport.width / 2, viewport.height / 2, factor);
  element("zoom-in").onclick = () => zoom(ZOOM_STEP);
  element("zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
  element("fit").onclick = () => viewport.fit();
  element("undo").onclick = () => explorer.travel("undo");
  element("redo").onclick = () => explorer.travel("redo");
  const checkTool = radioGroup("tool", (tool) => explorer.choose({ tool }));
  explorer.on(["choice"], () => checkTool(brushes.choice.tool));
  explorer.on(["marks"], () => {
    element("undo").disabled = !work.undoSteps.length;
    element("redo").disabled = !work.redoSteps.length;
  });
}

function connectCommand(explorer) {
  const { data, regions } = explorer;
  const [command, button] = [element("command"), element("copy")];
  const select = () => getSelection().selectAllChildren(command);
  element("reproduce").hidden = element("command-tab").hidden = !data.command;
  command.onfocus = select;
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      select(); // a page served without HTTPS has no clipboard
      button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
    }
    setTimeout(() => (button.textContent = "Copy"), COPIED_TIME);
  };
  explorer.on(["cut"], () => {
    const cut = regions.merges && regions.count ? ` --n-regions=${regions.count}` : "";
    const parts = (data.command + cut).split(/( +)/);
    command.replaceChildren(...parts.map((part) => (part.trim() ? make("span", {}, part) : part)));
  });
}
