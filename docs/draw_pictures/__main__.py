import contextlib
import sys
import tempfile
from pathlib import Path

from docs.draw_pictures import cutout, explorer, objects, regions, segmentation, shapes, start
from docs.samples import write_samples

DRAWINGS = {
    name.removeprefix("draw_"): function
    for module in (start, segmentation, objects, regions, shapes, cutout, explorer)
    for name, function in vars(module).items()
    if name.startswith("draw_") and function.__module__ == module.__name__
}

if __name__ == "__main__":
    drawings = [DRAWINGS[name] for name in sys.argv[1:] or DRAWINGS]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_samples(Path(folder))
        for draw in drawings:
            draw()
