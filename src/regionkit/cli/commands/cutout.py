"""``regionkit cutout``."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import regionkit as rk
from regionkit._core.notices import notice
from regionkit.cli.frame import paths
from regionkit.cli.frame.batch import run_batch
from regionkit.cli.frame.coordinates import parse_coordinates
from regionkit.cli.frame.options import Option, command
from regionkit.cli.frame.paths import INPUT_PATH, INPUTS, OUTPUT_PATH, OVERLAY_SUFFIX, STEM
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader
from regionkit.io.annotation_formats import holds_shapes
from regionkit.io.output_formats import Trait, has_trait

if TYPE_CHECKING:
    from regionkit._core.arrays import Array, Mask

_DEFAULT_SUFFIX = ".cutout.png"
_WITH_ALPHA = ".png", ".tif", ".tiff", ".webp"


class _Outputs(NamedTuple):
    objects: Sequence[Path]
    mask: Path | None
    overlay: Path | None

    def named(self, stem: str) -> "_Outputs":
        mask, overlay = (it and paths.fill(it, stem) for it in (self.mask, self.overlay))
        return _Outputs([paths.fill(it, stem) for it in self.objects], mask, overlay)

    @property
    def files(self) -> list[Path]:
        return [it for it in (*self.objects, self.mask, self.overlay) if it]


@command(
    INPUTS,
    Option(
        "--box",
        metavar="X0,Y0,X1,Y1",
        callback=parse_coordinates,
        help="Two corners around the object.",
    ),
    Option(
        "--point",
        "points",
        metavar="X,Y",
        multiple=True,
        callback=parse_coordinates,
        help="A click on the object. May repeat.",
    ),
    Option(
        "--background",
        metavar="X,Y",
        multiple=True,
        callback=parse_coordinates,
        help="A click off the object. May repeat.",
    ),
    Option(
        "--rough",
        type=INPUT_PATH,
        help="A rough mask of any size, its probabilities, or a polygon. For several images, a "
        f"folder or a name with {STEM}.",
    ),
    Option(
        "-o",
        "--output",
        "outputs",
        type=OUTPUT_PATH,
        multiple=True,
        help=f"Write the object on a transparent ground ({' '.join(_WITH_ALPHA)}), or as region 1 "
        "in any other format of `export`, such as .npy, .svg or .gpkg. May repeat. "
        f"{STEM} stands for each input's name.  [default: {STEM}{_DEFAULT_SUFFIX}]",
    ),
    Option("--output-mask", type=OUTPUT_PATH, help="Write the mask, white on black."),
    Option("--overlay", type=OUTPUT_PATH, help="Draw the outline on the picture."),
    Option("--crop", is_flag=True, help="Trim the transparent picture to the object."),
    *IMAGE_OPTIONS,
)
def cutout(
    inputs: Sequence[Path],
    rough: Path | None,
    outputs: Sequence[Path],
    output_mask: Path | None,
    overlay: Path | None,
    crop: bool,
    reader: Reader,
    **prompts: Any,
) -> None:
    """Cut one object out of a picture, from a box, clicks or a rough mask.

    They may be mixed. X and Y count pixels from the top left corner.
    """
    if not (prompts["box"] or prompts["points"] or rough):
        raise click.UsageError(
            "say which object to cut out: --box X0,Y0,X1,Y1, --point X,Y or --rough FILE"
        )
    if not (outputs or output_mask or overlay):
        outputs = [Path(STEM + _DEFAULT_SUFFIX)]
    templates = _Outputs(outputs, output_mask, overlay)
    sources = paths.find_images(inputs, skip=(OVERLAY_SUFFIX, _DEFAULT_SUFFIX))
    if len(sources) > 1 and (fixed := [it for it in templates.files if STEM not in str(it)]):
        raise click.UsageError(f"for several images {fixed[0]} needs {STEM} in its name")
    planned = dict(zip(sources, map(templates.named, paths.stems_of(sources)), strict=True))
    written = [file for it in planned.values() for file in it.files]
    paths.check_outputs([*sources, rough, reader.mask], written)
    _check_formats(planned[sources[0]])

    def cut(source: Path) -> None:
        image = reader.read(source)
        given = _read_rough(paths.companion(rough, source), image, reader) if rough else None
        cutter = rk.Cutter(image)
        mask = cutter.cut(rough=given, **prompts)
        _write(planned[source], image, cutter, mask, crop)
        if not mask.any():
            notice("no object was found")
        if len(sources) == 1:
            names = ", ".join(map(str, planned[source].files))
            notice(f"{source}: an object of {int(mask.sum()):,} pixels; wrote {names}")

    run_batch({source: functools.partial(cut, source) for source in sources}).raise_failures()


def _check_formats(outputs: _Outputs) -> None:
    from regionkit.io.write.file import check_destination
    from regionkit.io.write.picture_files import check_picture_path

    for path in outputs.objects:
        if path.suffix.lower() not in _WITH_ALPHA:
            if has_trait(path, Trait.PICTURE):
                raise ValueError(f"{path} could hold no transparency; write .png, .webp or .tif")
            check_destination(path)
    if outputs.overlay:
        check_picture_path(outputs.overlay)
    if outputs.mask and not has_trait(outputs.mask, Trait.PICTURE):
        check_destination(outputs.mask)


def _read_rough(path: Path, image: "rk.Image", reader: Reader) -> Any:
    """Read a mask on its own grid, unless it holds shapes or has another extent on the map."""
    from regionkit.segmentation.cutout.rough import shares_extent

    if holds_shapes(path):
        return reader.read_beside(path, image, are_labels=True).pixels > 0
    own = reader.read_beside(path, None)
    return own if shares_extent(own, image) else reader.read_beside(path, image)


def _write(
    outputs: _Outputs, image: "rk.Image", cutter: "rk.Cutter", mask: "Mask", crop: bool
) -> None:
    import numpy as np

    from regionkit.cli.frame.pictures import write_drawing
    from regionkit.io.write.picture_files import write_picture
    from regionkit.segmentation.cutout.prompts import Rectangle

    labels = mask.astype(np.int32)
    if pictures := [it for it in outputs.objects if it.suffix.lower() in _WITH_ALPHA]:
        rgba, place = cutter.rgba(mask), image
        if crop and (bounds := Rectangle.of_mask(rgba[..., 3] > 0)):
            rgba, place = rgba[bounds.slices], image.crop(*bounds.slices)
        for path in pictures:
            is_too_deep = path.suffix.lower() == ".webp" and rgba.dtype == np.uint16
            write_picture(path, _in_bytes(rgba, image) if is_too_deep else rgba, place)
    for path in outputs.objects:
        if path not in pictures:
            rk.write(path, labels, image=image)
    if outputs.mask and has_trait(outputs.mask, Trait.PICTURE):
        write_picture(outputs.mask, mask * np.uint8(255), image)
    elif outputs.mask:
        rk.write(outputs.mask, labels, image=image)
    if outputs.overlay:
        write_drawing("overlay", labels, image, outputs.overlay, image)


def _in_bytes(rgba: "Array", image: "rk.Image") -> "Array":
    """Reduce 16 bits to 8. Cameras often fill only 12 of them."""
    import numpy as np

    from regionkit.image.display import MOST_SENSOR_VALUE

    n_bits = 16 if image.to_raster().value_range[1] > MOST_SENSOR_VALUE else 12
    shifts = np.array([n_bits - 8] * 3 + [8], np.uint16)
    return np.asarray(np.minimum(rgba >> shifts, 255), np.uint8)
