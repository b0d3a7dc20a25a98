"""Tracing, from a PNG's bytes to the SVG's text, against vtracer."""

import io

import numpy as np
import PIL.Image
import vtracer

import regionkit as rk
from benchmarks import logos
from benchmarks.harness import Job


def jobs(inputs):
    logo = logos.logo(100)
    pictures = {
        "a logo, 384×384": logos.render(logo),
        "the same, 2048×2048": logos.render(logo, 2048 / logos.SIDE),
        "the same, with JPEG noise": logos.as_jpeg(logos.render(logo, 2048 / logos.SIDE)),
        "small text, 384×380": np.tile(logos.render(logos.small_text()), (5, 1, 1)),
    }
    for name, pixels in pictures.items():
        png = logos.encoded(pixels)
        yield Job(
            "trace",
            name,
            lambda png=png: rk.trace(PIL.Image.open(io.BytesIO(png))).to_svg(),
            lambda ours, theirs, pixels=pixels: _errors(pixels, ours, theirs),
            "vtracer",
            lambda png=png: vtracer.convert_raw_image_to_svg(png, "png"),
        )


def _errors(pixels, *drawings):
    wanted = pixels[..., :3].astype(np.int16)
    ours, theirs = (np.abs(logos.render(it)[..., :3] - wanted).mean() for it in drawings)
    assert ours < theirs
    return f"differs from the picture by {ours:.2f} levels, against {theirs:.2f}"
