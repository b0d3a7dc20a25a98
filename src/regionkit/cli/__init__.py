"""The regionkit command: it parses options, calls public functions and writes their results.

- ``main.py``: the entry point.
- ``commands/``: the commands, one file a family.
- ``frame/``: what they all share.

``regionkit --help`` imports every command, so none imports NumPy or Numba before it runs.
"""
