"""Generated pictures that photographs do not prepare for: flat artwork, cells and fields."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, spatial

import regionkit as rk
from training.photographs import Picture

OVERSAMPLING = 3
LETTERS = "ABCDEFGHKMNOPRSTUVWXYZabcdefghkmnoprstuvwxyz0123456789"


def any_kind(rng):
    return rng.choice([draw, lettering, fields, noise], p=[0.48, 0.25, 0.22, 0.05])(rng)


def draw(rng):
    """Return a random picture, whose truth follows from how it was made."""
    shape = tuple(rng.integers(200, 460, 2))
    kind = rng.choice([_logo, _window, _cells], p=[0.4, 0.3, 0.3])
    return _example(*kind(shape, rng))


def lettering(rng):
    """Return a logo with lines of bold letters, whose dots and holes are regions too."""
    canvas, pen, size = _canvas(tuple(rng.integers(200, 460, 2)))
    for _ in range(rng.integers(6)):
        _add_shape(pen, size, int(rng.integers(4)), rng)
    top = rng.uniform(0, 0.6) * size[1]
    for _ in range(rng.integers(1, 4)):
        height = OVERSAMPLING * rng.uniform(30, 110)
        corner = rng.uniform(0, 0.3) * size[0], top
        boldness = int(height * rng.uniform(0, 0.04))
        _write(pen, corner, height, rng.integers(3, 14), int(rng.integers(1, 4)), rng, boldness)
        top += 1.2 * height
    ids, colours = np.array(canvas), rng.uniform(0, 255, (4, 3))
    if rng.random() < 0.6:
        colours[:2] = rng.permutation([[255], [rng.uniform(0, 50)]])
    return _example(_render(ids, colours, rng), _centres(ids))


def fields(rng):
    """Return parcels of uneven sizes, each with its crop's colour, furrows and patchy growth."""
    shape = tuple(rng.integers(260, 460, 2))
    places, turn = np.indices(shape).transpose(1, 2, 0), np.exp(1j * rng.uniform(0, np.pi))
    estates = spatial.KDTree(rng.uniform(0, shape, (rng.integers(2, 7), 2))).query(places)[1]
    turns = turn * np.exp(1j * rng.normal(0, 0.3, estates.max() + 1))
    along = (places @ [1j, 1]) * turns[estates]
    ids = estates + 1
    for _ in range(rng.integers(8, 110)):  # split a parcel, a large one more likely, across itself
        inside = ids == ids[tuple(rng.integers(shape))]
        sides = along.real[inside], along.imag[inside]
        across = sides[int(np.ptp(sides[1]) * rng.uniform(0.4, 2.5) > np.ptp(sides[0]))]
        if np.ptp(across) > 24:
            is_beyond = across > across.min() + np.ptp(across) * rng.uniform(0.25, 0.75)
            ids[inside] = np.where(is_beyond, ids.max() + 1, ids[inside])
    count = ids.max() + 1
    crops = rng.uniform(40, 200, (6, 1)) + rng.normal(0, rng.uniform(8, 35), (6, 3))
    colours = crops[rng.integers(6, size=count)] + rng.normal(0, 11, (count, 3))
    headings = rng.choice([1, 1j], count) * rng.uniform(0.7, 2.4, count)
    furrows = np.sin((along * headings[ids]).real) * (8 * rng.random(count) ** 3)[ids]
    patches = smooth_noise(shape, rng.uniform(2, 9), rng) * rng.uniform(0, 6, count)[ids]
    grain = smooth_noise(shape, 0.7, rng) * (1 + 14 * rng.random(count) ** 4)[ids]
    pixels = colours[ids] + (furrows + patches + grain)[..., None] * rng.uniform(0.6, 1.2, 3)
    blur = rng.uniform(0.4, 1.1)
    return _example(ndimage.gaussian_filter(pixels, (blur, blur, 0)), ids)


def smooth_noise(shape, sigma, rng):
    values = ndimage.gaussian_filter(rng.normal(size=shape), sigma)
    return values / values.std()


def noise(rng):
    """Return a picture of nothing but noise, which is one region."""
    shape = tuple(np.exp(rng.uniform(np.log(40), np.log(400), 2)).astype(int))
    pixels = rng.normal(128, rng.uniform(5, 80), (*shape, rng.choice([1, 3]))) * np.ones(3)
    return Picture.exact(pixels.clip(0, 255).astype(np.uint8), np.ones(shape, np.uint8))


def _example(pixels, ids):
    regions = rk.components(ids, connectivity=8, background=None)
    return Picture.exact(pixels.clip(0, 255).round().astype(np.uint8), regions)


def _logo(shape, rng):
    canvas, pen, size = _canvas(shape)
    n_colours = rng.integers(2, 7)
    for _ in range(rng.integers(1, 12)):
        _add_shape(pen, size, int(rng.integers(n_colours)), rng)
    if rng.random() < 0.7:
        corner = rng.uniform(0, (0.4, 0.8)) * size
        height = OVERSAMPLING * rng.uniform(30, 120)
        _write(pen, corner, height, rng.integers(1, 9), int(rng.integers(1, n_colours)), rng)
    colours = rng.uniform(0, 255, (n_colours, 3))
    if rng.random() < 0.6:
        colours[0] = rng.choice([255, 255, 245, 0])
    if rng.random() < 0.15:
        colours[:] = colours[:, :1]
    ids = np.array(canvas)
    return _render(ids, colours, rng), _centres(ids)


