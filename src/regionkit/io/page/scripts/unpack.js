// The arrays that packing.py wrote.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float64: Float64Array,
};

async function throughStream(bytes, stream) {
  const response = new Response(new Blob([bytes]).stream().pipeThrough(stream));
  return new Uint8Array(await response.arrayBuffer());
}

async function unpackArray({ type, bytes }) {
  const text = atob(bytes);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const planes = await throughStream(deflated, new DecompressionStream("deflate"));
  const size = ARRAY_TYPES[type].BYTES_PER_ELEMENT;
  const length = planes.length / size;
  const joined = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let at = 0; at < length; at++) joined[at * size + plane] = planes[plane * length + at];
  }
  return new ARRAY_TYPES[type](joined.buffer);
}

// Replace each packed array within the page's data by its numbers.
async function unpack(data) {
  if (data === null || typeof data !== "object") return data;
  if ("bytes" in data) return unpackArray(data);
  await Promise.all(Object.keys(data).map(async (key) => (data[key] = await unpack(data[key]))));
  return data;
}
