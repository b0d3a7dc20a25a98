"""Supervised classification of regions, also called object-based image analysis.

The default classifier is that of Geurts, Ernst and Wehenkel (2006), *Extremely randomized trees*.

1. Divide the image into superpixels, unless the caller has regions.
2. Describe each region by its bands, texture, shape and neighbours, in the image's own units.
3. Make a table of the regions that lie under samples.
4. Fit a classifier to that table, and give each region a class and a confidence.
5. Estimate the accuracy by holding out whole samples.

Read in this order:

- ``method``: the public functions.
- ``description``: steps 1 and 2 together.
- ``division``: step 1.
- ``features``, ``texture_sums``, ``neighbours``: step 2.
- ``samples``, ``training``, ``training_file``: step 3, and the table as a CSV file.
- ``compatibility``: whether a table can serve for another image.
- ``classifier``, ``result``: step 4.
- ``validation``, ``report``: step 5.
"""
