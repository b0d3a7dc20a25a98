"""quadtree."""
