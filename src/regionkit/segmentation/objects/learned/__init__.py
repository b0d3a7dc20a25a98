"""``objects`` with a model: a network draws maps of the objects, and a watershed parts them.

The maps are those of Naylor et al., "Segmentation of nuclei in histopathology images by deep
regression of the distance map" (2019), with one more for where two objects touch.

1. Shift and scale the values by the whole image's median and spread.
2. Let the network judge the objects' size in a few windows, and zoom to the size that it knows.
3. Run it on tiles, for the odds of an object and a relief that peaks in each one.
4. Start an object at each prominent peak, and drop those of which the network is unsure.

Read in this order:

- ``method``: the plan for an image, and its run.
- ``model``: the network's outputs, and the settings in its file.
- ``inputs``: step 1.
- ``zoom``: step 2.
- ``maps``: step 3.
- ``parting``: step 4, with ``volumes`` for a stack.

``regionkit.train`` makes the models.

Step 2 looks at up to four windows, and brings the diameter to about 25 to 35 pixels, or a quarter
more in colour. A stack's maps are drawn slice by slice, and split in 3-D at necks and where the
light fades. On Dask, steps 1 and 2 run at once, and the maps equal those in memory.
"""
