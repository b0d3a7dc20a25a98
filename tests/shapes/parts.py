"""Pictures of machined parts whose true dimensions are known: one fixed part, and random plates."""

import io
import itertools
from typing import NamedTuple

import numpy as np
import PIL.Image
import shapely
from scipy import ndimage

import regionkit as rk
from regionkit.shapes.curves.in_image import shapes_in
from regionkit.shapes.lines_and_arcs.blur import edge_blur

SIDE = 420
FILLET_RADIUS = 25.0
CORNERS = np.array(
    [(-150, -110), (90, -110), (150, -50), (150, 110), (50, 110), (50, 30), (-50, 30), (-150, 110)]
)
FILLETED = (0, 1, 3, 5)
"""Three convex corners, of which one turns by only 45°, and a concave one."""
HOLES = ((-95.0, -45.0, 24.0), (0.0, -45.0, 14.5), (100.0, 55.0, 8.0))
"""x, y and radius."""
_SUBSAMPLES = 16


def place(points, angle):
    """Return where points of the part lie in its picture."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points) @ [[cos, sin], [-sin, cos]] + SIDE / 2 + (0.3, 0.15)


def part_shape(angle=0.0):
    """Return the part as a Shapely polygon, in the coordinates of its picture."""
    corners = CORNERS @ [1, 1j]
    outline = []
    for index, corner in enumerate(corners):
        arriving, leaving = corner - corners[index - 1], corners[(index + 1) % 8] - corner
        turn, heading = np.angle(leaving / arriving), arriving / abs(arriving)
        if index in FILLETED:
            spoke = -1j * np.sign(turn) * FILLET_RADIUS * heading
            center = corner - heading * FILLET_RADIUS * np.tan(abs(turn) / 2) - spoke
            outline.extend(center + spoke * np.exp(1j * np.linspace(0, turn, 90)))
        else:
            outline.append(corner)
    circle = np.exp(2j * np.pi * np.arange(360) / 360)
    rings = [np.array(outline), *(complex(x, y) + radius * circle for x, y, radius in HOLES)]
    shell, *holes = (place(np.column_stack([ring.real, ring.imag]), angle) for ring in rings)
    return shapely.Polygon(shell, holes)


def draw_part(angle=0.0):
    """Return a uint8 picture of the part, bright on dark, turned by ``angle`` radians.

    It has 8 straight sides, 4 fillets of radius 25 and 3 round holes.
    """
    shape = part_shape(angle)
    y, x = np.indices((SIDE, SIDE)) + 0.5
    cover = shapely.contains_xy(shape, x, y).astype(float)
    on_edge = shapely.contains_xy(shape.boundary.buffer(0.8), x, y)
    offsets = (np.arange(_SUBSAMPLES) + 0.5) / _SUBSAMPLES - 0.5
    sub_x, sub_y = x[on_edge, None, None] + offsets, y[on_edge, None, None] + offsets[:, None]
    cover[on_edge] = shapely.contains_xy(shape, sub_x, sub_y).mean(axis=(1, 2))
    return np.rint(30 + 190 * cover).astype(np.uint8)


class Plate(NamedTuple):
    """A drawn plate. Each contour is a list of (start, end, sweep), with points as x + iy."""

    contours: list
    shape: tuple

    def placed(self, angle, shift=0j, margin=30):
        """Return the plate turned, in the middle of a picture that has room for it."""
        turn = np.exp(1j * angle)
        rim = polyline(self.contours[0]) * turn
        low, high = (complex(end(rim.real), end(rim.imag)) for end in (np.min, np.max))
        origin, size = margin * (1 + 1j) - low + shift, high - low + 2 * margin * (1 + 1j)
        contours = [
            [(start * turn + origin, end * turn + origin, sweep) for start, end, sweep in contour]
            for contour in self.contours
        ]
        return Plate(contours, (int(size.imag) + 1, int(size.real) + 1))

    def coverage(self, n_lines=32):
        """Return the plate's share of each pixel, along so many lines through each row."""
        changes = np.zeros((self.shape[0], self.shape[1] + 1))
        for number, contour in enumerate(self.contours):
            starts = polyline(contour)
            ends = np.roll(starts, -1)
            firsts, lasts = (np.ceil(it.imag * n_lines - 0.5).astype(int) for it in (starts, ends))
            counts = abs(lasts - firsts)
            edge = np.repeat(np.arange(len(starts)), counts)
            earlier = counts.cumsum() - counts
            line = np.arange(len(edge)) + (np.minimum(firsts, lasts) - earlier)[edge]
            start, step = starts[edge], (ends - starts)[edge]
            x = start.real + ((line + 0.5) / n_lines - start.imag) * step.real / step.imag
            amount = np.sign(step.imag) / n_lines * (1 if number else -1)
            np.add.at(changes, (line // n_lines, x.astype(int)), amount * (1 - x % 1))
            np.add.at(changes, (line // n_lines, x.astype(int) + 1), amount * (x % 1))
        return changes.cumsum(axis=1)[:, :-1]


def arc_of(start, end, sweep):
    """Return an arc's centre and radius. A whole circle is given by two opposite points."""
    turn = np.exp(1j * (np.pi if sweep == 2 * np.pi else sweep))
    center = (start * turn - end) / (turn - 1)
    return center, abs(start - center)


def polyline(contour):
    points = []
    for start, end, sweep in contour:
        center = arc_of(start, end, sweep)[0] if sweep else start
        angles = np.linspace(0, sweep, 1 + int(100 * abs(sweep)), endpoint=False)
        points.append(center + (start - center) * np.exp(1j * angles))
    return np.concatenate(points)


def filleted(corners, radii):
    """Return the contour of a polygon whose corners are rounded by these radii, or 0."""
    arcs = []
    for index, (corner, radius) in enumerate(zip(corners, radii, strict=True)):
        back, ahead = (corners[(index + step) % len(corners)] - corner for step in (-1, 1))
        sweep = np.angle(-ahead / back)
        reach = radius * np.tan(abs(sweep) / 2)
        arcs.append((corner + reach * back / abs(back), corner + reach * ahead / abs(ahead), sweep))
    sides = [(arc[1], after[0], 0) for arc, after in zip(arcs, arcs[1:] + arcs[:1], strict=True)]
    pieces = itertools.chain.from_iterable(zip(arcs, sides, strict=True))
    return [piece for piece in pieces if abs(piece[1] - piece[0]) > 1e-9]


def hole(center, diameter):
    return [(center + diameter / 2, center - diameter / 2, 2 * np.pi)]


def slot(center, length, width, angle=0.0):
    """``length`` lies between the centres of its ends."""
    turn = np.exp(1j * angle) / 2
    along, across = np.array([[-1, 1, 1, -1], [-1j, -1j, 1j, 1j]])
    a, b, c, d = center + turn * (along * length + across * width)
    return [(a, b, 0), (b, c, np.pi), (c, d, 0), (d, a, np.pi)]


def random_plate(rng, scale=300 / 25.4):
    """Return a plate of about 60 × 40 mm at any angle, in pixels of which ``scale`` make 1 mm.

    It has fillets of 90° and 45°, sharp corners, a chamfer, three holes, a slot and a window.
    """
    width, height, cut, chamfer = rng.uniform((58, 38, 9, 2), (64, 42, 12, 4))
    notch = [38 + height * 1j, 38 + (height - 7) * 1j, 26 + (height - 7) * 1j, 26 + height * 1j]
    corners = [0j, width - cut, width + cut * 1j, width + height * 1j, *notch]
    corners += [chamfer + height * 1j, (height - chamfer) * 1j]
    radii = rng.uniform(1.5, 5, len(corners)) * [1, 0, 0, rng.integers(2), 0, 0.6, 0, 0, 0, 0]
    radii[1:3] = rng.uniform(2.5, 6, 2) * [1, rng.integers(2)]
    window = 10 + 28j + np.array([-5 - 4j, 5 - 4j, 5 + 4j, -5 + 4j])
    contours = [
        filleted(scale * np.array(corners), scale * radii),
        hole(scale * (12 + 11j), scale * rng.uniform(8, 13)),
        hole(scale * (28 + 7j), scale * rng.uniform(3, 7)),
        hole(scale * (40 + 7j), scale * rng.uniform(1.5, 3)),
        slot(scale * (45 + 21j), *scale * rng.uniform((4, 3), (11, 6)), rng.choice([0, 0.7])),
        filleted(scale * window, [scale * rng.choice([0, rng.uniform(1, 3)])] * 4),
    ]
    # A part on a scanner is most often nearly square to it, which is also the hardest case.
    angle = rng.choice([rng.uniform(0, 2 * np.pi), rng.normal(0, 0.01), 0], p=[0.7, 0.2, 0.1])
    return Plate(contours, ()).placed(angle, complex(*rng.random(2)))


def scan(plate, rng, *, blur=0.8, noise=0.02, shade=0.25, greys=(225, 45), quality=None):
    """Return a uint8 picture of ground and plate in two greys, ``shade`` darker at its corners.

    ``noise`` is a share of the contrast, and ``quality`` that of a JPEG.
    """
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in plate.shape)
    ground, metal = greys
    cover = ndimage.gaussian_filter(plate.coverage().astype("f4"), blur)
    picture = ground + (metal - ground) * cover
    picture *= 1 - shade * (x**2 + y[:, None] ** 2) / 2
    picture += noise * abs(metal - ground) * rng.standard_normal(plate.shape, np.float32)
    picture = picture.round().clip(0, 255).astype(np.uint8)
    if quality:
        PIL.Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=quality)
        picture = np.asarray(PIL.Image.open(file))
    return picture


def measure_plate(picture):
    """Return the pieces of each outline, as ``regionkit describe`` finds them."""
    shapes = shapes_in(rk.Image(picture, "YX"), level=None, labels=None, min_area=16)
    curves = [shape.points for shape in shapes]
    return rk.lines_and_arcs(curves, blur=edge_blur(picture, curves))


def compare(plate, found):
    """Return the largest errors in pixels by kind, or None if the pieces are wrong."""
    errors = dict.fromkeys(["hole", "centre", "slot", "fillet", "corner"], 0.0)
    if len(found) != len(plate.contours):
        return None

    def note(kind, error):
        errors[kind] = max(errors[kind], abs(error))

    middles = [np.vstack([piece.sample(3) for piece in it]).mean(axis=0) @ [1, 1j] for it in found]
    for contour in plate.contours:
        middle = polyline(contour).mean()
        longest = max(found, key=lambda it: sum(piece.length for piece in it))
        nearest = found[np.argmin(abs(np.array(middles) - middle))]
        pieces = longest if contour is plate.contours[0] else nearest
        if len(pieces) != len(contour):
            return None
        places = np.array([piece.sample(3)[1] @ [1, 1j] for piece in pieces])
        for index, (start, end, sweep) in enumerate(contour):
            center, radius = arc_of(start, end, sweep) if sweep else ((start + end) / 2, 0)
            halfway = center + (start - center) * np.exp(0.5j * sweep) * bool(sweep)
            piece = pieces[np.argmin(abs(places - halfway))]
            if (piece.kind == "arc") != bool(sweep):
                return None
            if sweep == 2 * np.pi:
                note("hole", 2 * (piece.model.radius - radius))
                note("centre", complex(*piece.model.center) - center)
            elif sweep == np.pi:
                note("slot", 2 * (piece.model.radius - radius))
            elif sweep:
                note("fillet", piece.model.radius - radius)
            elif not contour[index - 1][2]:
                note("corner", complex(*piece.start) - start)
    return errors
