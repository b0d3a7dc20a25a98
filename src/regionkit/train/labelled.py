"""Check images and their masks, and keep some of them back."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box
from regionkit._core.notices import notice
from regionkit.image.arguments import as_raster
from regionkit.image.foreign import native_labels
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_labels, declared_valid, image_beside
from regionkit.image.raster import Raster
from regionkit.image.same_place import check_same_place
from regionkit.regions.annotations import crowds_in
from regionkit.regions.background.lattice import sample_patches
from regionkit.regions.components.method import components
from regionkit.segmentation.objects.learned.inputs import judge_exposure
from regionkit.segmentation.objects.learned.maps import resized, zoomed_shape, zooms_of
from regionkit.segmentation.objects.learned.model import Settings, in_order_of
from regionkit.train.targets import rims_of

KEEP_ONE_IN = 5
_MANY_PIECES = 50


class Pair(NamedTuple):
    """A checked image, and the (z, y, x) labels and known pixels of its mask."""

    name: str
    raster: Raster
    labels: Labels
    known: Mask
    band_names: tuple[str, ...]


class Labelled(NamedTuple):
    """One slice in square pixels, with its objects and where it is known whether there is one."""

    planes: Array
    """As `Exposure.planes` gives them."""
    labels: Labels
    known: Mask

    def only(self, part: Mask) -> "Labelled":
        return self._replace(labels=self.labels * part, known=self.known & part)


def check_pairs(
    images: ImageLike | Sequence[ImageLike], labels: ImageLike | Sequence[ImageLike]
) -> list[Pair]:
    """Check the arguments of ``train``: two lists, or one image and its mask."""
    every_image, every_mask = _listed(images), _listed(labels)
    if len(every_image) != len(every_mask) or not every_image:
        raise ValueError(
            "images and labels must be lists of one length, with a mask for each image, "
            f"not of {len(every_image)} and {len(every_mask)}"
        )
    pairs: list[Pair] = []
    for index, (image, mask) in enumerate(zip(every_image, every_mask, strict=True)):
        pairs.append(check_pair(image, mask, index, pairs[0].band_names if pairs else ()))
    if not any(pair.labels.any() for pair in pairs):
        raise ValueError("the masks hold no objects: all their labelled pixels are 0")
    if not any(
        rims_of(*it).any() for pair in pairs for it in zip(pair.labels, pair.known, strict=True)
    ):
        raise ValueError(
            "the masks show no object's edge; label some background around the objects as 0, "
            "since transparent and nodata pixels count as unlabelled"
        )
    if not any((it.known & (it.labels == 0)).any() or it.known.all() for it in pairs):
        notice("no pixel is labelled as background, so the model will find objects everywhere")
    return pairs


def check_pair(
    image: ImageLike, mask: ImageLike, index: int = 0, band_names: tuple[str, ...] = ()
) -> Pair:
    mask = native_labels(mask)
    if isinstance(mask, Image) and mask.nodata == 0:  # as label files on a map declare
        mask = dataclasses.replace(mask, nodata=None)
    mask_name = getattr(mask, "name", "") or f"labels[{index}]"
    ids = as_labels(mask, mask_name)
    checked = in_order_of(band_names, image_beside(image, ids.shape, "auto"))
    name = checked.name or f"images[{index}]"
    if checked.bands.shape[:-1] != ids.shape:
        raise ValueError(
            f"the mask {mask_name} has {ids.shape} pixels, "
            f"but its image {name} has {checked.bands.shape[:-1]}"
        )
    check_same_place(mask_name, mask, checked)
    raster = as_raster(checked).without_specks()
    known = np.ones(raster.bands.shape[:3], np.bool_)
    if not isinstance(mask, Image) and (values := np.asarray(mask)).dtype.kind == "f":
        known &= ~np.isnan(values)
    for valid in (declared_valid(mask), raster.valid):
        if valid is not None:
            known &= np.asarray(valid)
    if (crowds := crowds_in(mask)) is not None:
        known &= ~crowds
    return Pair(
        name, raster, ids.reshape(known.shape) * known, known, tuple(checked.band_names or ())
    )


def band_settings(pairs: Sequence[Pair]) -> Settings:
    """Return the settings for the images' channels, on which they must agree."""
    first, is_photo = pairs[0], all(pair.raster.is_photo for pair in pairs)
    others = [pair for pair in pairs if pair.raster.n_channels != first.raster.n_channels]
    if others and not is_photo:
        raise ValueError(
            f"the images must have the same channels, but {first.name} has "
            f"{first.raster.n_channels} and {others[0].name} has {others[0].raster.n_channels}"
        )
    return Settings(n_bands=0 if others else first.raster.n_channels, is_photo=is_photo)


