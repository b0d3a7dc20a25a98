"""Trace drawn logos, and compare with vtracer: ``python -m benchmarks.trace_quality``.

Each is rendered at its own size and traced. The tracing and the source are then rendered four times
as large, and the error is the mean difference between them in levels of 255.
"""

import io
import re

import numpy as np
import PIL.Image
import vtracer

import regionkit as rk
from benchmarks import logos

TUNING_SEEDS, TEST_SEEDS = range(12), range(100, 130)


def encoded(pixels, format="PNG", **options):
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def as_jpeg(pixels, quality=75):
    return np.array(PIL.Image.open(io.BytesIO(encoded(pixels[..., :3], "JPEG", quality=quality))))


def as_scan(pixels, seed=0):
    """Blur a drawing, put it on tinted paper that is 25% darker at one corner, and add noise."""
    from scipy import ndimage

    y, x = np.indices(pixels.shape[:2]) / np.reshape(pixels.shape[:2], (2, 1, 1))
    light = (1 - 0.125 * (x**2 + y**2))[..., None] * [0.96, 0.94, 0.88]
    soft = ndimage.gaussian_filter(pixels[..., :3].astype(float), (0.6, 0.6, 0))
    noise = np.random.default_rng(seed).normal(0, 3, soft.shape)
    return (soft * light + noise).round().clip(0, 255).astype(np.uint8)


def by_vtracer(pixels, **options):
    return vtracer.convert_raw_image_to_svg(encoded(pixels), "png", **options)


def error(svg, truth):
    """Return the mean difference from a picture at four times the size, both on white."""

    def on_white(rgba):
        return 255 - (255 - rgba[..., :3].astype(np.float32)) * (rgba[..., 3:] / np.float32(255))

    return float(np.abs(on_white(logos.render(svg, 4)) - on_white(truth)).mean())


def fills_of(svg):
    return set(re.findall(r'(?:fill|stroke)="(#[0-9a-f]{6})"', svg.lower()))


def compare(name, sources, spoil=np.asarray):
    tracers = {
        "regionkit": lambda pixels: rk.trace(pixels).to_svg(),
        "vtracer": by_vtracer,
        "vtracer, 2 decimals": lambda pixels: by_vtracer(pixels, path_precision=2),
    }
    rows = {tracer: [] for tracer in tracers}
    for source in sources:
        pixels, truth = spoil(logos.render(source)), logos.render(source, 4)
        for tracer, run in tracers.items():
            svg = run(pixels)
            is_exact = fills_of(svg) <= fills_of(source)
            rows[tracer].append([error(svg, truth), len(svg), len(fills_of(svg)), is_exact])
    for tracer, found in rows.items():
        mean_error, size, colours, exact = np.mean(found, axis=0)
        print(
            f"| {name} | {tracer} | {mean_error:.2f} | {size:,.0f} | {colours:.1f} | {exact:.0%} |"
        )


if __name__ == "__main__":
    print(
        "| Pictures | Tracer | Error | Bytes | Colours | Exact colours |\n|---|---|--:|--:|--:|--:|"
    )
    compare("Logos", [logos.logo(seed) for seed in TEST_SEEDS])
    compare("Logos, transparent", [logos.logo(seed, None) for seed in TEST_SEEDS[:10]])
    compare("Logos, JPEG", [logos.logo(seed) for seed in TEST_SEEDS[:10]], as_jpeg)
    compare("Small text", [logos.small_text()])
    compare("Thin lines", [logos.line_drawing()])
    compare("Flag", [logos.flag()])
