"""The interactive page: one HTML file in which a slider moves through a hierarchy.

- ``explorer.py`` packs the leaves, merges and picture into ``page.html``, with ``style.css``.
- ``regions.js`` cuts the hierarchy, and sums over the regions of a cut.
- ``viewer.js`` pans, zooms and draws.
- ``page.js`` joins those to the controls.
"""
