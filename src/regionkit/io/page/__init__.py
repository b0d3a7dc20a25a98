"""The interactive page: one HTML file in which to explore a hierarchy and label its regions.

Python packs the page:

- ``explorer.py`` puts the leaves, merges and picture into ``page.html``, with ``style.css``.
- ``measurements.py`` adds the CSV's columns for every cut, and ``geotiff_tags.py`` the map.
- ``packing.py`` turns arrays into text.

The files in ``scripts/`` run it. Each uses only those before it:

- ``helpers``, ``unpack``: small tools, and the arrays back from text.
- ``runs``, ``regions``, ``measurements``: marks by pixel, the current cut, and its table.
- ``work``, ``brushes``, ``storage``: the user's marks with undo, what a click does, and keeping it.
- ``png``, ``tiff``, ``downloads``: the files that leave the page.
- ``viewport``, ``colours``, ``viewer``: zoom and pan, what lies over each leaf, and drawing.
- ``explorer``: the state that all controls share, and its events.
- ``pointer``, ``keyboard``, ``toolbar``, ``label_panel``, ``region_panel``, ``table``: controls.
- ``page``: starts them.
"""
