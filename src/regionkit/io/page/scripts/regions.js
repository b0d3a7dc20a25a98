// The leaves, and the regions that the current cut makes of them. Both count from 1, and 0 is
// "no region". Without a hierarchy each leaf is a region.
//
// A leaf is split where the marks from another page of the image cross it. Its parts then count as
// leaves, but no cut separates them.
class Regions {
  constructor({ shape, runLeaves, runLengths, leafColours, falseColours, merges, nRegions }) {
    Object.assign(this, { leafColours, falseColours, merges });
    [this.height, this.width] = shape;
    this.nLeaves = leafColours.length / 3 - 1;
    this.nNodes = this.nLeaves + (merges?.length ?? 0) / 2;
    this.leastCount = 2 * this.nLeaves - this.nNodes;
    this.originalRuns = { runLeaves, runLengths };
    this.leaves = new Int32Array(this.width * this.height);
    this.count = nRegions;
    this.split([]);
  }

  // Split the original leaves by some pixel runs, and remember those that made a difference.
  split(allPixelRuns) {
    const before = this.runs;
    this.originalOf = Array.from({ length: this.nLeaves + 1 }, (_, leaf) => leaf);
    this.runs = this.originalRuns;
    this.splitBy = allPixelRuns.filter((pixelRuns) => {
      const nBefore = this.originalOf.length;
      const runs = splitRuns(this.runs, pixelRuns, this.originalOf);
      if (this.originalOf.length > nBefore) this.runs = runs;
      return this.runs === runs;
    });
    if (this.runs === before) return;
    this.expandRuns(this.runs);
    this.cut(this.count);
  }

  // Fill in each pixel's leaf, and note where each leaf lies.
  expandRuns({ runLeaves, runLengths }) {
    const { width } = this;
    const column = (value) => new Int32Array(this.originalOf.length).fill(value);
    this.inOrder = []; // the leaves by first pixel
    this.sizes = column(0);
    [this.lefts, this.tops] = [column(width), column(this.height)];
    [this.rights, this.bottoms] = [column(0), column(0)];
    let at = 0;
    runLeaves.forEach((leaf, run) => {
      const end = at + runLengths[run];
      const [top, last] = [Math.floor(at / width), Math.floor((end - 1) / width)];
      this.leaves.fill(leaf, at, end);
      if (this.originalOf[leaf] && !this.sizes[leaf]) this.inOrder.push(leaf);
      this.sizes[leaf] += end - at;
      this.lefts[leaf] = top < last ? 0 : Math.min(this.lefts[leaf], at - top * width);
      this.rights[leaf] = top < last ? width : Math.max(this.rights[leaf], end - top * width);
      this.tops[leaf] = Math.min(this.tops[leaf], top);
      this.bottoms[leaf] = last + 1;
      at = end;
    });
  }

  // Group the leaves into regions, which are numbered as Hierarchy.cut numbers them.
  cut(count) {
    const { nLeaves, merges, originalOf } = this;
    this.count = clamp(count, this.leastCount, nLeaves);
    const nMerges = nLeaves - this.count;
    const tops = new Int32Array(nLeaves + nMerges).map((_, node) => node);
    for (let merge = nMerges - 1; merge >= 0; merge--) {
      tops[merges[2 * merge]] = tops[merges[2 * merge + 1]] = tops[nLeaves + merge];
    }
    const numbers = new Int32Array(tops.length);
    this.regionOf = new Int32Array(originalOf.length);
    this.nodeOf = new Int32Array(this.count + 1);
    this.firstLeafOf = new Int32Array(this.count + 1);
    let nNumbered = 0;
    for (const leaf of this.inOrder) {
      const top = tops[originalOf[leaf] - 1];
      if (!numbers[top]) {
        numbers[top] = merges ? ++nNumbered : originalOf[leaf];
        this.nodeOf[numbers[top]] = top;
        this.firstLeafOf[numbers[top]] = leaf;
      }
      this.regionOf[leaf] = numbers[top];
    }
  }

  // Return null outside the image.
  leafAt(x, y) {
    const isInside = x >= 0 && x < this.width && y >= 0 && y < this.height;
    return isInside ? this.leaves[Math.floor(y) * this.width + Math.floor(x)] : null;
  }

  leavesOf(region) {
    const leaves = [];
    for (let leaf = -1; (leaf = this.regionOf.indexOf(region, leaf + 1)) >= 0; ) leaves.push(leaf);
    return leaves;
  }

  // Return left, top, right and bottom.
  boxOf(region) {
    const leaves = this.leavesOf(region);
    const extreme = (pick, sides) => leaves.map((leaf) => sides[leaf]).reduce((a, b) => pick(a, b));
    return [
      extreme(Math.min, this.lefts),
      extreme(Math.min, this.tops),
      extreme(Math.max, this.rights),
      extreme(Math.max, this.bottoms),
    ];
  }

  // Return red, green and blue for each region in turn.
  meanColours() {
    const sums = new Float64Array(3 * (this.count + 1));
    const sizes = new Float64Array(this.count + 1);
    for (const leaf of this.inOrder) {
      const [region, original] = [this.regionOf[leaf], this.originalOf[leaf]];
      sizes[region] += this.sizes[leaf];
      for (let channel = 0; channel < 3; channel++) {
        sums[3 * region + channel] += this.sizes[leaf] * this.leafColours[3 * original + channel];
      }
    }
    return new Uint8ClampedArray(sums.map((sum, at) => sum / sizes[Math.floor(at / 3)]));
  }
}
