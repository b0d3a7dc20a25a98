// The files that leave the page: a layer as a label image, and the table as CSV.

const MOST_IN_PNG = 65535;
const WHITE_IN_MASK = 255;

// What each layer's file is called, and the values and names that it holds.
const LAYER_FILES = {
  selection: ({ values }) => ({
    noun: "mask",
    values: values.map((value) => value * WHITE_IN_MASK),
  }),
  classes: ({ values, settings }) => {
    const used = Object.entries(settings.names).filter(([id]) => values.includes(Number(id)));
    const labels = values.map((value) => value || UNLABELLED);
    return { noun: "samples", values: labels, names: Object.fromEntries(used) };
  },
  objects: ({ values, settings }) => {
    const unmarked = settings.restIsBackground ? 0 : UNLABELLED;
    const labels = values.map((value) => (value === BACKGROUND ? 0 : value || unmarked));
    // Without a name, black on transparent would be read as the silhouette of an object.
    return {
      noun: "objects",
      values: labels,
      names: largestOf(labels) ? null : { 0: "background" },
    };
  },
};

async function downloadLayer({ data, regions, brushes }) {
  const { noun, values, names } = LAYER_FILES[brushes.layer.name](brushes.layer);
  const { width, height, leaves } = regions;
  const image = { width, height, leaves, values, names: names && plainJson(names) };
  if (data.geotiffTags || largestOf(values) > MOST_IN_PNG) {
    save(await encodeTiff(image, data.geotiffTags ?? []), data.name, `${noun}.tif`);
  } else {
    save(await encodePng(image), data.name, `${noun}.png`);
  }
}

// Return JSON that is ASCII, and needs no escaping in XML.
function plainJson(value) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[^ -~]|[<>&]/g, escaped);
}

function downloadTable(explorer) {
  const columns = [...explorer.measurements.columns];
  if (explorer.brushes.layer.values.some(Boolean)) columns.push(explorer.markColumn());
  const lines = [columns.map((column) => csvCell(column.name))];
  for (let region = 1; region <= explorer.regions.count; region++) {
    lines.push(columns.map((column) => csvCell(column.at(region))).join());
  }
  save(new Blob([lines.join("\n"), "\n"], { type: "text/csv" }), explorer.data.name, "regions.csv");
}

// As in write/table.py: NaN is an empty cell, and text is never a formula.
function csvCell(value) {
  if (Number.isNaN(value)) return "";
  if (typeof value !== "string") return String(value).replace("Infinity", "inf");
  const text = value.replace(/^[=+\-@\t\r]/, "'$&");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function save(blob, imageName, ending) {
  const stem = imageName.replace(/\.[^.]*$/, "") || "image";
  make("a", { href: URL.createObjectURL(blob), download: `${stem}.${ending}` }).click();
}
