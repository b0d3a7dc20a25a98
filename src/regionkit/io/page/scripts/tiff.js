// A label image, as png.js describes it, as a little-endian TIFF in deflated strips.

const [TIFF_ASCII, TIFF_SHORT, TIFF_LONG, TIFF_DOUBLE] = [2, 3, 4, 12];
const TIFF_ARRAYS = {
  [TIFF_SHORT]: Uint16Array,
  [TIFF_LONG]: Uint32Array,
  [TIFF_DOUBLE]: Float64Array,
};
const TIFF_HEADER_SIZE = 8;
const TIFF_ENTRY_SIZE = 12;
const ROWS_PER_STRIP = 128;

// Unlabelled pixels are nodata: 0, unless that is a label too.
async function encodeTiff({ width, height, leaves, values, names }, geotiffTags) {
  const highestOf = (Samples) => 256 ** Samples.BYTES_PER_ELEMENT - 1;
  const Samples = [Uint8Array, Uint16Array, Uint32Array].find(
    (Type) => largestOf(values) + values.includes(UNLABELLED) <= highestOf(Type),
  );
  const nodata = values.includes(0) ? highestOf(Samples) : 0;
  const samples = Samples.from(values, (value) => (value === UNLABELLED ? nodata : value));
  const [strips, offsets] = [[], []];
  let end = TIFF_HEADER_SIZE;
  for (let top = 0; top < height; top += ROWS_PER_STRIP) {
    const rows = leaves.subarray(top * width, (top + ROWS_PER_STRIP) * width);
    strips.push(await deflate(new Samples(rows.length).map((_, at) => samples[rows[at]])));
    offsets.push(end);
    end += strips.at(-1).length;
  }
  const tag = (code, type, value) => ({ code, type, value });
  const tags = [
    tag(256, TIFF_LONG, [width]),
    tag(257, TIFF_LONG, [height]),
    tag(258, TIFF_SHORT, [8 * Samples.BYTES_PER_ELEMENT]),
    tag(259, TIFF_SHORT, [8]), // deflate
    tag(262, TIFF_SHORT, [1]), // 0 is black
    tag(273, TIFF_LONG, offsets),
    tag(277, TIFF_SHORT, [1]), // samples a pixel
    tag(278, TIFF_LONG, [ROWS_PER_STRIP]),
    tag(
      279,
      TIFF_LONG,
      strips.map((strip) => strip.length),
    ),
    ...geotiffTags,
  ];
  const metadata = `<GDALMetadata><Item name="CLASS_NAMES">${names}</Item></GDALMetadata>`;
  if (names) tags.push(tag(42112, TIFF_ASCII, metadata));
  if (values.includes(UNLABELLED)) tags.push(tag(42113, TIFF_ASCII, String(nodata)));
  const padding = new Uint8Array(end % 2);
  const start = end + padding.length;
  const header = ["II*\0", Uint32Array.of(start)];
  return new Blob([...header, ...strips, padding, tiffDirectory(tags, start)], {
    type: "image/tiff",
  });
}

// Return the directory that begins at `start`, followed by the values too long for their entries.
function tiffDirectory(tags, start) {
  const [entries, longValues] = [[], []];
  let end = start + 2 + tags.length * TIFF_ENTRY_SIZE + 4;
  for (const { code, type, value } of tags) {
    const array = type === TIFF_ASCII ? utf8(`${value}\0`) : TIFF_ARRAYS[type].from(value);
    const size = array.byteLength;
    entries.push(Uint16Array.of(code, type), Uint32Array.of(array.length));
    if (size <= 4) {
      entries.push(array, new Uint8Array(4 - size));
    } else {
      entries.push(Uint32Array.of(end));
      longValues.push(array, new Uint8Array(size % 2));
      end += size + (size % 2);
    }
  }
  return new Blob([Uint16Array.of(tags.length), ...entries, Uint32Array.of(0), ...longValues]);
}
