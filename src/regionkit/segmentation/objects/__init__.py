"""``objects``: bright or dark things on a background, by a threshold that needs no tuning.

The threshold is Otsu's, from "A threshold selection method from gray-level histograms" (1979).

1. Make the image grey, take out its speckles, and blur it as its noise demands.
2. Estimate the background, the polarity and the threshold, as ``regions.background`` does.
3. Cut at the threshold, and faint or glaring peaks near half their own height.
4. Fill the holes that do not show the background.
5. If asked, split touching objects at their necks and seams. Then drop the debris.

Read in this order:

- ``method``: the public function.
- ``plan``: step 2, and all else that is decided for the whole image.
- ``filtering``: step 1, with ``speckles``.
- ``finding``: steps 3 to 5 in a window, by ``foreground``, ``holes`` and ``splitting``.
- ``peaks``: the peaks and saddles of steps 3 and 5.
- ``distance``: the distance transform.
- ``learned``: the other way, by a network.
"""
