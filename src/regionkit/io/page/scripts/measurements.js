// The CSV's columns at the current cut. Python measured every node, so this only looks them up.

const significant = (digits) => new Intl.NumberFormat("en", { maximumSignificantDigits: digits });
const [USUAL_DIGITS, MAP_DIGITS] = [significant(6), significant(9)];
// What most people look for comes first on the screen.
const COLUMN_ORDER = [
  /^label$/,
  /^(class|confidence)$/,
  /^(n_pixels|area)$|^(centroid|map|mean)_/,
  /^/,
];

// One value a region: a number, which is NaN for a gap, or else text.
class Column {
  constructor(name, valueOf, isText = false) {
    Object.assign(this, { name, at: valueOf, isText });
  }

  shown(region) {
    const value = this.at(region);
    if (typeof value !== "number" || this.name === "label") return String(value);
    if (Number.isNaN(value)) return "";
    const size = Math.abs(value);
    if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(5);
    if (this.name.startsWith("map_")) return MAP_DIGITS.format(value);
    return size < 1e5 ? USUAL_DIGITS.format(value) : WHOLE.format(Math.round(value));
  }
}

class Measurements {
  constructor({ nodes, columns, mostRegions, units, bands }, regions) {
    Object.assign(this, { mostRegions, regions, units, bands });
    const rowOf = new Int32Array(regions.nNodes).fill(-1);
    nodes.forEach((node, row) => (rowOf[node] = row));
    this.columns = columns.map(({ name, values, texts }) => {
      const number = (region) => values[rowOf[regions.nodeOf[region]]] ?? NaN;
      const text = (region) => texts[number(region)] ?? "";
      return new Column(name, texts ? text : number, Boolean(texts));
    });
    if (regions.merges) this.columns.unshift(new Column("label", (region) => region));
    const rank = (column) => COLUMN_ORDER.findIndex((pattern) => pattern.test(column.name));
    this.inShownOrder = [...this.columns].sort((a, b) => rank(a) - rank(b));
  }

  named(name) {
    return this.columns.find((column) => column.name === name);
  }

  get note() {
    if (this.regions.count <= this.mostRegions) return this.units;
    const most = counted(this.mostRegions, "region");
    return `The page measures cuts of up to ${most}. Run the command with -o table.csv.`;
  }
}
