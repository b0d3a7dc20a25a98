// Which part of the image the stage shows: the point (x, y) at its middle, and the CSS pixels that
// one of the image's takes.

const MOST_ZOOM = 64;
const EDGE_ROOM = 56; // CSS pixels, so that a corner can come out from under the buttons

class Viewport {
  constructor(image, onChange) {
    Object.assign(this, {
      image,
      onChange,
      x: 0,
      y: 0,
      zoom: 1,
      isFitted: true,
      width: 1,
      height: 1,
    });
  }

  get fittingZoom() {
    return Math.min(this.width / this.image.width, this.height / this.image.height);
  }

  resize(width, height) {
    Object.assign(this, { width: width || 1, height: height || 1 });
    if (this.isFitted) this.zoom = this.fittingZoom;
    this.pan(0, 0);
  }

  fit() {
    this.zoomAt(0, 0, 0);
  }

  // Move the image by CSS pixels. It never leaves the stage, and is centred where it fits.
  pan(dx, dy) {
    const place = (middle, length, room) => {
      const reach = (room / 2 - (this.isFitted ? 0 : EDGE_ROOM)) / this.zoom;
      return 2 * reach < length && !this.isFitted
        ? clamp(middle, reach, length - reach)
        : length / 2;
    };
    this.x = place(this.x - dx / this.zoom, this.image.width, this.width);
    this.y = place(this.y - dy / this.zoom, this.image.height, this.height);
    this.onChange();
  }

  // Zoom about a point of the stage.
  zoomAt(left, top, factor) {
    const fixed = this.toImage(left, top);
    this.zoom = Math.max(this.fittingZoom, Math.min(MOST_ZOOM, this.zoom * factor));
    this.isFitted = this.zoom === this.fittingZoom;
    const [movedLeft, movedTop] = this.toStage(...fixed);
    this.pan(left - movedLeft, top - movedTop);
  }

  // Bring a box of the image into view, and magnify it if it is too small to see.
  reveal([left, top, right, bottom], leastSize) {
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const size = this.zoom * Math.max(right - left, bottom - top);
    if (size < leastSize) this.zoomAt(...this.toStage(x, y), leastSize / size);
    const [[a, b], [c, d]] = [this.toStage(left, top), this.toStage(right, bottom)];
    if (a >= 0 && b >= 0 && c <= this.width && d <= this.height) return;
    this.pan((this.x - x) * this.zoom, (this.y - y) * this.zoom);
  }

  toImage(left, top) {
    return [
      this.x + (left - this.width / 2) / this.zoom,
      this.y + (top - this.height / 2) / this.zoom,
    ];
  }

  toStage(x, y) {
    return [(x - this.x) * this.zoom + this.width / 2, (y - this.y) * this.zoom + this.height / 2];
  }
}
