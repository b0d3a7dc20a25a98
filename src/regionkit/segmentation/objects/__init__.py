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

Noise is measured around the background's surface, place by place, so that blurred and compressed
noise counts in full. A faint step in the background, as between two tiles, is left out of the
threshold.

In step 5, each peak of a relief of brightness and of distance to the outside starts a part.
The evidence of a neck and of a dim seam adds up. A part far under the usual size needs up to four
times as much; with ``diameter`` it needs up to twelve times, and a large one half.
"""
