"""Trace drawn logos, and compare with vtracer: ``python -m benchmarks.trace_quality``.

Each is rendered at its own size and traced. The tracing and the source are then rendered four times
as large, and the error is the mean difference between them in levels of 255.
"""

import numpy as np
import vtracer

import regionkit as rk
from benchmarks import logos

TUNING_SEEDS, TEST_SEEDS = range(12), range(100, 130)


def by_vtracer(pixels, **options):
    return vtracer.convert_raw_image_to_svg(logos.encoded(pixels), "png", **options)


def error(svg, truth):
    """Return the mean difference from a picture at four times the size, both on white."""

    def on_white(rgba):
        return 255 - (255 - rgba[..., :3].astype(np.float32)) * (rgba[..., 3:] / np.float32(255))

    return float(np.abs(on_white(logos.render(svg, 4)) - on_white(truth)).mean())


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
            is_exact = logos.fills_of(svg) <= logos.fills_of(source)
            rows[tracer].append([error(svg, truth), len(svg), len(logos.fills_of(svg)), is_exact])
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
    compare("Logos, JPEG", [logos.logo(seed) for seed in TEST_SEEDS[:10]], logos.as_jpeg)
    compare("Small text", [logos.small_text()])
    compare("Thin lines", [logos.line_drawing()])
    compare("Flag", [logos.flag()])
