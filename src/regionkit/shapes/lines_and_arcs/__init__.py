"""lines_and_arcs."""
