"""The command that learns classes from samples, once, and then classifies each input."""

import dataclasses
import functools
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

import regionkit as rk
from regionkit._core.notices import gathered_notices, notice
from regionkit.cli.commands.regions import tile_bytes
from regionkit.cli.frame import paths
from regionkit.cli.frame.class_numbers import check_names_fit
from regionkit.cli.frame.features import write_in_scene
from regionkit.cli.frame.job import Job, Outcome
from regionkit.cli.frame.memory import Arguments, Cost, Extent
from regionkit.cli.frame.messages import count, said_notices, say
from regionkit.cli.frame.options import Keyword, Option
from regionkit.cli.frame.paths import INPUT_PATH, OUTPUT_PATH
from regionkit.cli.frame.reader import OF_MASK, at_time
from regionkit.cli.frame.region_command import region_command
from regionkit.cli.frame.sizes import SizeType, in_pixels
from regionkit.io.annotation_formats import has_layers, holds_features
from regionkit.io.class_ids import CLASS_FIELD

if TYPE_CHECKING:
    from regionkit.cli.frame.plan import Files
    from regionkit.cli.frame.scenes import Input
    from regionkit.io.read.annotations.drawing import PlacedFeatures
    from regionkit.io.window import Window
    from regionkit.segmentation.classify.classifier import Classifier
    from regionkit.segmentation.classify.features import DescribedRegions, Source
    from regionkit.segmentation.classify.training import TrainingTable

_PIXEL = Cost(30, 40, 10)
_REGION = Cost(1400, 2000, 60)
_OF_REGIONS = "regions="  # in --from-layer
_OF_TRAINING = ("save_training", "accuracy")
_CONFIDENCE_SUFFIXES = (".tif", ".tiff", ".png", ".npy", ".zarr")


class _Sampled(NamedTuple):
    """What one input adds to the training."""

    tables: "list[TrainingTable]"
    regions: "DescribedRegions | None" = None
    """Those of a lone image, which then need not be found again."""
    lack: str = ""
    """Why there is no table, if a file of samples for all inputs has none on this one."""


def _peak_bytes(extent: Extent, arguments: Arguments) -> int:
    from regionkit.segmentation.classify.division import usual_region_size

    size = arguments.get("region_size")
    size = size if isinstance(size, int | float) and size else usual_region_size(extent.shape)
    return _PIXEL(extent) + tile_bytes(extent) + _REGION.times(extent.n_pixels / size, extent)


def _learn(job: Job) -> Job:
    """Fit the classifier and report on it. Return the job of applying it."""
    from regionkit.cli.frame.region_run import plan_job
    from regionkit.segmentation.classify.classifier import Classifier, check_estimator
    from regionkit.segmentation.classify.training import TrainingTable, join_tables

    arguments, companions = dict(job.arguments), dict(job.companions)
    choices = {name: arguments.pop(name) for name in ("estimator", "seed") if name in arguments}
    saved: tuple[Path, ...] = arguments.pop("training")
    written = {name: job.named[name] for name in _OF_TRAINING if name in job.named}
    if not (saved or "samples" in companions):
        raise click.UsageError("give --samples, or --training with a table from --save-training")
    if "samples" not in companions and job.export.ignore is not None:
        raise click.UsageError("--ignore is for --samples; give it when you save the table")
    check_estimator(choices.get("estimator"))
    _check_suffixes(job)
    named = {name: path for name, path in job.named.items() if name not in written}
    job = dataclasses.replace(job, arguments=arguments, companions=companions, named=named)
    job = _without_samples_as_inputs(job)
    plan = plan_job(dataclasses.replace(job, skip_existing=False))
    for files in plan.due:
        inputs = [files.source, *files.bands, *files.companions.values(), *saved]
        others = [*files.written, *plan.collections, job.quality]
        paths.check_outputs(inputs, [*written.values(), *others])

    tables = [TrainingTable.load(path) for path in saved]
    sampled = _sample_all(job, plan.due, tables[0].source if tables else None)
    with said_notices():
        tables += [table for it in sampled for table in it.tables]
        classifier = Classifier(join_tables(tables), **choices)
        if sampled or "accuracy" in written:
            click.echo(classifier.report)
    _write_training(classifier, written)

    job = _for_regions(job)
    companions.pop("samples", None)
    arguments |= {"classifier": classifier, "found": sampled[0].regions if sampled else None}
    # --class-names and --ignore have served for the samples.
    export = (
        dataclasses.replace(job.export, class_names=None, ignore=None) if sampled else job.export
    )
    return dataclasses.replace(job, arguments=arguments, companions=companions, export=export)


