"""Polygons against rasterio and Shapely, and outlines against scikit-image."""

from functools import partial

import numpy as np
import PIL.Image
import shapely
from rasterio.features import shapes
from skimage.measure import find_contours

import regionkit as rk
from benchmarks.harness import Job
from tests.shapes.parts import random_plate, scan

TOLERANCE = 1.5
LEVEL = 127.5


def jobs(inputs):
    for size, photo in inputs.sizes.items():
        labels = rk.felzenszwalb(photo, scale=300)
        name = f"{size}, {labels.max():,} regions"
        yield Job(
            "`polygons` as Shapely objects",
            name,
            ours=partial(our_polygons, labels, 0),
            peer_name="rasterio and Shapely",
            peer=partial(their_polygons, labels),
            check=same_pieces,
        )
        yield Job(
            f"`polygons`, simplified by {TOLERANCE}",
            name,
            ours=partial(our_polygons, labels, TOLERANCE),
            peer_name="those and `coverage_simplify`",
            peer=partial(their_simplified, labels),
            check=partial(valid_coverage, labels.size),
        )
        grey = np.pad(photo[..., 1], 1)  # the dark frame closes the peer's curves too
        mask = np.pad(labels % 2 == 1, 1)
        for kind, image, level in [("grey", grey, LEVEL), ("mask", mask, 0.5)]:
            yield Job(
                "`outlines`",
                f"{size}, {kind}",
                ours=partial(rk.outlines, image, level=level),
                peer_name="scikit-image",
                peer=partial(find_contours, image, level, "high"),
                check=same_curves,
            )
        plate = scanned_plate(photo.shape[:2])
        yield Job(
            "`outlines` at its own level, which the peer is told",
            f"{size}, a scanned plate",
            ours=partial(rk.outlines, plate),
            peer_name="scikit-image",
            peer=partial(find_contours, plate, LEVEL, "high"),
            check=as_many_curves,
        )


def scanned_plate(shape):
    rng = np.random.default_rng(0)
    picture = scan(random_plate(rng), rng, greys=(45, 225))
    return np.asarray(PIL.Image.fromarray(picture).resize(shape[::-1]))


def as_many_curves(ours, theirs):
    assert len(ours) == len(theirs)
    return f"{len(ours)} curves each"


def our_polygons(labels, tolerance):
    return rk.polygons(labels, tolerance=tolerance).to_shapely()


def their_polygons(labels):
    return [shapely.geometry.shape(geometry) for geometry, _ in shapes(labels)]


def their_simplified(labels):
    return shapely.coverage_simplify(their_polygons(labels), TOLERANCE, simplify_boundary=False)


def same_pieces(ours, theirs):
    assert sorted(shapely.area(shapely.get_parts(ours))) == sorted(shapely.area(theirs))
    return "same pieces"


def valid_coverage(area, ours, theirs):
    assert shapely.is_valid(ours).all()
    assert shapely.coverage_is_valid(ours)
    assert shapely.area(ours).sum() == area
    counts = [shapely.get_num_coordinates(each).sum() for each in (ours, theirs)]
    return "valid coverage; {:,} points against {:,}".format(*counts)


def same_curves(ours, theirs):
    assert sorted(map(len, ours)) == sorted(len(curve) - 1 for curve in theirs)
    centre = np.vstack([curve[:-1] for curve in theirs]).mean(axis=0)[::-1] + 0.5
    np.testing.assert_allclose(np.vstack(ours).mean(axis=0), centre)
    return f"same {len(ours):,} curves"
