// The sortable table of regions. Only the rows in view exist, so their number costs nothing.

const LONGEST_SCROLL = 8e6; // CSS pixels; browsers lay out nothing much taller
const LEAST_REVEALED_SIZE = 24; // CSS pixels
const COLUMN_WIDTHS = { label: 9, number: 12, text: 18 }; // the least, in characters

class RegionTable {
  constructor(explorer) {
    this.explorer = explorer;
    this.window = element("table-window");
    this.table = element("table");
    this.sorting = { at: 0, sign: 1 };
    this.order = null; // the regions from top to bottom, unless they must be sorted again
    this.marks = null; // the column of the current layer, likewise
    this.followedLeaf = 0;
    this.drawSoon = oncePerFrame(() => this.draw());
    explorer.on(["cut"], () => (this.order = null));
    explorer.on(["cut", "marks", "choice"], () => (this.marks = null));
    explorer.on(["cut", "marks", "choice", "focus"], this.drawSoon);
    new ResizeObserver(this.drawSoon).observe(this.window);
    this.window.onscroll = this.drawSoon;
    this.window.onkeydown = (event) => this.press(event);
    this.table.tBodies[0].onclick = (event) => this.click(event);
    element("download-table").onclick = () => downloadTable(explorer);
    this.listColumns();
    this.makeHeader();
  }

  listColumns() {
    const [label, ...others] = this.explorer.measurements.inShownOrder;
    this.marks = this.explorer.markColumn();
    this.columns = [label, this.marks, ...others];
    if (this.columns[this.sorting.at] === this.marks) this.order = null;
  }

  makeHeader() {
    this.headers = this.columns.map(({ name, isText }, at) => {
      const button = make("button", { onclick: () => this.sortBy(at) });
      const header = make("th", { className: isText ? "text" : "" }, button);
      const least = COLUMN_WIDTHS[at === 0 ? "label" : isText ? "text" : "number"];
      header.style.width = `${Math.max(least, name.length + 4)}ch`;
      return header;
    });
    this.table.tHead.append(make("tr", {}, ...this.headers));
  }

  sortBy(at) {
    this.sorting = { at, sign: at === this.sorting.at ? -this.sorting.sign : 1 };
    this.order = null;
    this.window.scrollTop = 0;
    this.drawSoon();
  }

  // Gaps come last either way, and ties stay in order of label.
  sort() {
    const [column, { sign }] = [this.columns[this.sorting.at], this.sorting];
    const keys = Array.from({ length: this.explorer.regions.count }, (_, at) => column.at(at + 1));
    const [filled, gaps] = [[], []];
    keys.forEach((key, at) => (key === "" || Number.isNaN(key) ? gaps : filled).push(at + 1));
    const collator = new Intl.Collator(undefined, { numeric: true });
    const compare = column.isText ? collator.compare : (a, b) => (a > b) - (a < b);
    return filled.sort((a, b) => sign * compare(keys[a - 1], keys[b - 1])).concat(gaps);
  }

  draw() {
    if (!this.window.clientHeight) return;
    if (!this.marks) this.listColumns();
    this.order ??= this.sort();
    const { note, bands } = this.explorer.measurements;
    element("table-note").textContent = `${note} ${bands}`;
    this.table.ariaRowCount = this.order.length + 1;
    this.headers.forEach((header, at) => {
      const direction = this.sorting.sign > 0 ? "ascending" : "descending";
      header.firstChild.textContent = this.columns[at].name;
      header.ariaSort = at === this.sorting.at ? direction : null;
    });
    this.measureWindow();
    this.followHeldRegion();
    this.first = this.firstInView;
    const body = this.table.tBodies[0];
    while (body.rows.length > this.nShown) body.deleteRow(-1);
    while (body.rows.length < this.nShown) body.append(this.makeRow());
    for (const row of body.rows) this.fillRow(row, this.first + row.sectionRowIndex);
  }

  // Find how many rows fit, and make the window scroll as far as the others need.
  measureWindow() {
    const [room, rowHeight] = [this.window.clientHeight, this.table.tHead.offsetHeight];
    this.nShown = Math.min(Math.max(Math.floor(room / rowHeight) - 1, 1), this.order.length);
    this.nHidden = this.order.length - this.nShown;
    this.scrollPerRow = Math.min(rowHeight, LONGEST_SCROLL / this.nHidden);
    element("table-length").style.height = `${room + this.nHidden * this.scrollPerRow}px`;
  }

  get firstInView() {
    return clamp(Math.round(this.window.scrollTop / this.scrollPerRow), 0, this.nHidden);
  }

  // Scroll to the row of a region that has just been clicked or dwelt on.
  followHeldRegion() {
    const { heldLeaf, regions } = this.explorer;
    if (heldLeaf === this.followedLeaf) return;
    this.followedLeaf = heldLeaf;
    const position = this.order.indexOf(regions.regionOf[heldLeaf]);
    const first = clamp(this.firstInView, position - this.nShown + 1, position);
    this.window.scrollTop = first * this.scrollPerRow;
  }

  makeRow() {
    const classOf = (column) => (column === this.marks ? "text mark" : column.isText ? "text" : "");
    return make(
      "tr",
      {},
      ...this.columns.map((column) => make("td", { className: classOf(column) })),
    );
  }

  fillRow(row, position) {
    const region = this.order[position];
    const mark = this.marks.values[region];
    row.ariaRowIndex = position + 2;
    row.ariaCurrent = region === this.explorer.currentRegion;
    row.style.setProperty("--mark", mark ? cssColour(markColour(mark)) : "none");
    this.columns.forEach((column, at) => {
      const text = column.shown(region);
      if (row.cells[at].textContent !== text) row.cells[at].textContent = text;
    });
  }

  // A row shows its region on the image, and its box marks it.
  click(event) {
    const cell = event.target.closest("td");
    if (!cell || !this.order) return;
    const region = this.order[this.first + cell.parentElement.sectionRowIndex];
    if (cell.matches(".mark")) this.mark(region, event);
    else this.reveal(region);
  }

  press(event) {
    if (event.target !== this.window) return;
    this.draw();
    const { currentRegion } = this.explorer;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: this.nShown, PageUp: -this.nShown };
    const step = { ...steps, End: Infinity, Home: -Infinity }[event.key];
    if (step && this.order.length) {
      const position = clamp(this.order.indexOf(currentRegion) + step, 0, this.order.length - 1);
      this.reveal(this.order[position]);
    } else if (currentRegion && (event.key === "Enter" || event.key === " ")) {
      this.mark(currentRegion, event);
    } else {
      return;
    }
    event.preventDefault();
  }

  mark(region, event) {
    this.explorer.click(this.explorer.regions.firstLeafOf[region], event);
  }

  reveal(region) {
    const { regions, viewport } = this.explorer;
    this.explorer.hold(regions.firstLeafOf[region]);
    viewport.reveal(regions.boxOf(region), LEAST_REVEALED_SIZE);
  }
}
