// Marks by pixel, which any page of the image can read, whatever its leaves.
//
// `leafRuns` are { runLeaves, runLengths }, and `pixelRuns` are lengths and values in turn. Both
// cover the image in raster order.

function toPixelRuns({ runLeaves, runLengths }, values) {
  const pixelRuns = [];
  for (let run = 0; run < runLeaves.length; ) {
    const value = values[runLeaves[run]];
    let length = 0;
    while (run < runLeaves.length && values[runLeaves[run]] === value) length += runLengths[run++];
    pixelRuns.push(length, value);
  }
  return pixelRuns;
}

// Visit each stretch of pixels that has one leaf and one value.
function intersectRuns({ runLeaves, runLengths }, pixelRuns, visit) {
  let [at, restOfValue] = [0, pixelRuns[0]];
  runLeaves.forEach((leaf, run) => {
    for (let restOfLeaf = runLengths[run]; restOfLeaf; ) {
      restOfValue ||= pixelRuns[(at += 2)];
      const length = Math.min(restOfLeaf, restOfValue);
      visit(leaf, pixelRuns[at + 1], length);
      restOfLeaf -= length;
      restOfValue -= length;
    }
  });
}

// Return the runs of leaves that each have one value. A leaf's first part keeps its number, and
// `originalOf` grows by an entry for each further one.
function splitRuns(leafRuns, pixelRuns, originalOf) {
  const [runLeaves, runLengths, firstValues, furtherParts] = [[], [], new Map(), new Map()];
  function partOf(leaf, value) {
    if (!firstValues.has(leaf)) firstValues.set(leaf, value);
    if (firstValues.get(leaf) === value) return leaf;
    const key = `${leaf} ${value}`;
    if (!furtherParts.has(key)) furtherParts.set(key, originalOf.push(originalOf[leaf]) - 1);
    return furtherParts.get(key);
  }
  intersectRuns(leafRuns, pixelRuns, (leaf, value, length) => {
    runLeaves.push(partOf(leaf, value));
    runLengths.push(length);
  });
  return { runLeaves, runLengths };
}
