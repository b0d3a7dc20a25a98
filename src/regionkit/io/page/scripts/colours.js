// The colours of marks, and what each view lays over a leaf.

const rgba = (red, green, blue, alpha = 255) => (alpha << 24) | (blue << 16) | (green << 8) | red;
const cssColour = (rgb) => `rgb(${rgb.join(" ")})`;

// None is yellow, which is for boundaries.
const MARK_COLOURS = "00a0ff ff4081 00dc82 ff8c00 af6eff 00e1e1 eb281e 96d228 ffaadc 3c50ff"
  .split(" ")
  .map((hex) => hex.match(/../g).map((digits) => parseInt(digits, 16)));
const BACKGROUND_COLOUR = [120, 125, 135];
const GOLDEN_ANGLE = 2.39996;
const DARK_STRIPE = rgba(15, 15, 20);
const WHITE = rgba(255, 255, 255);
const [TINT, STRONG_TINT] = [110, 165]; // alphas

function markColour(value) {
  if (value < 0) return BACKGROUND_COLOUR;
  const wave = (third) =>
    Math.round(150 + 105 * Math.cos(value * GOLDEN_ANGLE + (third * 2 * Math.PI) / 3));
  return MARK_COLOURS[value - 1] ?? [0, 1, 2].map(wave);
}

// Return the colour of each value in the table's class column. A class with an id has the colour
// that its samples had.
function classColours({ data, regions, measurements }) {
  const column = measurements.named("class");
  const values = new Set(Array.from({ length: regions.count }, (_, at) => column.at(at + 1)));
  const classes = [...values].filter((value) => value !== "" && !Number.isNaN(value));
  const ids = new Map(data.classNames.map(([id, name]) => [name, id]));
  classes.sort((a, b) => (a < b ? -1 : 1));
  return new Map(classes.map((value, at) => [value, markColour(ids.get(value) ?? at + 1)]));
}

// Return red, green and blue for each region in turn, or null if the view shows the picture.
function regionColours(explorer) {
  const { look, regions, measurements } = explorer;
  if (look.view === "mean") return regions.meanColours();
  if (look.view === "false") return regions.falseColours;
  if (look.view !== "class") return null;
  const column = measurements.named("class");
  const ofClass = classColours(explorer);
  const colours = new Uint8Array(3 * (regions.count + 1));
  for (let region = 1; region <= regions.count; region++) {
    colours.set(ofClass.get(column.at(region)) ?? [0, 0, 0], 3 * region);
  }
  return colours;
}

// Return the two colours of each leaf's stripes. Among flat colours a tint would be just one more,
// so there a mark's stripes are dark. But samples alternate with the class map, to show its errors.
function leafStripes(explorer) {
  const { regionOf } = explorer.regions;
  const colours = regionColours(explorer);
  const { name, values } = explorer.brushes.layer;
  const showsMap = name === "classes" && explorer.look.view === "class";
  const stripes = new Int32Array(2 * values.length);
  for (let leaf = 0; leaf < values.length; leaf++) {
    const at = 3 * regionOf[leaf];
    const fill = colours && at ? rgba(colours[at], colours[at + 1], colours[at + 2]) : 0;
    if (values[leaf]) {
      const mark = markColour(values[leaf]);
      stripes[2 * leaf] = colours ? rgba(...mark) : rgba(...mark, TINT);
      stripes[2 * leaf + 1] = showsMap ? fill : colours ? DARK_STRIPE : rgba(...mark, STRONG_TINT);
    } else {
      stripes[2 * leaf] = stripes[2 * leaf + 1] = fill;
    }
  }
  return stripes;
}
