"""Methods that turn an image into labels, one a folder. Start with ``segment``."""
