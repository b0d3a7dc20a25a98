"""Objects to cut out, and a simulated user who prompts for them."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from regionkit.image.arguments import as_raster
from regionkit.segmentation.cutout.features import Clicks, LeafBox, LeafPrompts, LeafRough
from regionkit.segmentation.cutout.leaf_graph import LeafGraph, find_leaves
from training import drawings, photographs, scenes
from training.photographs import Picture

STRIDE = 3
"""Prompts are simulated on every third row and column, for speed."""
DRAWN_SHARE = 0.1
COLLAGE_SHARE = 0.2
CLOSE_UP_SHARE = 0.3
THUMBNAIL_SHARE = 0.1
UNION_SHARE = 0.25
"""Of the objects, those that are two neighbouring regions: many things have unlike parts."""
COMPOUND_SHARE = 0.4
FILLED_SHARE = 0.5
OBJECT_AREAS = 0.004, 0.7
OBJECTS_A_SCENE = 10
KINDS = {"clicks": 0.5, "box": 0.35, "rough": 0.12, "box and rough": 0.03}


class Scene(NamedTuple):
    graph: LeafGraph
    leaves: np.ndarray
    """(h, w), from 0, at the stride."""
    pixel_size: np.ndarray
    objects: np.ndarray
    """(K, h, w) bool"""
    worth: float
    """How often it is drawn, which is seldom if it shows no clear object."""


def make_scene(photos, rng):
    while True:
        picture = _picture(photos, rng)
        step = STRIDE if min(picture.unsure.shape) > 150 else 1
        picked = np.s_[..., step // 2 :: step, step // 2 :: step]
        objects, worth = _objects(picture.truths[picked], picture.unsure[picked], rng)
        if worth:
            labels, graph = find_leaves(as_raster(picture.pixels).without_specks())
            leaves = (labels[picked] - 1).astype(np.int16)
            return Scene(graph, leaves, step * graph.pixel_size, objects, worth)


def _picture(photos, rng):
    if rng.random() < DRAWN_SHARE:
        if rng.random() < 0.25:
            return (scenes.stained_cells if rng.random() < 0.5 else scenes.drawing_in_bands)(rng)
        picture = drawings.draw(rng) if rng.random() < 0.8 else drawings.fields(rng)
    elif rng.random() < COLLAGE_SHARE:
        picture = photographs.collage(photos, rng, 384, 2, zooms=(0.6, 1.25))
    else:
        picture = photos.draw(rng)
    if rng.random() < CLOSE_UP_SHARE:
        picture = _close_up(picture, rng)
    zooms = (0.15, 0.5) if rng.random() < THUMBNAIL_SHARE else (0.7, 1.1)
    picture = photographs.vary(picture, rng, least_crop=0.85, zooms=zooms)
    return picture._replace(pixels=photographs.degrade(picture.pixels, rng).astype(np.uint8))


def _close_up(picture, rng):
    """Crop a picture around one of its objects, as `Cutter` does."""
    objects, worth = _objects(picture.truths[:, ::4, ::4], picture.unsure[::4, ::4], rng)
    if not worth:
        return picture
    y, x = 4 * np.array(np.nonzero(objects[0]))
    reach = max(max(np.ptp(y), np.ptp(x)) * rng.uniform(0.7, 1.3), 40)
    rows, columns = (
        slice(int(max(middle - reach, 0)), int(middle + reach))
        for middle in ((it.min() + it.max()) / 2 for it in (y, x))
    )
    pixels, truths, unsure = picture
    return Picture(pixels[rows, columns], truths[:, rows, columns], unsure[rows, columns])


def _objects(truths, unsure, rng):
    """Draw some of the regions: large, coarse, sure and whole ones most often."""
    candidates, chances = [], []
    for level, truth in enumerate(truths):
        areas = np.bincount(truth.ravel()) / truth.size
        doubt = np.bincount(truth.ravel(), unsure.ravel()) / truth.size / areas.clip(1e-9)
        border = np.r_[truth[0], truth[-1], truth[:, 0], truth[:, -1]]
        on_border = np.bincount(border, minlength=len(areas)) / len(border)
        for label in np.flatnonzero((areas > OBJECT_AREAS[0]) & (areas < OBJECT_AREAS[1])):
            wholeness = 0.4 / (1 + 10 * on_border[label]) if on_border[label] else 1
            size = min(areas[label] / 0.08, 1)
            candidates.append((truth, label))
            chances.append(2.0 ** (level + 1 - len(truths)) * size * wholeness)
            chances[-1] *= 1.1 - doubt[label]
    if not candidates:
        return None, 0
    objects = []
    for at in rng.choice(len(chances), OBJECTS_A_SCENE, p=np.divide(chances, sum(chances))):
        truth, label = candidates[at]
        mask = truth == label
        if rng.random() < UNION_SHARE:
            other = truth == rng.choice(truth[ndimage.binary_dilation(mask) & ~mask])
            mask |= other & (other.sum() < 1.5 * mask.sum() and (mask | other).mean() < 0.7)
        objects.append(mask)
    return np.array(objects), min(sum(chances), 1.5)


def _whole_thing(objects, rng):
    """Pick an object. The labels often show only parts, so add those in or beside it at times."""
    wanted, *others = objects[rng.permutation(len(objects))[:6]]
    if rng.random() < COMPOUND_SHARE:
        around = ndimage.binary_dilation(wanted) & ~wanted
        for other in others:
            is_attached = np.count_nonzero(around & other) > 0.08 * np.count_nonzero(around)
            if is_attached and (wanted | other).mean() < 0.5:
                wanted = wanted | other
    if rng.random() < FILLED_SHARE:
        outside, _ = ndimage.label(np.pad(~wanted, 1, constant_values=True))
        filled = outside[1:-1, 1:-1] != 1
        wanted = filled if filled.sum() < 1.5 * wanted.sum() else wanted
    return wanted


class Session:
    """One object of a scene, with the prompts given so far."""

    def __init__(self, scene, rng):
        self.scene, self._rng = scene, rng
        self._wanted = _whole_thing(scene.objects, rng)
        self._counts = np.bincount(scene.leaves.ravel(), minlength=len(scene.graph.areas))
        self.targets = self._means(self._wanted)
        self.weights = self._counts / self._wanted.sum()
        """Each leaf's area, as a share of the object's."""
        kind = rng.choice(list(KINDS), p=list(KINDS.values()))
        self._clicks = {True: {}, False: {}}
        self._box = self._draw_box() if "box" in kind else None
        self._rough = self._draw_rough() if "rough" in kind else None
        self.n_rounds = rng.choice([1, 1, 1, 2, 4])
        if kind == "clicks":
            self.n_rounds = rng.choice([3, 5, 6, 10])
            self.correct(np.zeros(len(self.targets), bool))
        if rng.random() < 0.1:  # some users click or scribble before they look
            for row, column in rng.integers(self._wanted.shape, size=(rng.integers(2, 30), 2)):
                self._click(row, column)

    @property
    def prompts(self):
        points, background = (
            Clicks(np.array(list(it), int), np.reshape(list(it.values()), (-1, 2)).T)
            for it in self._clicks.values()
        )
        return LeafPrompts(points, background, self._box, self._rough)

    def correct(self, chosen):
        """Click in or near the middle of the largest error."""
        found = chosen[self.scene.leaves]
        errors = (self._wanted & ~found) | (~self._wanted & found)
        if not errors.any():
            return
        signs = np.pad(errors * np.where(self._wanted, 1, -1).astype(np.int8), 1)
        window = ndimage.find_objects((signs != 0).view(np.uint8))[0]
        is_inner = ndimage.minimum_filter(signs, 2) == ndimage.maximum_filter(signs, 2)
        depths = (signs != 0) * 0.5
        depths[window] += ndimage.distance_transform_edt((is_inner & (signs != 0))[window])
        least = depths.max() * (1 if self._rng.random() < 0.6 else 0.5)
        row, column = self._rng.choice(np.argwhere(depths >= least)) - 1
        self._click(row, column)

    def _click(self, row, column):
        place = (np.array([column, row]) + 0.5) * self.scene.pixel_size
        self._clicks[bool(self._wanted[row, column])][self.scene.leaves[row, column]] = place

    def _means(self, values):
        sums = np.bincount(self.scene.leaves.ravel(), values.ravel(), len(self._counts))
        return sums / self._counts.clip(1)

    def _draw_box(self):
        y, x = np.nonzero(self._wanted)
        corners = np.array([[x.min(), y.min()], [x.max() + 1, y.max() + 1]])
        slack = self._rng.choice([0.02, 0.06, 0.12, 0.3], p=[0.25, 0.35, 0.3, 0.1])
        margins = slack * np.diff(corners, axis=0).mean() * self._rng.uniform(0, 1.2, (2, 2))
        corners = (corners + margins * [[-1], [1]]).round().clip(0, self._wanted.shape[::-1])
        (left, top), (right, bottom) = corners.astype(int)
        inside = np.zeros_like(self._wanted)
        inside[top:bottom, left:right] = True
        corners, centres = corners * self.scene.pixel_size, self.scene.graph.centres.T
        holds_centre = ((centres > corners[0]) & (centres < corners[1])).all(axis=1)
        return LeafBox(corners, np.where(self._counts, self._means(inside), holds_centre))

    def _draw_rough(self):
        """Shrink the object's mask, and often spoil it as a network or a quick brush would."""
        rng, size = self._rng, np.array(self._wanted.shape[::-1])
        cell = np.exp(rng.uniform(np.log(0.01), np.log(0.08)))
        coarse = tuple((size * self.scene.pixel_size / cell).round().astype(int).clip(2))
        mask = Image.fromarray(self._wanted * np.uint8(255))
        if is_spoilt := rng.random() < 0.5:
            blurred = np.array(mask.filter(ImageFilter.GaussianBlur(rng.uniform(1, 5)))) / 255
            noise = Image.fromarray(rng.normal(0, rng.uniform(0.05, 0.3), (9, 9)))
            blurred += np.array(noise.resize(mask.size, Image.BICUBIC)) + rng.normal(0, 0.1)
            mask = Image.fromarray((255 * (2 * blurred - 0.5).clip(0, 1)).astype(np.uint8))
        mask = mask.resize(coarse, Image.BOX if rng.random() < 0.75 else Image.NEAREST)
        if rng.random() < 0.6:
            mask = mask.point(lambda value: 255 * (value > 127))
        is_enlarged = rng.random() < (0.5 if is_spoilt else 0.25)  # by the user
        blocky = is_enlarged and rng.random() < 0.5
        values = np.array(mask.resize(tuple(size), Image.NEAREST if blocky else Image.BILINEAR))
        values = values > 127 if is_enlarged and rng.random() < 0.6 else values / 255
        return LeafRough(self._means(values), self._means(values > 0.5), 0 if is_enlarged else cell)
