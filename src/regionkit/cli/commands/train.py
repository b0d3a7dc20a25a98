"""The command that teaches the network of ``objects``."""

from pathlib import Path
from typing import Any

import click

import regionkit as rk
from regionkit._core.notices import notice
from regionkit.cli.frame import paths
from regionkit.cli.frame.options import Keyword, Option, command, default_from
from regionkit.cli.frame.paths import INPUT_PATH, OUTPUT_PATH
from regionkit.cli.frame.reader import IMAGE_OPTIONS, Reader
from regionkit.io.annotation_formats import holds_features
from regionkit.io.write.drafts import atomic_path


@command(
    click.Argument(["images"], type=INPUT_PATH),
    click.Argument(["masks"], type=INPUT_PATH),
    Option("-o", "--output", type=OUTPUT_PATH, default="model.npz", help="The model's file."),
    Keyword(
        "--start",
        metavar="nuclei|FILE|none",
        callback=lambda _, __, text: None if text == "none" else text,
        help="The model to go on from.",
    ),
    Keyword(
        "--steps",
        type=int,
        help="How many batches to learn from.",
        lists=default_from("train.method:USUAL_STEPS"),
    ),
    Keyword("--seed", type=int, help="For the examples, and for what is kept back."),
    Keyword("--progress/--no-progress", help="Show a progress bar."),
    *IMAGE_OPTIONS,
)
def train(images: Path, masks: Path, output: Path, reader: Reader, **options: Any) -> None:
    """Teach `objects --model` your own objects.

    IMAGES is a folder or a file. MASKS is a folder of files named like the images, a name with
    {stem}, or a file: label images, binary masks, vector files, COCO, YOLO or ImageJ ROIs. In them
    0 is background, and transparent or nodata pixels are unlabelled. A fifth is kept back, and
    scored at the end.
    """
    if output.suffix.lower() != ".npz":
        raise ValueError(f"the model's file must end in .npz, unlike {output}")
    sources = paths.find_images([images], skip=(paths.OVERLAY_SUFFIX, paths.LABELS_SUFFIX))
    of_others = {file for it in sources if (file := paths.companion(masks, it)) != it}
    sources = [it for it in sources if it not in of_others]  # masks may lie beside their images
    mask_files = [paths.companion(masks, source) for source in sources]
    _check_masks(sources, mask_files, masks)
    start = options.get("start")
    start_file = Path(start) if start and start != "nuclei" else None
    paths.check_outputs([*sources, *mask_files, reader.mask, start_file], [output])
    pictures = [reader.read(source) for source in sources]
    is_shared = len(set(mask_files)) < len(sources)
    labels = [
        _read_objects(file, picture, reader, is_shared=is_shared)
        for file, picture in zip(mask_files, pictures, strict=True)
    ]
    network = rk.train(pictures, labels, **options)
    with atomic_path(output) as draft:
        network.save(draft)
    notice(f"wrote {output}")


def _read_objects(
    path: Path, picture: "rk.Image", reader: Reader, *, is_shared: bool
) -> "rk.Image":
    """Read a picture's mask. A file that serves several must tell them apart."""
    from regionkit.io.read.annotations.placing import OutsideError
    from regionkit.reading import read_placed

    if not holds_features(path):
        return reader.read_beside(path, picture, are_labels=True)
    try:
        placed = read_placed(path, picture, reader.layer_for(path))
    except OutsideError as error:
        raise ValueError(f"{picture.name}: {error}") from None
    if is_shared and not placed.is_anchored:
        raise ValueError(f"each image needs a mask of its own, but {path} does not tell them apart")
    return placed.labels(reader.field)


def _check_masks(sources: list[Path], mask_files: list[Path], masks: Path) -> None:
    if lacking := [it for it, file in zip(sources, mask_files, strict=True) if not file.exists()]:
        others = f", nor for {len(lacking) - 1} more" * (len(lacking) > 1)
        raise ValueError(f"{masks} has no mask for {lacking[0].name}{others}")
    if len(set(mask_files)) < len(sources) and not holds_features(masks):
        raise ValueError(f"each image needs a mask of its own, but {masks} has one for several")
    if same := {it.resolve() for it in sources} & {it.resolve() for it in mask_files}:
        raise ValueError(f"{min(same).name} would be both an image and a mask; keep them apart")
