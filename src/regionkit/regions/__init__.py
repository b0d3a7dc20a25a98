"""Work on label images. Each folder is one job; ``sums`` and ``arguments`` serve them all."""