@region_command(
    Option(
        "--samples",
        type=INPUT_PATH,
        help="Polygons, lines or points with a class in --field (by default 'class'), or a label "
        "image in which 0 is unlabelled. For many images also a folder, or a name with {stem}; "
        "not all need have samples.",
    ),
    Option(
        "--training",
        type=click.Path(path_type=Path, dir_okay=False),
        multiple=True,
        help="Learn from this table of --save-training. May repeat, and go with --samples.",
    ),
    Option(
        "--regions",
        type=INPUT_PATH,
        help="Classify these regions, not superpixels. "
        "Pick their layer as in --from-layer regions=fields.",
    ),
    Keyword(
        "--region-size",
        type=SizeType(round),
        help="The mean size of a superpixel. At 1 each pixel is classified.  "
        "[default: that of --training; or 20, 27 in a volume, and more in a huge image]",
    ),
    Option("--dissolve", is_flag=True, help="Join the neighbouring regions of one class."),
    Keyword("--estimator", help="The kind of classifier.  [default: extra-trees]"),
    Keyword("--seed", type=int, help="For the classifier, and for the folds."),
    Option("--confidence", type=OUTPUT_PATH, help="Write each pixel's confidence, in percent."),
    Option("--accuracy", type=OUTPUT_PATH, help="Write the accuracy of each class as CSV."),
    Option("--save-training", type=OUTPUT_PATH, help="Write the table that was learnt, as CSV."),
    memory=_peak_bytes,
    prepare=_learn,
)
def classify(
    image: "rk.Image",
    classifier: "Classifier",
    found: "DescribedRegions | None",
    dissolve: bool,
    regions: "rk.Image | None" = None,
    region_size: float | None = None,
) -> Outcome:
    """Give every region a class, from your samples of each class.

    One classifier learns from the samples on all inputs, and its accuracy on held-out samples is
    printed. Label images hold the classes. Tables and polygons hold the regions, with their class
    and confidence. This needs the learn extra.
    """
    from regionkit.segmentation.classify.description import described
    from regionkit.segmentation.classify.result import classified

    found = found or described(image, regions, region_size, classifier.training.source)
    result = classified(found, classifier)
    grids = {"confidence": functools.partial(_write_confidence, result)}
    result = result.dissolve() if dissolve else result
    classes = result.to_image()
    return Outcome(result.regions, classes=classes, added_columns=result.table, grids=grids)


def _check_suffixes(job: Job) -> None:
    for name, path in job.named.items():
        option, is_template = f"--{name.replace('_', '-')}", paths.STEM in str(path)
        if name in _OF_TRAINING and (path.suffix.lower() != ".csv" or is_template):
            raise click.UsageError(f"{option} must name one .csv file for all images, not {path}")
        if name == "confidence" and path.suffix.lower() not in _CONFIDENCE_SUFFIXES:
            listed = " ".join(_CONFIDENCE_SUFFIXES)
            raise click.UsageError(f"{option} must end in one of {listed}, unlike {path}")


def _without_samples_as_inputs(job: Job) -> Job:
    """Label images may lie in the folder of their pictures."""
    if (samples := job.companions.get("samples")) is None or job.as_bands:
        return job
    sources = paths.find_images(job.inputs, skip=(paths.OVERLAY_SUFFIX, paths.LABELS_SUFFIX))
    of_others = {paths.companion(samples, source).resolve() for source in sources}
    pictures = tuple(it for it in sources if it.resolve() not in of_others)
    if not pictures:
        raise click.UsageError("--samples names the images themselves")
    return job if len(pictures) == len(sources) else dataclasses.replace(job, inputs=pictures)