def _add_shape(pen, size, colour, rng):
    centre = rng.uniform(0.1, 0.9, 2) * size
    radii = np.exp(rng.uniform(np.log(0.025), np.log(0.35)) + rng.normal(0, 0.25, 2)) * min(size)
    box = (*(centre - radii), *(centre + radii))
    kind = rng.integers(4)
    if kind == 0:
        pen.ellipse(box, colour)
    elif kind == 1:
        pen.rounded_rectangle(box, int(rng.uniform(0, 0.6) * min(radii)), colour)
    elif kind == 2:
        pen.ellipse(box, outline=colour, width=int(OVERSAMPLING * rng.uniform(4, 20)))
    else:
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 9)))
        corners = centre + radii * np.column_stack([np.cos(angles), np.sin(angles)])
        pen.polygon(corners.ravel().tolist(), colour)


def _window(shape, rng):
    """Panels in like colours, with buttons. Small print belongs to its panel."""
    canvas, pen, size = _canvas(shape)
    panels = [np.array([0, 0, *size])]
    for _ in range(rng.integers(2, 10)):
        box, axis = panels[rng.integers(len(panels))], rng.integers(2)
        part, margins = box.copy(), np.diff(box.reshape(2, 2), axis=0)[0] * rng.uniform(0, 0.4, 2)
        if rng.random() < 0.5:
            side = rng.integers(2)
            part[axis + 2 * side] += (
                (1 - 2 * side) * (box[axis + 2] - box[axis]) * rng.uniform(0.5, 0.93)
            )
        else:
            part += np.r_[margins, -margins].astype(int)
        if min(part[2:] - part[:2]) > 10 * OVERSAMPLING:
            pen.rectangle(part.tolist(), len(panels))
            panels.append(part)
    ids = np.array(canvas)
    background = rng.choice([30, 235])
    colours = (
        background
        + rng.normal(0, 14, (len(panels) + 1, 1))
        + rng.normal(0, 3, (len(panels) + 1, 3))
    )
    is_accent = rng.random(len(colours)) < 0.3
    colours[is_accent] = rng.uniform(0, 255, (is_accent.sum(), 3))
    colours[-1] = 255 - background
    for left, top, right, bottom in panels:
        height = OVERSAMPLING * rng.uniform(3, 8)
        lines = np.arange(top + height, bottom - 2 * height, height * rng.uniform(1.4, 3))
        for y in lines[: rng.integers(12)]:
            count = int((right - left) / height * rng.uniform(0.3, 1.5))
            _write(pen, (left + height, y), height, count, len(panels), rng)
    colours = colours.clip(0, 255).round()
    alike = np.linalg.norm(colours[:, None] - colours, axis=2) < 5
    return _render(np.array(canvas), colours, rng), alike.argmax(axis=0)[_centres(ids)]


def _cells(shape, rng):
    """Mottled, blurred ellipses on a dark and uneven ground, with noise."""
    canvas = Image.new("L", shape[::-1])
    pen, radius = ImageDraw.Draw(canvas), np.exp(rng.uniform(np.log(6), np.log(40)))
    count = int(np.clip(rng.uniform(0.05, 0.4) * np.prod(shape) / (np.pi * radius**2), 2, 150))
    around = np.exp(1j * np.linspace(0, 2 * np.pi, 24, endpoint=False))
    for cell in range(1, count + 1):
        outline = radius * rng.uniform(0.7, 1.3) * (around + rng.uniform(0, 0.25) * around.conj())
        outline = outline * np.exp(1j * rng.uniform(0, np.pi)) + rng.uniform(0, shape) @ [1j, 1]
        pen.polygon(outline.view(float).tolist(), cell)
    ids = np.array(canvas)

    def field(sigma):
        return smooth_noise(shape, sigma, rng)

    brightness = np.r_[0, np.exp(rng.normal(0, 0.35, count))]
    glow = brightness[ids] * np.exp(rng.uniform(0, 0.25) * field(rng.uniform(1, 3)))
    glow = ndimage.gaussian_filter(glow, rng.uniform(0.7, 1 + radius / 12))
    glow += rng.uniform(0, 0.5) * ndimage.gaussian_filter(glow, radius) + rng.uniform(
        0, 0.02
    ) * field(25)
    glow += rng.uniform(0, 0.1) * np.sqrt(abs(glow) + 0.2) * field(rng.uniform(0, 0.8))
    tint = np.ones(3) if rng.random() < 0.6 else rng.permutation([1, *rng.random(2)])
    pixels = (10 + 235 * glow / glow.max())[..., None] * tint
    # Cells that touch and look alike cannot be told apart by their boundary.
    return (255 - pixels if rng.random() < 0.2 else pixels), ids > 0


def _canvas(shape):
    size = OVERSAMPLING * np.array(shape[::-1])
    canvas = Image.new("L", size.tolist())
    pen = ImageDraw.Draw(canvas)
    pen.fontmode = "1"
    return canvas, pen, size


def _write(pen, corner, height, count, colour, rng, boldness=0):
    text = "".join(rng.choice(list(LETTERS + " " * 8), count))
    pen.text(
        tuple(corner), text, colour, ImageFont.load_default(int(height)), stroke_width=boldness
    )


def _render(ids, colours, rng):
    picture = Image.fromarray(ids)
    picture.putpalette(colours.astype(np.uint8).tobytes())
    pixels = np.array(picture.convert("RGB").reduce(OVERSAMPLING), np.float32)
    blur, noise = rng.random(2) ** 2 * (1.5, 14) * (rng.random(2) < 0.4)
    speckle = rng.normal(0, noise, (*pixels.shape[:2], rng.choice([1, 3])))
    return ndimage.gaussian_filter(pixels, (blur, blur, 0)) + speckle


def _centres(ids):
    return ids[OVERSAMPLING // 2 :: OVERSAMPLING, OVERSAMPLING // 2 :: OVERSAMPLING]
