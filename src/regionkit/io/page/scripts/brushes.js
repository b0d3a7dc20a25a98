// What a click or a stroke does to the current layer. The caller commits the step.

const MIXED = -2; // the value of a region whose leaves differ

class Brushes {
  constructor(regions, work) {
    Object.assign(this, { regions, work });
    this.choice = { layer: "selection", tool: "pan", classId: 0, objectBrush: "new", objectId: 0 };
  }

  get layer() {
    return this.work.layers[this.choice.layer];
  }

  get classNames() {
    return this.work.layers.classes.settings.names;
  }

  get classIds() {
    return Object.keys(this.classNames).map(Number);
  }

  // Undo may have removed the chosen class or object. The last one then stands in.
  get classId() {
    return this.choice.classId in this.classNames ? this.choice.classId : this.classIds.at(-1);
  }

  get lastObject() {
    return this.work.layers.objects.values.reduce((most, value) => Math.max(most, value), 0);
  }

  get objectId() {
    return Math.min(this.choice.objectId || Infinity, this.lastObject);
  }

  // Return the value to paint. With `extend`, "new object" adds to the current one.
  load(extend) {
    const { layer, tool, objectBrush } = this.choice;
    if (tool === "erase") return 0;
    if (layer === "selection") return SELECTED;
    if (layer === "classes") return this.classId ?? this.addClass("class 1");
    if (objectBrush === "background") return BACKGROUND;
    const isNew = objectBrush === "new" && !extend;
    this.choice.objectId = isNew ? this.lastObject + 1 : this.objectId || 1;
    return this.choice.objectId;
  }

  // Pixels that are in no region can only be background.
  paint(region, value) {
    if (region === 0 && value > 0) return;
    const { values } = this.work.open(this.choice.layer);
    for (const leaf of this.regions.leavesOf(region)) values[leaf] = value;
  }

  // Mark a region, or unmark it if this brush has nothing to add.
  toggle(region, extend) {
    const [old, { layer, objectBrush }] = [this.regionValues()[region], this.choice];
    const isObjectAlready = layer === "objects" && objectBrush === "new" && !extend && old > 0;
    const value = isObjectAlready ? 0 : this.load(extend);
    this.paint(region, value === old ? 0 : value);
  }

  // Go on with the class or the object of a leaf.
  pick(leaf) {
    const value = this.layer.values[leaf];
    if (value <= 0) return;
    if (this.choice.layer === "classes") this.choice.classId = value;
    if (this.choice.layer === "objects") this.choice.objectId = value;
  }

  clear() {
    this.work.open(this.choice.layer).values.fill(0);
  }

  addClass(name) {
    this.choice.classId = this.classNamed(name) ?? (this.classIds.at(-1) ?? 0) + 1;
    this.renameClass(this.choice.classId, name);
    return this.choice.classId;
  }

  classNamed(name) {
    return this.classIds.find((id) => this.classNames[id] === name);
  }

  renameClass(id, name) {
    if (this.classNames[id] === name) return;
    this.work.open("classes").settings = { names: { ...this.classNames, [id]: name } };
  }

  removeClass(id) {
    const layer = this.work.open("classes");
    const { [id]: _, ...names } = this.classNames;
    layer.settings = { names };
    layer.values.set(layer.values.map((value) => (value === id ? 0 : value)));
  }

  setRestIsBackground(restIsBackground) {
    this.work.open("objects").settings = { restIsBackground };
  }

  // Take the cut for the objects, so that only its mistakes are left to mend.
  makeEachRegionAnObject() {
    this.work.open("objects").values.set(this.regions.regionOf);
    this.setRestIsBackground(true);
  }

  // Return each region's value in the current layer.
  regionValues() {
    const { regionOf, firstLeafOf } = this.regions;
    const { values } = this.layer;
    const shared = firstLeafOf.map((leaf) => values[leaf]);
    values.forEach((value, leaf) => {
      if (value !== shared[regionOf[leaf]]) shared[regionOf[leaf]] = MIXED;
    });
    return shared;
  }

  // Return the number of pixels that have each value, other than 0.
  pixelCounts(layer = this.layer) {
    const counts = new Map();
    layer.values.forEach((value, leaf) => {
      if (value) counts.set(value, (counts.get(value) ?? 0) + this.regions.sizes[leaf]);
    });
    return counts;
  }

  nameOf(value) {
    if (value === 0) return "";
    if (value === MIXED) return "(mixed)";
    if (value === BACKGROUND) return "background";
    if (this.choice.layer === "classes") return this.classNames[value];
    return this.choice.layer === "objects" ? `object ${value}` : "selected";
  }
}
