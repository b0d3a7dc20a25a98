// Draws the picture, the regions over it, and the current region on top, each on its own canvas.
// It samples the leaves at the screen's pixels, so a frame costs the same for an image of any size.

const BOUNDARY = rgba(255, 235, 0, 215);
const HIGHLIGHT = rgba(255, 255, 255, 45);
const SHARP_PIXELS_FROM = 3; // zoom
// While the image moves, a dense screen with more pixels than this is sampled at CSS pixels.
const MOST_MOVING_PIXELS = 2.5e6;
const SETTLING_TIME = 120; // ms

class Viewer {
  constructor(explorer, picture) {
    Object.assign(this, { explorer, picture, isMoving: false, stale: new Set() });
    [this.below, this.overlay, this.above] = ["picture", "overlay", "highlight"].map((id) =>
      element(id).getContext("2d"),
    );
    this.drawSoon = oncePerFrame(() => this.draw());
    explorer.on(["viewport", "leaves"], () => this.move());
    explorer.on(["cut", "marks", "choice", "look"], () => this.invalidate("stripes", "overlay"));
    explorer.on(["cut", "focus"], () => this.invalidate("highlight"));
  }

  invalidate(...parts) {
    for (const part of parts) this.stale.add(part);
    this.drawSoon();
  }

  move() {
    const resample = () => this.invalidate("samples", "overlay", "highlight");
    this.isMoving = Boolean(this.settling);
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      this.settling = null;
      this.isMoving = false;
      if (this.density !== devicePixelRatio) resample();
    }, SETTLING_TIME);
    resample();
  }

  draw() {
    if (this.stale.delete("samples")) {
      this.drawPicture();
      this.sampleLeaves();
    }
    if (this.stale.delete("stripes")) this.stripes = leafStripes(this.explorer);
    if (this.stale.delete("overlay")) this.drawOverlay();
    if (this.stale.delete("highlight")) this.drawHighlight();
  }

  // Give a canvas so many pixels to each CSS pixel.
  resize({ canvas }, density) {
    const { viewport } = this.explorer;
    const [width, height] = [viewport.width, viewport.height].map(
      (side) => Math.round(side * density) || 1,
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    return canvas;
  }

  drawPicture() {
    const { viewport, regions } = this.explorer;
    const { width, height } = this.resize(this.below, devicePixelRatio);
    this.below.setTransform(width / viewport.width, 0, 0, height / viewport.height, 0, 0);
    this.below.clearRect(0, 0, viewport.width, viewport.height);
    this.below.imageSmoothingEnabled = viewport.zoom < SHARP_PIXELS_FROM;
    const size = [regions.width * viewport.zoom, regions.height * viewport.zoom];
    this.below.drawImage(this.picture, ...viewport.toStage(0, 0), ...size);
  }

  // Find the leaf under each pixel of the overlay that lies on the image.
  sampleLeaves() {
    const { viewport, regions } = this.explorer;
    const isCostly = viewport.width * viewport.height * devicePixelRatio ** 2 > MOST_MOVING_PIXELS;
    this.density = this.isMoving && isCostly ? Math.min(1, devicePixelRatio) : devicePixelRatio;
    this.lineWidth = Math.max(1, Math.floor(this.density));
    this.resize(this.above, this.density);
    const { width, height } = this.resize(this.overlay, this.density);
    if (this.frame?.width !== width || this.frame.height !== height) {
      this.frame = new ImageData(width, height);
      this.samples = new Int32Array(width * height);
    }
    const { samples } = this;
    const toImage = (x, y) =>
      viewport.toImage((x * viewport.width) / width, (y * viewport.height) / height);
    const columns = new Int32Array(width).map((_, x) => Math.floor(toImage(x + 0.5, 0)[0]));
    const rows = new Int32Array(height).map((_, y) => Math.floor(toImage(0, y + 0.5)[1]));
    // The overlay's pixels that show a box of the image.
    const before = (sorted, limit) => sorted.reduce((count, value) => count + (value < limit), 0);
    this.toFrame = (box) => box.map((side, at) => before(at % 2 ? rows : columns, side));
    const [left, top, right, bottom] = this.toFrame([0, 0, regions.width, regions.height]);
    for (let y = top; y < bottom; y++) {
      const leaves = regions.leaves.subarray(rows[y] * regions.width);
      for (let x = left; x < right; x++) samples[y * width + x] = leaves[columns[x]];
    }
  }

  // A line lies on the pixels whose neighbour to the right or below differs.
  drawOverlay() {
    const { samples, stripes, lineWidth, frame } = this;
    const { regions, brushes, look } = this.explorer;
    const [{ regionOf }, { values }] = [regions, brushes.layer];
    const [left, top, right, bottom] = this.toFrame([0, 0, regions.width, regions.height]);
    const pixels = new Int32Array(frame.data.buffer).fill(0);
    const hasBoundaries = look.view === "boundaries";
    const stripeShift = 2 + Math.round(Math.log2(lineWidth));
    for (let y = top; y < bottom; y++) {
      const down = y + lineWidth < bottom ? lineWidth * frame.width : 0;
      for (let x = left, at = y * frame.width + left; x < right; x++, at++) {
        const leaf = samples[at];
        const beside = samples[x + lineWidth < right ? at + lineWidth : at];
        const below = samples[at + down];
        pixels[at] = stripes[2 * leaf + (((x + y) >> stripeShift) & 1)];
        if (leaf === beside && leaf === below) continue;
        if (values[leaf] !== values[beside] || values[leaf] !== values[below]) {
          pixels[at] = WHITE;
        } else if (regionOf[leaf] !== regionOf[beside] || regionOf[leaf] !== regionOf[below]) {
          if (hasBoundaries) pixels[at] = BOUNDARY;
        }
      }
    }
    this.overlay.putImageData(frame, 0, 0);
  }

  // Lighten the current region, and line its inside with white.
  drawHighlight() {
    const { samples, frame } = this;
    const { regions, currentRegion } = this.explorer;
    const { regionOf } = regions;
    this.above.clearRect(0, 0, frame.width, frame.height);
    if (!currentRegion) return;
    const [left, top, right, bottom] = this.toFrame(regions.boxOf(currentRegion));
    if (left === right || top === bottom) return;
    const patch = new ImageData(right - left, bottom - top);
    const pixels = new Int32Array(patch.data.buffer);
    const across = 2 * this.lineWidth;
    const down = across * frame.width;
    const isInside = (at) => regionOf[samples[at]] === currentRegion;
    for (let y = top, to = 0; y < bottom; y++) {
      const isInnerRow = y >= top + across && y + across < bottom;
      for (let x = left, at = y * frame.width + left; x < right; x++, at++, to++) {
        if (!isInside(at)) continue;
        const isInner =
          isInnerRow &&
          x >= left + across &&
          x + across < right &&
          isInside(at - across) &&
          isInside(at + across) &&
          isInside(at - down) &&
          isInside(at + down);
        pixels[to] = isInner ? HIGHLIGHT : WHITE;
      }
    }
    this.above.putImageData(patch, left, top);
  }
}