def _sample_all(job: Job, inputs: "list[Files]", like: "Source | None") -> list[_Sampled]:
    from regionkit.cli.frame.placement import run_inputs

    if (samples := job.companions.get("samples")) is None:
        return []
    is_one_file = not (paths.is_folder(samples) or paths.STEM in str(samples))
    sampled = [it for it in inputs if is_one_file or it.companions["samples"].exists()]
    namesakes = [it for it in inputs if samples.name.startswith(f"{it.source.stem}.")]
    owner = namesakes[0].source if is_one_file and len(namesakes) == 1 else None
    if owner and not holds_features(samples):
        sampled = namesakes
    if not sampled:
        raise ValueError(f"{samples} has no samples for {inputs[0].name}, nor for any other input")
    sample = functools.partial(_sample, like, len(inputs), is_one_file and len(sampled) > 1, owner)
    batch = run_inputs(sample, job, sampled)
    batch.raise_failures()
    found = [it for it in batch.results.values() if it.tables]
    if not found:
        raise ValueError(max(it.lack for it in batch.results.values()))
    if len(inputs) > 1:
        say(f"learning from the samples on {len(found):,} of {count(len(inputs), 'image')}")
    return found


def _sample(
    like: "Source | None",
    n_inputs: int,
    is_shared: bool,
    owner: Path | None,
    job: Job,
    files: "Files",
) -> _Sampled:
    """Take the training table of one input, or one of each of its time points.

    ``owner`` is the input that a shared file of samples is named after.
    """
    from regionkit.cli.frame.placement import share_of_cores
    from regionkit.io.read.annotations.features import UnlistedError
    from regionkit.io.read.annotations.placing import OutsideError
    from regionkit.io.write.classes import check_named
    from regionkit.reading import read_placed
    from regionkit.segmentation.classify.classifier import check_two_classes
    from regionkit.segmentation.classify.description import described
    from regionkit.segmentation.classify.samples import as_samples, regions_under

    path, placed = files.companions["samples"], None
    opened = _open_with_samples(job, files)
    if holds_features(path):
        try:
            placed = read_placed(path, opened.source, _layer_of_samples(job, path))
        except (OutsideError, UnlistedError) as error:
            return _Sampled([], lack=str(error))
    if is_shared and not (placed.is_anchored if placed else opened.companions["samples"].transform):
        if owner is None:
            raise ValueError(
                f"nothing tells which image {path} was drawn on; begin its name with that "
                "image's, as photo.samples.png is for photo.jpg"
            )
        if owner != files.source:
            return _Sampled([])
    classes = _classes_of_features(placed, job) if placed else opened.companions["samples"]
    check_names_fit(job, classes, n_inputs)
    if paths.STEM in str(job.companions["samples"].parent):  # each folder's file has this name
        classes = dataclasses.replace(classes, name=f"{files.source.stem}/{classes.name}")
    if opened.n_times and "T" not in classes.axes:
        notice("the samples count at every time point; --time 0 --save-training learns from one")
    tables, is_alone = [], n_inputs == 1 and opened.n_times is None
    for time in range(opened.n_times) if opened.n_times else [None]:
        scene = opened.scene(job, time)
        drawn = classes if placed else _classes_of_pixels(at_time(classes, time), job)
        size = in_pixels(job.arguments.get("region_size"), scene.image)
        with share_of_cores(scene.image, job, n_inputs):
            samples = as_samples(drawn, None, scene.image)
            if job.export.class_names and not placed:
                check_named(samples.ids, job.export.class_names)
            if is_alone and like is None:
                check_two_classes([samples.names[it] for it in samples.ids.tolist()])
            found = described(scene.image, scene.companions.get("regions"), size, like)
            tables.append(regions_under(samples, found))
    # A cluster forgets the regions when the connection to it is closed.
    return _Sampled(tables, found if is_alone and job.scheduler is None else None)


