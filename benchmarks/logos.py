"""Logos, text, line drawings and flags as SVG, whose true shapes and colours are known."""

import io
import re

import numpy as np
import PIL.Image
import resvg_py
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
from scipy import ndimage

SIDE = 384
BRAND_COLOURS = ["#c8102e", "#012169", "#ffb81c", "#00843d", "#222222", "#6f2da8", "#00a3e0"]


def document(body, ground="#ffffff", size=(SIDE, SIDE)):
    width, height = size
    paper = f'<rect width="{width}" height="{height}" fill="{ground}"/>' if ground else ""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}">{paper}{body}</svg>'
    )


def render(svg, zoom=1):
    """Return RGBA bytes, as an ordinary renderer antialiases them."""
    png = resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom)
    return np.array(PIL.Image.open(io.BytesIO(png)).convert("RGBA"))


def lettering(words, x, y, size, fill, family="DejaVu Sans", weight="normal"):
    """Return text as a path, in one of Matplotlib's own fonts."""
    outline = TextPath((0, 0), words, size, FontProperties(family=family, weight=weight))
    commands = {1: "M", 2: "L", 3: "Q", 4: "C"}
    data = "".join(
        commands[code] + " ".join(f"{it:.3f}" for it in points) if code in commands else "Z"
        for points, code in outline.iter_segments()
    )
    return f'<path transform="translate({x} {y}) scale(1 -1)" fill="{fill}" d="{data}"/>'


def star(x, y, radius, points, fill, turn=0.0, waist=0.4):
    angles = turn + np.arange(2 * points) * np.pi / points
    corners = x + 1j * y - 1j * radius * np.resize([1, waist], 2 * points) * np.exp(1j * angles)
    listed = " ".join(f"{it.real:.3f},{it.imag:.3f}" for it in corners)
    return f'<polygon points="{listed}" fill="{fill}"/>'


def logo(seed, ground="#ffffff"):
    """Return overlapping discs, tiles, stars and swooshes above a name."""
    rng = np.random.default_rng(seed)
    fills = rng.permutation(BRAND_COLOURS)[:4]
    parts = []
    for index, kind in enumerate(rng.permutation(6)[:4]):
        x, y = rng.uniform(95, 290), rng.uniform(90, 190)
        size, turn, fill = rng.uniform(40, 80), rng.uniform(0, 180), fills[index]
        placed = f'transform="translate({x:.2f} {y:.2f}) rotate({turn:.1f})"'
        painted = f'fill="{fill}" {placed}'
        stroked = f'fill="none" stroke="{fill}" stroke-width="9" {placed}'
        shapes = [
            f'<circle r="{size:.2f}" {painted}/>',
            f'<rect x="-55" y="-35" width="110" height="70" rx="{size / 4:.1f}" {painted}/>',
            star(x, y, size, rng.integers(4, 8), fill, turn),
            f'<path d="M-80 10C-40-70 30 50 80-30C50 80-30-10-80 10Z" {painted}/>',
            f'<ellipse rx="{size:.2f}" ry="35" {stroked}/>',
            f'<rect x="-45" y="-30" width="90" height="{size:.2f}" {painted}/>',
        ]
        parts.append(shapes[kind])
    name = rng.choice(["Regions", "Quartz", "Bright & Co", "Kestrel", "Ways 24", "Oakfield"])
    family = rng.choice(["DejaVu Sans", "DejaVu Serif"])
    weight = rng.choice(["normal", "bold"])
    parts.append(lettering(name, 24.3, 340.6, rng.uniform(40, 50), fills[0], family, weight))
    return document("".join(parts), ground)


def small_text():
    lines = [
        lettering("Sphinx of black quartz, judge my vow", 6.3, y, size, "#1a1a1a", family)
        for y, size, family in [
            (16, 10, "DejaVu Sans"),
            (36, 13, "DejaVu Serif"),
            (62, 18, "DejaVu Sans"),
        ]
    ]
    return document("".join(lines), size=(SIDE, 76))


def line_drawing():
    strokes = [
        f'<path d="M{20 + 14 * i} 20L{60 + 30 * i} 150" stroke-width="{width}"/>'
        f'<circle cx="{110 + 3 * i}" cy="270" r="{22 + 14 * i}" stroke-width="{width}"/>'
        for i, width in enumerate([0.4, 0.7, 1, 1.5, 2.5, 4])
    ]
    strokes.append('<path d="M230 30h120v110h-60zM240 200c140-40-60 170 120 150M230 170h130"/>')
    return document(f'<g fill="none" stroke="#000000">{"".join(strokes)}</g>')


def flag():
    body = (
        '<rect width="384" height="85.3" fill="#00843d"/><rect y="170.7" width="384" height="86" '
        'fill="#222222"/><path d="M0 0L170 128L0 256Z" fill="#c8102e"/>'
        + star(62, 128, 36, 5, "#ffb81c")
        + '<circle cx="280" cy="128" r="60" fill="#012169"/>'
    )
    return document(body, size=(SIDE, 256))


def encoded(pixels, format="PNG", **options):
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def as_jpeg(pixels, quality=75):
    return np.array(PIL.Image.open(io.BytesIO(encoded(pixels[..., :3], "JPEG", quality=quality))))


def as_scan(pixels, seed=0):
    """Blur a drawing, put it on tinted paper that is 25% darker at one corner, and add noise."""
    y, x = np.indices(pixels.shape[:2]) / np.reshape(pixels.shape[:2], (2, 1, 1))
    light = (1 - 0.125 * (x**2 + y**2))[..., None] * [0.96, 0.94, 0.88]
    soft = ndimage.gaussian_filter(pixels[..., :3].astype(float), (0.6, 0.6, 0))
    noise = np.random.default_rng(seed).normal(0, 3, soft.shape)
    return (soft * light + noise).round().clip(0, 255).astype(np.uint8)


def fills_of(svg):
    return set(re.findall(r'(?:fill|stroke)="(#[0-9a-f]{6})"', svg.lower()))
