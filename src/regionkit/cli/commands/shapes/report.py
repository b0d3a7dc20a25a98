"""Where the shape commands' results go: CSV or JSON, on the terminal or in files, and figures."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from regionkit.cli.frame.figures import check_figure, write_figure
from regionkit.cli.frame.messages import list_files, say
from regionkit.cli.frame.options import Option, Section
from regionkit.cli.frame.paths import OUTPUT_PATH, check_outputs
from regionkit.cli.frame.tables import write_table
from regionkit.io.output_formats import Trait, has_trait
from regionkit.io.write.drafts import atomic_paths

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row: TypeAlias = dict[str, Any]
"""Numbers, text, or None for an empty cell. All rows of a result have the same keys."""

_DIGITS = 12


class Report(NamedTuple):
    """Writes a command's rows and its figure as the command line asks."""

    outputs: tuple[Path, ...]
    as_json: bool
    drawings: tuple[Path, ...] = ()
    """Those of the outputs that the command writes in its own way."""

    @property
    def tables(self) -> list[Path]:
        return [path for path in self.outputs if has_trait(path, Trait.ROWS)]

    @property
    def figures(self) -> list[Path]:
        return [path for path in self.outputs if path not in (*self.tables, *self.drawings)]

    def check(self, inputs: Iterable[Path | None]) -> None:
        """Refuse outputs that could not be written, before any work."""
        check_outputs(inputs, self.outputs)
        for path in self.figures:
            try:
                check_figure(path)
            except ValueError as error:
                raise ValueError(f"a table must end in .csv or .json, and {error}") from None

    def write(
        self,
        rows: list[Row],
        draw: Callable[["Figure"], object],
        size: tuple[float, float] = (7, 6),
        write_drawing: Callable[[Path], object] | None = None,
    ) -> None:
        rows = [{name: _rounded(cell) for name, cell in row.items()} for row in rows]
        with atomic_paths(self.outputs) as drafts:
            for path, draft in drafts.items():
                if write_drawing and path in self.drawings:
                    write_drawing(draft)
                elif path in self.figures:
                    write_figure(draft, draw, size)
                else:
                    _write_rows(draft, rows, as_json=path.suffix.lower() == ".json")
        if not self.tables:
            _write_rows(None, rows, self.as_json)
        if self.outputs:
            say(f"wrote {list_files(self.outputs)}")


def report_options(also: str = "") -> tuple[Option, ...]:
    """Return the options of a report. ``also`` is a sentence on what else ``-o`` takes."""
    return Section("Outputs", "report", Report).of(
        Option(
            "-o",
            "--output",
            "outputs",
            multiple=True,
            type=OUTPUT_PATH,
            help="A table (.csv .json) to write in place of printing it, or a figure (.png .svg "
            f".pdf). {also}May be repeated.",
        ),
        Option("--json", "as_json", is_flag=True, help="Print JSON, not CSV."),
    )


REPORT_OPTIONS = report_options()


def _rounded(cell: Any) -> Any:
    return float(f"{cell:.{_DIGITS}g}") + 0.0 if isinstance(cell, float) else cell


def _write_rows(path: Path | None, rows: list[Row], as_json: bool) -> None:
    if not as_json:
        write_table(path, {name: [row[name] for row in rows] for name in rows[0]})
        return
    text = "[\n" + ",\n".join(json.dumps(row, allow_nan=False) for row in rows) + "\n]\n"
    if path:
        path.write_text(text, "utf-8", newline="")
    else:
        sys.stdout.write(text)
