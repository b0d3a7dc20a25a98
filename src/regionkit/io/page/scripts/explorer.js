// The state that all controls share. They change it through these methods, and show it when they
// hear of a topic, so that none can disagree with another.
//
//   cut       the number of regions        choice    the layer, tool, class or object
//   marks     the work, even mid-stroke    look      the view and the open panels
//   step      a finished change of it      focus     the current region
//   viewport  the zoom or the place        leaves    how they are split

const ROOMY_HEIGHT = 800; // CSS pixels; a window this tall opens with the table
const MARK_COLUMNS = { selection: "selection", classes: "class", objects: "object" };

class Explorer {
  constructor(data) {
    this.data = data;
    this.regions = new Regions(data);
    this.measurements = new Measurements(data.measurements, this.regions);
    this.work = new Work(this.regions.nLeaves);
    this.brushes = new Brushes(this.regions, this.work);
    this.viewport = new Viewport(this.regions, () => this.announce("viewport"));
    const view = this.measurements.named("class") ? "class" : "boundaries";
    this.look = { view, panel: "label", hasTable: innerHeight >= ROOMY_HEIGHT };
    this.pointedLeaf = this.heldLeaf = 0;
    this.listeners = [];
  }

  on(topics, listener) {
    this.listeners.push({ topics, listener });
  }

  announce(...changed) {
    for (const { topics, listener } of this.listeners) {
      if (topics.some((topic) => changed.includes(topic))) listener();
    }
  }

  // The region under the pointer, or else the last one that was clicked or dwelt on.
  get currentRegion() {
    return this.regions.regionOf[this.pointedLeaf || this.heldLeaf];
  }

  point(leaf) {
    const before = this.currentRegion;
    this.pointedLeaf = this.regions.regionOf[leaf] ? leaf : 0;
    if (this.currentRegion !== before) this.announce("focus");
  }

  hold(leaf) {
    if (!this.regions.regionOf[leaf]) return;
    [this.pointedLeaf, this.heldLeaf] = [0, leaf];
    this.announce("focus");
  }

  cut(count) {
    this.regions.cut(count);
    this.announce("cut");
  }

  choose(choice) {
    Object.assign(this.brushes.choice, choice);
    this.announce("choice");
  }

  show(look) {
    Object.assign(this.look, look);
    this.announce("look");
  }

  // Make one step of whatever `change` does with the brushes, and of any stroke before it.
  edit(change = () => {}) {
    change(this.brushes);
    this.work.commit();
    this.announce("marks", "step", "choice");
  }

  click(leaf, { shiftKey, altKey }) {
    if (leaf === null) return;
    this.hold(leaf);
    if (!altKey)
      return this.edit((brushes) => brushes.toggle(this.regions.regionOf[leaf], shiftKey));
    this.brushes.pick(leaf);
    this.announce("choice");
  }

  // Undo or redo, and turn to the layer where that shows.
  travel(direction) {
    const layer = this.work[direction]();
    if (layer) this.edit((brushes) => (brushes.choice.layer = layer));
  }

  // Return the current layer as a column of the table, as it is now.
  markColumn() {
    const values = this.brushes.regionValues();
    const usual = MARK_COLUMNS[this.brushes.layer.name];
    const name = this.measurements.named(usual) ? `marked_${usual}` : usual;
    return Object.assign(new Column(name, (region) => this.brushes.nameOf(values[region]), true), {
      values,
    });
  }
}
