"""watershed."""
