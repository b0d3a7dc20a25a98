import runpy
import subprocess
import sys
from pathlib import Path

import pytest

RULE = runpy.run_path(str(Path(__file__).parents[2] / ".ci" / "check_imports.py"))


@pytest.mark.parametrize(
    ("source", "is_followed"),
    [
        ("from regionkit._core.sort import edge_key", True),
        ("from regionkit._core import lanes", True),
        ("def later():\n    import regionkit", True),
        ("import regionkit._core.sort", False),
        ("from .sort import edge_key", False),
        ("from regionkit.cluster import kmeans", False),
        ("try:\n    from regionkit._core.sort import edge_key\nfinally:\n    pass", False),
    ],
)
def test_the_rule_allows_only_what_the_cache_follows(tmp_path, source, is_followed):
    (tmp_path / "a.py").write_text(source)
    assert (not list(RULE["faults"](tmp_path / "a.py"))) == is_followed


@pytest.mark.skipif(sys.platform != "linux", reason="asks glibc")
def test_importing_leaves_the_allocator_alone():
    """Once glibc has freed a large block, it stops mapping smaller ones by themselves."""
    script = """
import ctypes, regionkit._core.threads, regionkit.reading
class Usage(ctypes.Structure): _fields_ = [(name, ctypes.c_size_t) for name in "abcdefghij"]
usage = ctypes.CDLL(None).mallinfo2
usage.restype = Usage
before, block = usage().e, bytes(20 << 20)
print(usage().e - before >= len(block))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"True"
