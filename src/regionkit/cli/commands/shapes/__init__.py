"""The commands on curves. They read through ``sources.py``, and write through ``report.py``."""
