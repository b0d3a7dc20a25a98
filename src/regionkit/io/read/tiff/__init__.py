"""TIFF files that are on no map, read with tifffile.

file.py       the steps, in order
series.py     which of the file's images to read, and whether it is complete
samples.py    its samples, window by window
colours.py    palettes, alpha and colour spaces
metadata.py   pixel sizes and channel names, with imagej.py and ome_xml.py
"""
