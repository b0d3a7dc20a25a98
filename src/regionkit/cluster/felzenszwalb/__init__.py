"""felzenszwalb."""
