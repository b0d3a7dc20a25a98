"""Forbid the forms of import that the kernel cache cannot follow, and so would leave stale code.

The cache reads ``from regionkit.module import name`` at the left margin. Kernels see only their
module's globals, so imports inside functions and those for the type checker do not matter.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"


def faults(path: Path) -> Iterator[str]:
    for node in _module_level_imports(ast.parse(path.read_text("utf-8"))):
        if cause := _cause(node):
            yield f"{path}:{node.lineno}: the kernel cache cannot follow {cause}"


def _module_level_imports(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    for child in ast.iter_child_nodes(node):
        is_for_types = isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not (is_for_types or isinstance(child, ast.FunctionDef)):
            yield from _module_level_imports(child)


def _cause(node: ast.Import | ast.ImportFrom) -> str | None:
    if isinstance(node, ast.Import):
        is_ours = any(alias.name.partition(".")[0] == "regionkit" for alias in node.names)
        return "`import regionkit...`; use `from regionkit.module import name`" if is_ours else None
    if node.level:
        return "a relative import"
    if not node.module or node.module.partition(".")[0] != "regionkit":
        return None
    if node.col_offset:
        return "an indented import"
    folder = SOURCE.joinpath(*node.module.split("."))
    if folder.is_dir() and not all((folder / f"{it.name}.py").is_file() for it in node.names):
        return "a name that a package passes on; import it from its module"
    return None


if __name__ == "__main__":
    # No kernel lies in or depends on the command line, which calls the public names.
    paths = [it for it in SOURCE.rglob("*.py") if "cli" not in it.relative_to(SOURCE).parts]
    sys.exit("\n".join(fault for path in sorted(paths) for fault in faults(path)) or 0)
