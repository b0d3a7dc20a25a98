"""Which files a command reads and writes, and that it never confuses the two."""

import collections
import contextlib
import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from regionkit.io.annotation_formats import YOLO_NAMES_FILES, holds_shapes
from regionkit.io.formats import IMAGE_SUFFIXES, samples_file
from regionkit.io.write.drafts import check_writable
from regionkit.io.write.replacing import check_overlaps
from regionkit.io.zarr_folder import is_zarr

STEM, TIME = "{stem}", "{time}"
LABELS_SUFFIX, OVERLAY_SUFFIX = ".labels.tif", ".overlay.png"
BANDS_SUFFIX = ".bands"  # of a path that only names the image which several files make up

# In a region command, options of these two types may hold {stem}, and are checked with the rest.
INPUT_PATH = click.Path(path_type=Path)
OUTPUT_PATH = click.Path(path_type=Path, readable=False)
INPUTS = click.Argument(["inputs"], nargs=-1, required=True, type=INPUT_PATH)


def is_folder(path: Path) -> bool:
    """Tell a folder of files from a file, a Zarr image and a file geodatabase."""
    return path.is_dir() and not is_zarr(path) and path.suffix.lower() != ".gdb"


def find_images(
    paths: Iterable[Path], *, skip: tuple[str, ...] = (OVERLAY_SUFFIX,), or_shapes: bool = False
) -> list[Path]:
    """Replace each folder by the images directly in it, less those with an ending to skip.

    With ``or_shapes``, a folder without images stands for its ROIs, YOLO, COCO and vector files.
    """
    found = []
    for path in paths:
        if not is_folder(path):
            found.append(path)
            continue
        inside = [file for file in _images_in(path) if not file.name.endswith(skip)]
        if not (inside := inside or (_shapes_in(path) if or_shapes else [])):
            raise ValueError(f"the folder {path} holds no images")
        found += inside
    return list({path.resolve(): path for path in found}.values())


def name_of_bands(given: Sequence[Path], bands: Sequence[Path]) -> Path:
    """Return a path whose stem names one file a band: as their folder, or as their names begin."""
    from regionkit.image.stacking import shared_stem

    is_one = len(given) == 1 and is_folder(given[0])
    stem = given[0].resolve().name if is_one else shared_stem([it.name for it in bands])
    return Path(f"{stem or bands[0].resolve().parent.name or 'image'}{BANDS_SUFFIX}")


def stems_of(sources: Sequence[Path]) -> list[str]:
    """Return what stands for {stem}. Files that differ only in extension keep it."""
    uses = collections.Counter(source.stem.casefold() for source in sources)
    return [source.stem if uses[source.stem.casefold()] == 1 else source.name for source in sources]


def image_stem(path: Path) -> str:
    """Return a file's stem, which for default-named labels is that of their image."""
    return path.name.removesuffix(LABELS_SUFFIX) if path.name.endswith(LABELS_SUFFIX) else path.stem


def fill(template: Path, stem: str) -> Path:
    return Path(str(template).replace(STEM, stem))


def fill_time(template: Path, time: int | None, n_times: int = 1) -> Path:
    """Fill in {time}. For an image without time points it goes, with the separator before it."""
    text = str(template)
    if time is None:
        text = re.sub(rf"(?<=[^\\/])[_.-]{re.escape(TIME)}", "", text)
    return Path(text.replace(TIME, f"{time or 0:0{len(str(n_times - 1))}}"))


def check_times_spare(inputs: Iterable[Path], templates: Iterable[Path]) -> None:
    """Refuse a name with {time} that some time point would turn into that of an input."""
    if timed := [it for it in templates if TIME in str(it)]:
        given = [(path, str(path.resolve())) for path in inputs]
        for template in timed:
            pattern = re.escape(str(template.resolve())).replace(re.escape(TIME), r"\d+")
            named = re.compile(pattern.replace(re.escape(STEM), ".+"), re.IGNORECASE)
            if harmed := [path for path, real in given if named.fullmatch(real)]:
                raise ValueError(f"the output {template} could overwrite the input {harmed[0]}")


def companion(template: Path, source: Path) -> Path:
    """Find the file that goes with a source: by {stem}, or by its stem in a folder."""
    stem = image_stem(source)
    if not is_folder(template):
        return fill(template, stem)
    modified = template.stat().st_mtime_ns
    matches = _by_stem(template.resolve(), modified).get(stem, [])
    if len(matches) > 1:
        raise ValueError(f"{template} holds several images named {stem}; name one with {STEM}")
    return matches[0] if matches else template / f"{stem}.*"


def check_outputs(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse outputs that would harm an input or cannot be written, before any work.

    Among the inputs, a folder or {stem} stands for each companion.
    """
    given, written = list(filter(None, inputs)), list(filter(None, outputs))
    templates = [it for it in given if STEM in str(it) or is_folder(it)]
    sources = [path for path in given if path not in templates]
    companions = [companion(template, source) for template in templates for source in sources]
    check_overlaps([*given, *companions], written)
    for path in written:
        check_writable(path)


def _images_in(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    # Bare samples have any extension or none, and are known by their header.
    headers = [file for file in files if file.suffix.lower() == ".hdr"]
    described = set()
    for header in headers:
        with contextlib.suppress(ValueError):
            described.add(samples_file(header))
    return [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES or file in described]


def _shapes_in(folder: Path) -> list[Path]:
    files = (it for it in folder.iterdir() if it.name.lower() not in YOLO_NAMES_FILES)
    return sorted(it for it in files if holds_shapes(it) and not it.name.startswith("."))


@functools.cache
def _by_stem(folder: Path, modified: int) -> dict[str, list[Path]]:
    files = collections.defaultdict(list)
    for file in _images_in(folder):
        if not file.name.endswith(OVERLAY_SUFFIX):
            files[image_stem(file)].append(file)
    return {file.stem: [file] for file in _shapes_in(folder)} | files
