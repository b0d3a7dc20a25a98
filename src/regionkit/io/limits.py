"""The sizes past which a file is refused from its header."""

MAX_PIXELS = 2_000_000_000
MAX_LAZY_PIXELS = 1_000_000_000_000