def slices_of(pair: Pair, settings: Settings) -> Iterator[Labelled]:
    """Yield each slice that has a labelled pixel. Each connected piece of one id is an object."""
    raster, whole = pair.raster, Box.of(pair.labels.shape)
    patches = sample_patches(raster.samples, raster.valid, whole, whole)
    exposure = judge_exposure(raster, patches, settings)
    shape = zoomed_shape(whole.shape[1:], zooms_of(raster, 1))
    sides = zip(whole.shape[1:], shape, strict=True)
    nearest = np.ix_(*((2 * np.arange(new) + 1) * old // (2 * new) for old, new in sides))
    # In a binary mask, a line of one pixel parts two objects, also where it runs aslant.
    is_binary = ((pair.labels == 0) | (pair.labels == pair.labels.max())).all()
    for z in map(int, np.flatnonzero(pair.known.any(axis=(1, 2)))):
        part = whole._replace(start=(z, 0, 0), stop=(z + 1, *whole.stop[1:]))
        planes = resized(exposure.planes(raster, whole, part), shape)
        labels = components(pair.labels[z][nearest], connectivity=4 if is_binary else 8)
        if labels.max() > _MANY_PIECES and np.median(np.bincount(labels.ravel())[1:]) <= 2:
            raise ValueError(
                f"most objects in the mask of {pair.name} have one or two pixels; soft edges or "
                "lossy compression do that, so give each object one value, and save it as PNG"
            )
        yield Labelled(planes, labels, pair.known[z][nearest])


def keep_back(
    pictures: Sequence[Labelled], rng: np.random.Generator
) -> tuple[list[Labelled], list[Labelled]]:
    """Return what to learn from, and a fifth to score: whole pictures, or of few a strip each."""
    with_objects = [at for at, picture in enumerate(pictures) if picture.labels.any()]
    have_strips = any(picture.labels.max() >= KEEP_ONE_IN for picture in pictures)
    if count := len(with_objects) // KEEP_ONE_IN or int(len(with_objects) > 1 and not have_strips):
        chosen = sorted(rng.choice(with_objects, count, replace=False))
        taught = [picture for at, picture in enumerate(pictures) if at not in chosen]
        return taught, [pictures[at] for at in chosen]
    strips = [(picture, _right_strip(picture.labels)) for picture in pictures]
    taught = [picture.only(~strip) for picture, strip in strips]
    return taught, [picture.only(strip) for picture, strip in strips if strip.any()]


def _listed(given: Any) -> Sequence[ImageLike]:
    return given if isinstance(given, list | tuple) else [given]


def _right_strip(labels: Labels) -> Mask:
    """Return the part that holds the rightmost fifth of the objects, and cuts none."""
    if (count := int(labels.max())) < KEEP_ONE_IN:
        return np.zeros(labels.shape, np.bool_)
    inside = labels > 0
    ids = labels[inside] - 1
    centres = np.bincount(ids, np.nonzero(inside)[1]) / np.bincount(ids)
    rightmost = np.argsort(centres, kind="stable")[-(count // KEEP_ONE_IN) :]
    is_right = np.arange(labels.shape[1]) >= centres[rightmost[0]]
    return np.where(inside, np.isin(labels, rightmost + 1), is_right)
