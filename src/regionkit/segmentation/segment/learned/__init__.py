"""The learned merge cost: the probability that a boundary parts two things.

As in Ren and Shakhnarovich (2013) and Nunez-Iglesias et al. (2013), a classifier scores pairs of
regions, and is trained on the pairs that merging meets. The steps, in reading order:

- ``projection``: bring colours to CIELAB, and other bands to three components like it.
- ``resampling``: bring those to the scale of the training photographs.
- ``maps``: predict a boundary probability and an embedding at each point, with a U-Net.
- ``pooling``: sum those maps over the leaves and along their boundaries, into the ``columns``.
- ``tables``: bring the sums into the units of the model.
- ``features``: describe a pair of neighbours by 40 numbers.
- ``scorer``: score those with one hidden layer, and merge.
- ``model``: load the weights, which ``training/train_merge_model.py`` makes.

The image is scaled so that a leaf covers about 170 pixels, but enlarged to 4 megapixels at most.
The embedding has seven coordinates, which lie close together within one object. Beside the maps,
the sums hold a texture histogram, a histogram over the image's own palette, and any components
past the third, so a merge only adds sums. A second set of the scorer's weights serves leaves that
the scaling has left below 80 pixels, and heeds a slight ``evenness`` less.
"""
