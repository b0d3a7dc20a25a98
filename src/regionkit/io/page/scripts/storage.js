// Keep the work in the browser, and each tab's view of it across a reload and Back.
// A browser may refuse storage, or have none left.

const WORK_PREFIX = "regionkit work ";
const LATEST_PREFIX = "regionkit latest ";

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

// All pages on a disk share a few megabytes. Free what the others can spare, which is never a mark.
function makeRoom(ownKeys) {
  try {
    for (const key of Object.keys(localStorage).filter((key) => !ownKeys.includes(key))) {
      if (key.startsWith(LATEST_PREFIX)) localStorage.removeItem(key);
      if (key.startsWith(WORK_PREFIX))
        store("localStorage", key, withoutSteps(readStored("localStorage", key)));
    }
    return true;
  } catch {
    return false;
  }
}

const withoutSteps = ({ undoSteps, redoSteps, ...rest }) => rest;

// A page keeps its work by leaf, with undo. It also stores its marks by pixel, as the image's
// latest, which a page with other leaves takes over. Those list, by stamp, the work that they grew
// from, so that they never hide any other.
function keepWork(explorer) {
  const { work, data, regions, brushes } = explorer;
  const ownKey = `${WORK_PREFIX}${data.imageId} ${data.leavesId}`;
  const latestKey = LATEST_PREFIX + data.imageId;
  let [isKept, loadedStamp, grownFrom] = [true, null, {}];

  function save() {
    const stamp = (loadedStamp = Math.random());
    grownFrom = { ...grownFrom, [data.leavesId]: stamp };
    const own = { stamp, splitBy: regions.splitBy, ...work.toJSON() };
    const layers = Object.values(work.layers).map(({ name, settings, values }) => ({
      name,
      settings,
      pixelRuns: toPixelRuns(regions.runs, values),
    }));
    const keep = (key, value) => store("localStorage", key, value);
    keep(latestKey, null); // marks that are out of date must not stay the latest
    isKept =
      keep(ownKey, own) ||
      (makeRoom([ownKey, latestKey]) && keep(ownKey, own)) ||
      keep(ownKey, withoutSteps(own));
    keep(latestKey, { stamp, grownFrom, layers, lastLayer: brushes.layer.name });
    element("unsaved").hidden = isKept;
  }

  function restore(own) {
    regions.split(own.splitBy);
    work.restore(regions.originalOf.length, own);
    return own.undoSteps?.at(-1)?.name;
  }

  function takeOver({ layers, lastLayer }) {
    regions.split(layers.map(({ pixelRuns }) => pixelRuns));
    const unmarked = layers.map(({ name, settings }) => ({ name, settings, runs: [] }));
    work.restore(regions.originalOf.length, { layers: unmarked });
    for (const { name, pixelRuns } of layers) {
      const { values } = work.layers[name];
      intersectRuns(regions.runs, pixelRuns, (leaf, value) => (values[leaf] = value));
    }
    return lastLayer;
  }

  // Return the layer that was changed last, if that is known.
  function load() {
    const [own, latest] = [ownKey, latestKey].map((key) => readStored("localStorage", key));
    const holdsOwn = latest && (!own || latest.grownFrom[data.leavesId] === own.stamp);
    const stored = holdsOwn && latest.stamp !== own?.stamp ? latest : own;
    if (!stored || !isKept) return null;
    grownFrom = holdsOwn ? latest.grownFrom : {};
    if (stored.stamp === loadedStamp) return null;
    loadedStamp = stored.stamp;
    explorer.pointedLeaf = explorer.heldLeaf = 0;
    const lastLayer = stored === own ? restore(own) : takeOver(latest);
    explorer.announce("leaves", "marks", "focus");
    return lastLayer;
  }

  explorer.on(["step"], save);
  // Another tab may show the same image, and may have done so while this one was in the history.
  const loadSoon = oncePerFrame(load);
  addEventListener("storage", ({ key }) => [ownKey, latestKey].includes(key) && loadSoon());
  addEventListener("pageshow", (event) => event.persisted && load());
  addEventListener("beforeunload", (event) => isKept || event.preventDefault());
  brushes.choice.layer = load() ?? "selection";
}

function keepView(explorer) {
  const { data, regions, viewport, brushes } = explorer;
  // A page that is made again with another cut should open at that cut.
  const key = `regionkit view ${data.imageId} ${data.leavesId} ${data.nRegions} ${data.command}`;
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
