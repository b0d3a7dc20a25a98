"""``regionkit quadtree``."""

import operator
from pathlib import Path

import click

import regionkit as rk
from regionkit.cli.frame.messages import list_files, say
from regionkit.cli.frame.options import Option, command
from regionkit.cli.frame.paths import INPUT_PATH, OUTPUT_PATH, check_outputs
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader
from regionkit.cli.frame.tables import write_table
from regionkit.io.limits import MAX_PIXELS
from regionkit.io.write.drafts import atomic_paths

_OPERATORS = {
    "union": operator.or_,
    "intersect": operator.and_,
    "subtract": operator.sub,
    "xor": operator.xor,
}
_TEXT, _TABLE = ".txt", ".csv"


@command(
    click.Argument(["source"], type=INPUT_PATH),
    Option(
        "-o",
        "--output",
        "outputs",
        type=OUTPUT_PATH,
        multiple=True,
        help="Write the text form (.txt), the leaves (.csv) or a picture of the cells (.png .jpg). "
        "May repeat.  [default: print the text form, and write STEM.quadtree.png]",
    ),
    Option("--decode", type=OUTPUT_PATH, help="Write the mask itself (.png .tif .pgm .npy)."),
    Option("--threshold", type=float, help="Occupy the pixels above this, not all but 0."),
    Option("--union", type=INPUT_PATH, multiple=True, help="Add this mask or tree."),
    Option("--intersect", type=INPUT_PATH, multiple=True, help="Keep only what this one has."),
    Option("--subtract", type=INPUT_PATH, multiple=True, help="Take this one away."),
    Option("--xor", type=INPUT_PATH, multiple=True, help="Keep what only one of the two has."),
    Option("--complement", is_flag=True, help="Swap black and white at the end."),
    *IMAGE_OPTIONS,
)
def quadtree(
    source: Path,
    outputs: tuple[Path, ...],
    decode: Path | None,
    threshold: float | None,
    complement: bool,
    reader: Reader,
    **operands: tuple[Path, ...],
) -> None:
    """Build, combine and draw the quadtrees of masks.

    SOURCE is a mask, a tree's text form in a .txt file, or - for that on standard input.
    The operations apply in the order in which they are listed here.
    """
    from regionkit.io.write.picture_files import check_picture_path

    prints = not outputs and decode is None
    if prints and str(source) != "-":
        outputs = (Path(f"{source.stem}.quadtree.png"),)
    check_outputs([source, *sum(operands.values(), ()), reader.mask], [*outputs, decode])
    for output in outputs:
        if output.suffix.lower() not in (_TEXT, _TABLE):
            check_picture_path(output)
    tree, image = _read(source, threshold, reader)
    for name, combine in _OPERATORS.items():
        for path in operands[name]:
            tree = combine(tree, _read(path, threshold, reader, image)[0])
    tree = ~tree if complement else tree
    written = [*outputs, *filter(None, [decode])]
    with atomic_paths(written) as drafts:
        for output in outputs:
            _write(drafts[output], tree)
        if decode:
            mask = tree.to_mask().astype("uint8") * 255
            is_placed = image and (image.transform or image.spacing or image.control_points)
            fits = is_placed and image and image.plane_shape == mask.shape
            rk.write(drafts[decode], mask, image=image if fits else None)
    if prints:
        click.echo(tree.to_text())
    facts = f"{tree.n_nodes:,} nodes, depth {tree.depth}, area {tree.area:,}"
    say(f"{facts}; wrote {list_files(written)}" if written else facts)


def _read(
    path: Path, threshold: float | None, reader: Reader, like: "rk.Image | None" = None
) -> tuple["rk.QuadTree", "rk.Image | None"]:
    from regionkit.io.read.options import ReadOptions

    if str(path) == "-" or path.suffix.lower() == _TEXT:
        try:
            with click.open_file(path, encoding="utf-8-sig") as file:
                tree = rk.QuadTree.from_text(file.read())
            ReadOptions(reader.max_pixels or MAX_PIXELS).check_size(tree.shape, "YX", bool)
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text; save it as that") from None
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        return tree, None
    image = reader.read(path, like)
    if threshold is None:
        return rk.QuadTree.from_mask(image), image
    return rk.QuadTree.from_mask(rk.objects(image, threshold=threshold, min_size=0)), image


def _write(path: Path, tree: "rk.QuadTree") -> None:
    from regionkit.io.write.picture_files import write_picture

    if path.suffix.lower() == _TEXT:
        path.write_text(f"{tree.to_text()}\n", "utf-8", newline="")
    elif path.suffix.lower() == _TABLE:
        rows, columns, sizes, is_black = tree.leaves
        write_table(path, {"row": rows, "column": columns, "size": sizes, "black": is_black * 1})
    else:
        write_picture(path, rk.draw_quadtree(tree))
