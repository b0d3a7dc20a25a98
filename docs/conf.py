"""Sphinx settings. ``make docs`` builds the manual."""

project = "regionkit"
copyright = "2027, the regionkit developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
html_theme = "furo"
myst_heading_anchors = 3
autodoc_typehints = "none"  # the docstrings give shapes as well as types
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_param = False  # else the letters in shapes become links
