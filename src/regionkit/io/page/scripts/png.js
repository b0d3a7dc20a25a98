// A label image as PNG. A canvas cannot do this: it has 8 bits, it rounds colours under alpha, and
// some browsers add noise to what is read from it.
//
// A label image is { width, height, leaves, values, names }: each pixel's leaf, each leaf's value
// or UNLABELLED, and the classes' names as ASCII JSON, if there are any.

const UNLABELLED = -1;
const [PNG_GREY, PNG_GREY_AND_ALPHA] = [0, 4];
const PNG_SIGNATURE = [137, 80, 78, 71, 13, 10, 26, 10];

const deflate = (bytes) => throughStream(bytes, new CompressionStream("deflate"));
const utf8 = (text) => new TextEncoder().encode(text);
const largestOf = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const bigEndian = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255);

const CRC_TABLE = new Uint32Array(256).map((_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function pngChunk(type, content) {
  const add = (crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  const crc = ~content.reduce(add, utf8(type).reduce(add, ~0));
  const number = (value) => new Uint8Array(bigEndian(value));
  return new Blob([number(content.length), type, content, number(crc)]);
}

async function encodePng({ width, height, leaves, values, names }) {
  const hasAlpha = values.includes(UNLABELLED);
  const sampleSize = largestOf(values) > 255 ? 2 : 1;
  const pixelSize = sampleSize * (hasAlpha ? 2 : 1);
  const rows = new Uint8Array(height * (1 + width * pixelSize));
  for (let y = 0, at = 0; y < height; y++) {
    at++; // each row begins with its filter, and 0 is none
    for (let x = 0; x < width; x++, at += pixelSize) {
      const value = values[leaves[y * width + x]];
      if (value === UNLABELLED) continue;
      rows[at] = value >> 8;
      rows[at + sampleSize - 1] = value;
      for (let byte = sampleSize; byte < pixelSize; byte++) rows[at + byte] = 255;
    }
  }
  const kind = hasAlpha ? PNG_GREY_AND_ALPHA : PNG_GREY;
  const header = [...bigEndian(width), ...bigEndian(height), 8 * sampleSize, kind, 0, 0, 0];
  const parts = [
    new Uint8Array(PNG_SIGNATURE),
    pngChunk("IHDR", new Uint8Array(header)),
    names ? pngChunk("tEXt", utf8(`CLASS_NAMES\0${names}`)) : "",
    pngChunk("IDAT", await deflate(rows)),
    pngChunk("IEND", new Uint8Array()),
  ];
  return new Blob(parts, { type: "image/png" });
}
