// Keep the work in the browser, and each tab's view of it across a reload and Back.
// A browser may refuse storage, or have none left.

function readStored(storageName, key) {
  try {
    return JSON.parse(window[storageName].getItem(key));
  } catch {
    return null;
  }
}

function store(storageName, key, value) {
  try {
    window[storageName].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function keepWork(explorer) {
  const { work, data } = explorer;
  const key = `regionkit work ${data.fingerprint}`;
  let isKept = true;
  const load = () => {
    const stored = readStored("localStorage", key);
    if (stored && isKept) work.restore(stored);
    explorer.announce("marks");
  };
  explorer.on(["step"], () => {
    const all = work.toJSON();
    isKept = store("localStorage", key, all) || store("localStorage", key, { layers: all.layers });
    element("unsaved").hidden = isKept;
  });
  // Another tab may show the same page, and may have done so while this one was in the history.
  addEventListener("storage", (event) => event.key === key && load());
  addEventListener("pageshow", (event) => event.persisted && load());
  addEventListener("beforeunload", (event) => isKept || event.preventDefault());
  load();
  explorer.brushes.choice.layer = work.undoSteps.at(-1)?.name ?? "selection";
}

function keepView(explorer) {
  const { data, regions, viewport, brushes } = explorer;
  // A page that is made again with another cut should open at that cut.
  const key = `regionkit view ${data.fingerprint} ${data.nRegions} ${data.command}`;
  const stored = readStored("sessionStorage", key);
  if (stored) {
    regions.cut(stored.count);
    Object.assign(explorer.look, stored.look);
    Object.assign(brushes.choice, stored.choice);
    Object.assign(viewport, stored.place);
  }
  addEventListener("pagehide", () => {
    const { x, y, zoom, isFitted } = viewport;
    const [look, choice, place] = [explorer.look, brushes.choice, { x, y, zoom, isFitted }];
    store("sessionStorage", key, { count: regions.count, look, choice, place });
  });
}