def _open_with_samples(job: Job, files: "Files") -> "Input":
    """Open an input, with its samples if they are a label image."""
    from regionkit.cli.frame.placement import open_input
    from regionkit.cli.frame.scenes import open_files

    path, others = files.companions["samples"], dict(files.companions)
    if holds_features(path):
        del others["samples"]
    elif job.reader.field:
        raise ValueError(f"--field is for vector files, and {path} is a label image")
    job, files = _for_regions(job), files._replace(companions=others)
    with gathered_notices() as lines:
        opened = open_input(functools.partial(open_files, job, files), job, files)
    for line in lines:
        if path.name in line:  # the others are said when the input is opened again
            notice(line)
    return opened


def _classes_of_features(placed: "PlacedFeatures", job: Job) -> "rk.Image":
    """Apply --class-names and --ignore to the values of --field, as ``export`` does."""
    import numpy as np

    from regionkit.io.write.feature_export import field_classes

    features, fields = placed.features, list(placed.features.attributes)
    if not len(features):  # as the file of an image without samples may be
        return placed.labels()
    if job.reader.field is None and CLASS_FIELD not in map(str.casefold, fields):
        listed = f"one of {', '.join(map(repr, fields))}" if fields else "it has none"
        raise ValueError(
            f"--field must name the attribute of {features.name} that is the class: {listed}"
        )
    classes, _ = field_classes(features, job.reader.field or CLASS_FIELD, job.export)
    rows, has_class = classes.of_regions.find(features.ids)
    ids = np.zeros(len(features), classes.of_regions.values.dtype)
    ids[has_class] = classes.of_regions.values[rows[has_class]]
    return placed.classes(ids, classes.names)


def _classes_of_pixels(labels: "rk.Image", job: Job) -> "rk.Image":
    """Apply --class-names and --ignore to the values of a label image."""
    from regionkit.io.write.classes import without_value

    if job.export.ignore is not None:
        labels = without_value(labels, job.export.ignore)
    return dataclasses.replace(labels, class_names=job.export.class_names or labels.class_names)


def _layer_of_samples(job: Job, path: Path) -> str | None:
    layers = tuple(it for it in job.reader.from_layer if not it.startswith(_OF_REGIONS))
    return dataclasses.replace(job.reader, from_layer=layers).layer_for(path)


def _for_regions(job: Job) -> Job:
    """Keep --field and --from-layer for the samples, so that --regions may be another file."""
    layers, samples = job.reader.from_layer, job.companions.get("samples")
    files = samples.iterdir() if samples and paths.is_folder(samples) else filter(None, [samples])
    if layers and any(holds_features(it) and has_layers(it) for it in files):
        layers = tuple(it for it in layers if it.startswith((OF_MASK, _OF_REGIONS)))
    own = tuple(it.removeprefix(_OF_REGIONS) for it in layers)
    reader = dataclasses.replace(job.reader, field=None, from_layer=own)
    return dataclasses.replace(job, reader=reader)


def _write_training(classifier: "Classifier", files: dict[str, Path]) -> None:
    from regionkit.cli.frame.tables import write_table
    from regionkit.io.write.drafts import atomic_path

    for option, path in files.items():
        with atomic_path(path) as draft:
            if option == "accuracy":
                write_table(draft, classifier.report.columns)
            else:
                classifier.training.save(draft)
        say(f"wrote {path}")


def _write_confidence(result: "rk.Classification", window: "Window | None", path: Path) -> None:
    """Write whole numbers from 1 to 100, as labels are written, so that 0 is missing."""
    import numpy as np

    percent = np.rint(100 * result.table["confidence"]).clip(1).astype(np.int32)
    pixels = rk.paint(result.regions, percent)
    placed = dataclasses.replace(result.to_image(), pixels=pixels, class_names=None)
    write_in_scene(path, window, placed, None)
