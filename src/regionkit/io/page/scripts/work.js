// The user's marks, with undo and redo. They are kept by leaf, so they outlast a change of cut.
//
// A layer has a value for each leaf, where 0 is unmarked, and settings that are replaced, never
// changed. A step holds what a layer had before, with the values as runs of [start, length, value].

const SELECTED = 1;
const BACKGROUND = -1;
const MOST_STEPS = 500;

// Return the runs that turn `values` into `wanted`.
function runsBetween(values, wanted) {
  const runs = [];
  wanted.forEach((value, at) => {
    if (value === values[at]) return;
    const last = runs.at(-1);
    if (last && last[0] + last[1] === at && last[2] === value) last[1]++;
    else runs.push([at, 1, value]);
  });
  return runs;
}

class Work {
  constructor(nLeaves) {
    const layer = (name, settings) => ({ name, settings, values: new Int32Array(nLeaves + 1) });
    this.layers = {
      selection: layer("selection", {}),
      classes: layer("classes", { names: {} }),
      objects: layer("objects", { restIsBackground: false }),
    };
    [this.undoSteps, this.redoSteps] = [[], []];
    this.before = null; // the layer that is being changed, as it was
  }

  // Return a layer to change. All changes up to the next commit make one step.
  open(name) {
    if (this.before?.name !== name) this.commit();
    const layer = this.layers[name];
    this.before ??= { ...layer, values: layer.values.slice() };
    return layer;
  }

  commit() {
    const step = this.close();
    if (!step) return;
    this.undoSteps = [...this.undoSteps.slice(1 - MOST_STEPS), step];
    this.redoSteps = [];
  }

  cancel() {
    const step = this.close();
    if (step) this.write(step);
  }

  // Each returns the name of the layer that it changed, if any.
  undo() {
    this.commit();
    return this.move(this.undoSteps, this.redoSteps);
  }

  redo() {
    this.commit();
    return this.move(this.redoSteps, this.undoSteps);
  }

  move(from, to) {
    const step = from.pop();
    if (!step) return null;
    this.open(step.name);
    this.write(step);
    to.push(this.close() ?? step);
    return step.name;
  }

  // Return the step that takes back the changes since `open`, or null if there were none.
  close() {
    if (!this.before) return null;
    const { name, settings, values } = this.before;
    const runs = runsBetween(this.layers[name].values, values);
    this.before = null;
    return runs.length || settings !== this.layers[name].settings ? { name, settings, runs } : null;
  }

  write({ name, settings, runs }) {
    const layer = this.layers[name];
    for (const [start, length, value] of runs) layer.values.fill(value, start, start + length);
    layer.settings = settings;
  }

  toJSON() {
    const layers = Object.values(this.layers).map(({ name, settings, values }) => ({
      name,
      settings,
      runs: runsBetween(new Int32Array(values.length), values),
    }));
    return { layers, undoSteps: this.undoSteps, redoSteps: this.redoSteps };
  }

  restore(nValues, { layers, undoSteps = [], redoSteps = [] }) {
    for (const layer of layers) {
      this.layers[layer.name].values = new Int32Array(nValues);
      this.write(layer);
    }
    Object.assign(this, { undoSteps, redoSteps, before: null });
  }
}
