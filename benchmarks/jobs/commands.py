"""Whole processes: start-up, one small photograph, and a folder."""

import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import regionkit as rk
from benchmarks.harness import Job
from regionkit.io.write.picture_files import write_picture

REGIONKIT = Path(sys.executable).with_name("regionkit")
SCIKIT_IMAGE_SCRIPT = """
from skimage import io, segmentation
labels = segmentation.felzenszwalb(io.imread("photo.jpg"), scale=300)
io.imsave("peer.tif", labels.astype("uint16"), check_contrast=False)
"""


def jobs(inputs):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def process(*command):
            return lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True)

        def lists_commands(ours, _):
            assert b"segment" in ours.stdout
            return ""

        yield Job(
            "`regionkit --help`",
            "",
            process(REGIONKIT, "--help"),
            lists_commands,
            "`import numpy`",
            process(sys.executable, "-c", "import numpy"),
            in_process=False,
        )

        def both_wrote_labels(*_):
            ours, peer = (rk.read(folder / file) for file in ("photo.labels.tif", "peer.tif"))
            assert ours.shape == peer.shape
            return "ours draws an overlay too"

        shutil.copy(inputs.val_paths[0], folder / "photo.jpg")
        yield Job(
            "`regionkit segment`",
            "0.15 MP",
            process(REGIONKIT, "segment", "photo.jpg"),
            both_wrote_labels,
            "a scikit-image script",
            process(sys.executable, "-c", SCIKIT_IMAGE_SCRIPT),
            in_process=False,
        )

        for part in ("photos", "command", "library"):
            (folder / part).mkdir()
        for number, path in zip(range(300), itertools.cycle(inputs.val_paths)):
            shutil.copy(path, folder / "photos" / f"{number}.jpg")

        def library_calls():
            for path in (folder / "photos").iterdir():
                image = rk.read(path)
                labels = rk.segment(image)
                rk.write(folder / "library" / f"{path.stem}.tif", labels)
                write_picture(folder / "library" / f"{path.stem}.png", rk.overlay(image, labels))

        def same_files(*_):
            for path in (folder / "library").iterdir():
                assert path.read_bytes() == (folder / "command" / path.name).read_bytes()
            return "same files"

        outputs = ("-o", "command/{stem}.tif", "--overlay", "command/{stem}.png")
        yield Job(
            "`regionkit segment` on a folder",
            "300 × 0.15 MP",
            process(REGIONKIT, "segment", "photos", *outputs),
            same_files,
            "the library calls, warm",
            library_calls,
            in_process=False,
        )
