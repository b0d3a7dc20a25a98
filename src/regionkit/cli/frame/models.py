"""The option that names a model, for the commands that find objects."""

from pathlib import Path

from regionkit.cli.frame.job import Job
from regionkit.cli.frame.options import Keyword
from regionkit.io.write.replacing import check_overlaps

MODEL = Keyword(
    "--model",
    metavar="nuclei|FILE",
    help="Use the bundled network for nuclei, or one that `regionkit train` made.  "
    "[default: a threshold]",
)


def with_checked_model(job: Job) -> Job:
    """Refuse a bad model file once, before any image, and an output that would replace it."""
    if (model := job.arguments.get("model", "nuclei")) != "nuclei":
        from regionkit.segmentation.objects.learned.model import as_model

        as_model(model)
        check_overlaps([Path(model)], job.outputs)
    return job
