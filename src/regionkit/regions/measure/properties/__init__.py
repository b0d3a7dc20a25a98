"""One measurement a file. To add one, subclass ``Measurement`` and list it in ``totals``."""
