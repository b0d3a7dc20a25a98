// The current region's measurements, and its caption on the image.

const LONGEST_NARROW_NAME = 14; // characters that leave room for two measurements a line

function connectRegionPanel(explorer) {
  const { measurements, brushes } = explorer;
  const [label, ...columns] = measurements.inShownOrder;
  const cells = columns.map(() => make("dd"));
  const entry = ({ name, isText }, at) => {
    const className = isText || name.length > LONGEST_NARROW_NAME ? "wide" : "";
    return make("div", { className }, make("dt", { title: name }, name), cells[at]);
  };
  element("measurements").append(...columns.map(entry));
  element("bands").textContent = measurements.bands;

  function caption(region) {
    const size = measurements.named("n_pixels")?.at(region);
    const parts = [
      `Region ${label.shown(region)}`,
      size && counted(size, "pixel"),
      measurements.named("class")?.shown(region),
      brushes.nameOf(brushes.regionValues()[region]),
    ];
    return parts.filter(Boolean).join(" · ");
  }

  explorer.on(["focus", "cut", "marks", "choice"], () => {
    const region = explorer.currentRegion;
    element("region-title").textContent = region ? `Region ${label.shown(region)}` : "Region";
    element("region-note").textContent = region
      ? measurements.note
      : "Point at a region, or tap it.";
    element("caption").textContent = region ? caption(region) : "";
    element("measurements").hidden = element("bands").hidden = !region;
    if (!region) return;
    columns.forEach((column, at) => {
      const textContent = column.shown(region);
      Object.assign(cells[at], { textContent, title: textContent && column.at(region) });
    });
  });
}
