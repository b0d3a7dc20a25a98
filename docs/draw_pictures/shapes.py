"""Fits, descriptors, snakes and tracings."""

import numpy as np
import vtracer
from matplotlib.figure import Figure

import regionkit as rk
from benchmarks import logos
from docs.draw_pictures.sheets import PICTURES, blank_axes, rendered, sheet
from tests.shapes.parts import draw_part, random_plate, scan


def draw_shapes():
    part = draw_part(0.3)
    outlines = rk.outlines(part)
    figure = Figure((12, 4), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    pieces = [piece for outline in outlines for piece in rk.lines_and_arcs(outline)]
    rk.plot.pieces(pieces, ax=rk.plot.backdrop(part, ax=left))
    rk.plot.psi_s(outlines[0], ax=middle)
    rk.plot.reconstructions(outlines[0], ax=right)
    figure.savefig(PICTURES / "shapes.png")


def draw_parts():
    rng = np.random.default_rng(8)
    picture = scan(random_plate(rng), rng, noise=0.03)
    curves = rk.outlines(picture)[1:]  # the first runs round the paper
    pixel = 25.4 / 300
    pieces = rk.lines_and_arcs(curves, spacing=pixel, blur=rk.edge_blur(picture, curves))
    figure = Figure((11, 5), dpi=90, layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    rk.plot.backdrop(picture, spacing=(pixel, pixel), ax=left).set(title="300 dpi", ylabel="mm")
    rk.plot.pieces(pieces, ax=right).set(title="Lines, arcs and circles")
    right.set_aspect("equal", adjustable="box")
    figure.savefig(PICTURES / "parts.jpg", pil_kwargs={"quality": 85})


def draw_fitting():
    points = np.loadtxt("points.csv", delimiter=",", skiprows=1)
    fits = {
        "fit(points, Circle)": rk.fit(points, rk.Circle),
        'loss="tukey"': rk.fit(points, rk.Circle, loss="tukey"),
        "ransac(points, Circle, threshold=2)": rk.ransac(points, rk.Circle, threshold=2),
    }
    panels = {
        name: rendered(rk.plot.fits(points, found, ax=blank_axes((300, 280))))
        for name, found in fits.items()
    }
    sheet([panels], "fitting.png")


def draw_snakes():
    part = rk.read("part.png")
    start = rk.Circle((210, 210), 200).sample(200)
    options = {
        'method="kass"': {"method": "kass"},
        "balloon=-0.1": {"method": "kass", "balloon": -0.1},
    }
    panels = {}
    for name, chosen in options.items():
        axes = rk.plot.backdrop(part, ax=blank_axes((320, 320)))
        panels[name] = rendered(rk.plot.snake(rk.snake_history(part, start, **chosen), ax=axes))
    sheet([panels], "snakes.png")


def draw_edges():
    y, x = np.indices((260, 340)) + 0.5
    turned = (x - 255 + 1j * (y - 65)) * np.exp(-0.6j)
    layers = [
        (60 - np.hypot(x - 85, y - 90), 170),
        (45 - np.hypot(x - 150, y - 125), 40),
        (12 - np.abs(y - 0.3 * x - 115), 210),
        (30 - np.hypot(turned.real / 2, turned.imag), 190),
    ]
    picture = np.full(x.shape, 100.0)
    for depth, grey in layers:
        picture += (grey - picture) * np.clip(depth + 0.5, 0, 1)
    picture = np.random.default_rng(0).normal(picture * (0.35 + x / 520), 6)
    found = [*rk.fit_edges(picture, rk.Ellipse), *rk.fit_edges(picture, rk.Line)]
    axes = rk.plot.fits(rk.edge_points(picture), found, ax=rk.plot.backdrop(picture))
    axes.set_axis_off()
    axes.figure.savefig(PICTURES / "edges.jpg", dpi=80, bbox_inches="tight")


def draw_tracing():
    details = [
        (logos.logo(1), 146, 84),
        (logos.logo(0), 22, 304),
        (logos.small_text(), 4, 42),
        (logos.line_drawing(), 44, 14),
        (logos.flag(), 44, 96),
    ]
    rows = {"Pixels": [], "vtracer": [], "regionkit": []}
    for source, x, y in details:
        pixels = logos.render(source)
        peers = vtracer.convert_raw_image_to_svg(logos.encoded(pixels), "png")
        drawn = [logos.render(svg, 8) for svg in (peers, rk.trace(pixels).to_svg())]
        for row, rgba in zip(
            rows.values(), [pixels.repeat(8, 0).repeat(8, 1), *drawn], strict=True
        ):
            row.append(rgba[8 * y : 8 * (y + 26), 8 * x : 8 * (x + 30), :3])
    sheet(
        [[(name * (not at), it) for at, it in enumerate(row)] for name, row in rows.items()],
        "trace.png",
    )
