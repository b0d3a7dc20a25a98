"""``objects``: bright or dark things on a background, by a threshold that needs no tuning.

The threshold is Otsu's, from "A threshold selection method from gray-level histograms" (1979).

1. Blur the image as its noise demands, and negate it if the objects are dark.
2. Fit a quadratic surface to the background, and subtract it.
3. Threshold at Otsu's level, and faint but prominent peaks at half their height.
4. Fill holes, and label the connected components.
5. If asked, split touching objects by a watershed of the distance transform.

Read in this order:

- ``method``: the public function.
- ``levels``: estimates the blur, the background and the threshold from ``samples`` of the image.
- ``grey``: step 1.
- ``finding``: steps 2 to 5.
- ``peaks``: the prominent peaks of steps 3 and 5.
- ``distance``: the distance transform.
"""
