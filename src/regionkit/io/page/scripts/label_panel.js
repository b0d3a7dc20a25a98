// The panel of the three layers: their brushes, what is marked, and the download.

const LAYER_WORDS = {
  selection: {
    download: "Download mask",
    hint: "Click regions to select them. The mask is for --mask.",
    summary: (_, pixels) => `${pixels} selected.`,
  },
  classes: {
    download: "Download samples",
    hint: "Name your classes and click a few regions of each, for classify --samples.",
    summary: (_, pixels) => `${pixels} marked, for classify --samples.`,
  },
  objects: {
    download: "Download objects",
    hint: "Click for an object, and Shift-click to add to it. The file is for train.",
    summary: (counts, _, { restIsBackground }) => {
      const objects = counted(counts.size - counts.has(BACKGROUND), "object");
      if (restIsBackground) return `${objects} on a background, for train.`;
      if (counts.has(BACKGROUND))
        return `${objects} and some background. The rest teaches train nothing.`;
      return `${objects}. For train, mark the background round them too.`;
    },
  },
};

function connectLabelPanel(explorer) {
  const { brushes } = explorer;
  const checkLayer = radioGroup("layer", (layer) => explorer.choose({ layer }));
  element("download").onclick = () => downloadLayer(explorer);
  element("clear").onclick = () => explorer.edit(() => brushes.clear());
  explorer.on(["marks", "choice"], () => {
    const { name, settings } = brushes.layer;
    const [words, counts] = [LAYER_WORDS[name], brushes.pixelCounts()];
    const pixels = counted(
      [...counts.values()].reduce((sum, count) => sum + count, 0),
      "pixel",
    );
    const isEmpty = !counts.size && !settings.restIsBackground;
    checkLayer(name);
    for (const part of document.querySelectorAll("[data-layer]"))
      part.hidden = part.dataset.layer !== name;
    element("marked").textContent = isEmpty ? words.hint : words.summary(counts, pixels, settings);
    element("download").textContent = words.download;
    element("download").disabled = isEmpty;
    element("clear").disabled = !counts.size;
  });
  connectClasses(explorer);
  connectObjects(explorer);
}

function connectClasses(explorer) {
  const { brushes, work } = explorer;
  const [list, field] = [element("classes"), element("class-name")];
  let listed = null;

  element("add-class").onsubmit = (event) => {
    event.preventDefault();
    if (field.value.trim()) explorer.edit(() => brushes.addClass(field.value.trim()));
    field.value = "";
    field.scrollIntoView({ block: "nearest" });
  };
  explorer.on(["marks", "choice"], () => {
    if (listed !== brushes.classNames) {
      listed = brushes.classNames; // rows stay while they can, and so does the focus in them
      list.replaceChildren(...brushes.classIds.map((id) => classRow(explorer, id)));
    }
    const counts = brushes.pixelCounts(work.layers.classes);
    brushes.classIds.forEach((id, at) => {
      const row = list.children[at];
      row.querySelector("[type=radio]").checked = id === brushes.classId;
      row.querySelector(".note").textContent = `${WHOLE.format(counts.get(id) ?? 0)} px`;
    });
  });
}

function classRow(explorer, id) {
  const { brushes } = explorer;
  const name = brushes.classNames[id];
  const radio = make("input", {
    type: "radio",
    name: "class",
    onchange: () => explorer.choose({ classId: id }),
  });
  const text = make("span", { className: "name" }, name);
  const label = make(
    "label",
    { className: "row", title: name },
    radio,
    swatch(markColour(id)),
    text,
  );
  label.append(make("span", { className: "note" }));
  const button = (sign, verb, onclick) =>
    make("button", { title: verb, ariaLabel: `${verb} ${name}`, onclick }, sign);
  const rename = button("✎", "Rename", () => startRenaming(explorer, id, label));
  const remove = button("✕", "Remove", () => explorer.edit(() => brushes.removeClass(id)));
  return make("li", {}, label, rename, remove);
}

// Put a field in the label's place. Enter or leaving it keeps a name that is free, and Escape none.
function startRenaming(explorer, id, label) {
  const { brushes } = explorer;
  const field = make("input", {
    type: "text",
    value: brushes.classNames[id],
    ariaLabel: "New name",
  });
  const isFree = () => field.value.trim() && (brushes.classNamed(field.value.trim()) ?? id) === id;
  field.oninput = () =>
    field.setCustomValidity(isFree() ? "" : "Each class needs a name of its own.");
  field.onkeydown = ({ key }) => {
    if (key === "Escape") field.value = "";
    if (key === "Escape" || (key === "Enter" && field.reportValidity())) field.blur();
  };
  field.onblur = () => {
    field.onblur = null;
    field.remove();
    label.hidden = false;
    if (isFree()) explorer.edit(() => brushes.renameClass(id, field.value.trim()));
  };
  label.hidden = true;
  label.after(field);
  field.focus();
  field.select();
}

function connectObjects(explorer) {
  const { brushes, work } = explorer;
  const [field, rest] = [element("object"), element("rest")];
  const checkBrush = radioGroup("object-brush", (objectBrush) => explorer.choose({ objectBrush }));
  field.onchange = () => {
    explorer.choose({
      objectBrush: "add",
      objectId: Math.max(0, Math.round(field.valueAsNumber) || 0),
    });
  };
  rest.onchange = () => explorer.edit(() => brushes.setRestIsBackground(rest.checked));
  element("all-objects").onclick = () => explorer.edit(() => brushes.makeEachRegionAnObject());
  explorer.on(["marks", "choice"], () => {
    const { objectId, lastObject } = brushes;
    checkBrush(brushes.choice.objectBrush);
    Object.assign(field, { value: objectId || "", max: lastObject, disabled: !lastObject });
    rest.checked = work.layers.objects.settings.restIsBackground;
  });
}
