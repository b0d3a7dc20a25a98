"""snakes."""
