"""Scores that compare a segmentation with true ones, or with its image.

Covering, the Rand index and the variation of information are as in Arbeláez et al. (2011), "Contour
detection and hierarchical image segmentation". The scores for superpixels are as in Stutz et al.
(2018), "Superpixels: an evaluation of the state-of-the-art". Most are sums over a contingency
table, which counts the pixels that each segment shares with each true region. Read in this order:

- ``overlaps``: that table.
- ``agreement``: scores of two partitions. ``matching`` pairs their regions one to one.
- ``objects``: scores that count whole objects, as in Caicedo et al. (2019), "Nucleus segmentation
  across imaging experiments".
- ``superpixels``: scores that forgive splitting a true region.
- ``summary``: the scores of partitions at once. ``means`` averages them over a set of images.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
