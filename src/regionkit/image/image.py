"""An image with all that its file says about it."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.checks import check_choice
from regionkit.image.channels import Channels, channel_positions, check_index
from regionkit.image.class_names import as_class_names
from regionkit.image.crs import crs_text, map_unit
from regionkit.image.display import display_rgb, thumbnail_png
from regionkit.image.georeference import (
    ControlPoint,
    as_transform,
    ground_spacing,
    window_transform,
)
from regionkit.image.missing import valid_pixels
from regionkit.image.pyramid import Pyramid
from regionkit.image.raster import Raster, as_spacing

Span: TypeAlias = slice | range | tuple[int | None, int | None]

_AXES = [
    time + space + channel for time in ("", "T") for space in ("YX", "ZYX") for channel in ("", "C")
]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Image:
    """Pixels with their axes, missing data, calibration and georeferencing.

    Every function takes an ``Image`` in place of an array, and then uses all of these.

    Attributes
    ----------
    pixels : ndarray
        Upright, channels last. One channel has no axis of its own.
    axes : str
        One letter an axis, in the order ``TZYXC``.
    channels : {"colour", "bands"}
        Whether the channels, alpha aside, are RGB (or one grey), or measurements of another kind.
    has_alpha : bool
        Whether the last channel is opacity. Alpha is not a colour.
    nodata : float or None
        The sample value that stands for "not measured".
    stored_mask : ndarray of bool or None
        A mask kept beside the pixels, True where they are valid. ``mask`` adds the other causes.
    spacing : tuple of float or None
        Pixel size along each spatial axis, in array order. By default it is that of ``transform``,
        with longitude and latitude as metres at the centre of the image.
    unit : str or None
        The unit of ``spacing``.
    transform : tuple of float or None
        ``(a, b, c, d, e, f)``: pixel corner (x, y) lies at (ax + by + c, dx + ey + f) on the map.
        An ``Affine`` may be given.
    crs : str or None
        The map's reference system, as a code such as ``"EPSG:32633"`` or else as WKT. An EPSG
        number, a PROJ string or a ``CRS`` of rasterio or pyproj may be given.
    control_points : tuple of (row, column, x, y, z)
        Places on the map, for an image that no ``transform`` fits.
    band_names : tuple of str or None
        One name a channel.
    class_names : dict or None
        For labels that are classes, the name of each id.
    indices : ndarray or None
        For a palette image, each pixel's palette index. ``pixels`` holds the colours.
    palette : (N, 3) ndarray of uint8 or None
        For one band of classes on a map, the colour in which pictures show each value.
    pyramid : Pyramid or None
        For OME-Zarr, the resolution levels, which labels written as Zarr get too.
    is_lossy : bool
        Whether the file's compression changed the values, so that they cannot serve as labels.
    name : str
        The name of the file that the image was read from.
    """

    pixels: Array
    axes: str
    _: dataclasses.KW_ONLY
    channels: Literal["colour", "bands"] = "colour"
    has_alpha: bool = False
    nodata: float | None = None
    stored_mask: Mask | None = None
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    transform: tuple[float, ...] | None = None
    crs: str | None = None
    control_points: tuple[ControlPoint, ...] = ()
    band_names: tuple[str, ...] | None = None
    class_names: Mapping[int, str] | None = None
    indices: Array | None = None
    palette: Array | None = None
    pyramid: Pyramid | None = None
    is_lossy: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        check_choice("axes", self.axes, _AXES)
        if len(self.axes) != self.pixels.ndim:
            raise ValueError(f"axes {self.axes!r} do not fit pixels of shape {self.pixels.shape}")
        fields = vars(self)  # the way past `frozen`
        fields["crs"] = crs_text(self.crs)
        fields["class_names"] = as_class_names(self.class_names)
        if self.transform is not None:
            fields["transform"] = as_transform(self.transform)
            if self.spacing is None:
                on_ground = ground_spacing(self.transform, self.crs, self.plane_shape)
                fields["spacing"] = (1.0,) * ("Z" in self.axes) + on_ground
                fields["unit"] = self.unit or map_unit(self.crs).name

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of ``pixels``."""
        return self.pixels.shape

    @property
    def plane_shape(self) -> tuple[int, ...]:
        """The number of rows and columns."""
        rows = self.axes.index("Y")
        return self.shape[rows : rows + 2]

    @property
    def place(self) -> dict[str, Any]:
        """The spacing and georeferencing, as arguments for another ``Image`` on this grid."""
        names = ("spacing", "unit", "transform", "crs", "control_points")
        return {name: getattr(self, name) for name in names}

    @property
    def bands(self) -> Array:
        """The pixels without alpha, always with a channel axis."""
        if "C" not in self.axes:
            return self.pixels[..., None]
        return self.pixels[..., :-1] if self.has_alpha else self.pixels

    @property
    def declared_mask(self) -> Mask | None:
        """Valid pixels according to the stored mask and alpha, whatever their values."""
        if not self.has_alpha:
            return self.stored_mask
        visible: Mask = self.pixels[..., -1] != 0
        return visible if self.stored_mask is None else visible & self.stored_mask

    @property
    def mask(self) -> Mask | None:
        """True where a pixel is valid, or ``None`` if all are.

        A pixel is missing if it is masked, fully transparent, or NaN or nodata in all its bands.
        """
        return valid_pixels(self.bands, self.nodata, self.declared_mask)

    def select(
        self, *, channel: Channels | None = None, time: int | None = None, z: int | None = None
    ) -> Self:
        """Pick channels, a time point or a slice from a stack. Each counts from 0.

        ``channel`` is a number, a name or a list of them. A name may be in any case, and may be one
        word of a longer name, as ``"B04"`` is of ``"T33UUP_B04_10m"``.

        Examples
        --------
        >>> cells = Image(np.zeros((4, 5, 3)), "YXC", band_names=("DAPI", "Actin", "pH3"))
        >>> cells.select(channel="dapi").shape, cells.select(channel=[2, "Actin"]).band_names
        ((4, 5), ('pH3', 'Actin'))
        """
        image = self._at("T", "time", time)._at("Z", "z", z)
        if channel is None:
            return image
        count, names = image.bands.shape[-1], image.band_names
        picked = channel_positions(channel, count, names)
        is_one = len(picked) == 1
        return dataclasses.replace(
            image,
            pixels=image.bands[..., picked[0]] if is_one else np.take(image.bands, picked, -1),
            axes=image.axes.removesuffix("C") + "C" * (not is_one),
            channels=image.channels if is_one or picked == list(range(count)) else "bands",
            has_alpha=False,
            stored_mask=image.declared_mask,
            band_names=names and tuple(names[at] for at in picked),
            indices=None,
        )

    def crop(self, rows: Span, columns: Span) -> Self:
        """Return a window of the image, which keeps its place on the map. Nothing is copied.

        ``rows`` and ``columns`` are slices, or pairs of a start and a stop. A slice with a step
        leaves out rows or columns, and the pixels grow to match.

        Examples
        --------
        >>> scene = Image(np.zeros((40, 50)), "YX", transform=(10, 0, 1000, 0, -10, 9000))
        >>> window = scene.crop(slice(5, 25), (30, 50))
        >>> window.shape, window.transform
        ((20, 20), (10.0, 0.0, 1300.0, 0.0, -10.0, 8950.0))
        """
        height, width = self.plane_shape
        ys, xs = _kept("rows", rows, height), _kept("columns", columns, width)
        window = [slice(None)] * self.axes.index("Y")
        window += [slice(kept.start, kept.stop, kept.step) for kept in (ys, xs)]
        spacing = self.spacing
        if self.transform and spacing == self._spacing_of_transform():
            spacing = None  # in longitude and latitude it changes with the centre
        elif spacing:
            spacing = (*spacing[:-2], spacing[-2] * ys.step, spacing[-1] * xs.step)
        points = tuple(
            ControlPoint((row - ys.start) / ys.step, (column - xs.start) / xs.step, *on_map)
            for row, column, *on_map in self.control_points
        )
        return self.map_arrays(
            lambda array: array[tuple(window)],
            spacing=spacing,
            transform=self.transform and window_transform(self.transform, ys, xs),
            control_points=points,
            pyramid=self.pyramid and self.pyramid.crop(ys, xs),
        )

    def to_raster(self) -> Raster:
        """Return one time point in memory, as methods see it.

        :meta private:
        """
        bands, declared = np.asarray(self.bands), self.declared_mask
        valid = valid_pixels(bands, self.nodata, None if declared is None else np.asarray(declared))
        ndim = bands.ndim - 1
        bands = bands if ndim == 3 else bands[None]
        return Raster(
            bands=bands,
            valid=None if valid is None else frozen(valid).reshape(bands.shape[:3]),
            ndim=ndim,
            spacing=as_spacing(self.spacing, ndim),
            is_photo=self.channels == "colour" and bands.shape[3] in (1, 3),
            nodata=self.nodata,
            is_lossy=self.is_lossy,
        )

    def to_rgb(self) -> Array:
        """Return one time point as pictures show it: a new uint8 array of shape (..., 3).

        :meta private:
        """
        return display_rgb(self.to_raster(), self.palette)

    def map_arrays(self, change: Callable[[Any], Any], **fields: Any) -> Self:
        """Apply a function to ``pixels``, ``stored_mask`` and ``indices``, and set other fields.

        :meta private:
        """
        arrays = {name: getattr(self, name) for name in ("pixels", "stored_mask", "indices")}
        changed = {name: change(array) for name, array in arrays.items() if array is not None}
        return dataclasses.replace(self, **(changed | fields))

    def _spacing_of_transform(self) -> tuple[float, ...] | None:
        return dataclasses.replace(self, spacing=None).spacing

    def _at(self, axis: str, name: str, index: int | None) -> Self:
        if index is None:
            return self
        position = self.axes.find(axis)
        index = check_index(name, index, self.shape[position] if position >= 0 else 1)
        if position < 0:
            return self
        return self.map_arrays(
            lambda array: array[(slice(None),) * position + (index,)],
            axes=self.axes.replace(axis, ""),
            spacing=self.spacing[1:] if axis == "Z" and self.spacing else self.spacing,
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.pixels, dtype, copy=copy)

    def __repr__(self) -> str:
        facts = [f"{self.axes} {'×'.join(map(str, self.shape))}", str(self.pixels.dtype)]
        if "C" in self.axes:
            facts.append(self.channels + " and alpha" * self.has_alpha)
        if self.spacing:
            sizes = "×".join(f"{size:.4g}" for size in self.spacing)
            facts.append(f"spacing {sizes} {self.unit or ''}".strip())
        if self.nodata is not None:
            facts.append(f"nodata {self.nodata:g}")
        if self.class_names:
            facts.append(f"{len(self.class_names):,} named class(es)")
        if self.transform:
            facts.append("georeferenced")
        return f"<Image {', '.join(facts)}>"

    def _repr_png_(self) -> bytes | None:
        """Show the middle slice in a notebook, unless that would mean reading it from disk."""
        if not isinstance(self.pixels, np.ndarray):
            return None
        first = self.select(time=0)
        return thumbnail_png(
            first.select(z=first.shape[0] // 2 if "Z" in first.axes else 0).to_rgb()
        )


ImageLike: TypeAlias = Image | ArrayLike
ChannelAxis: TypeAlias = int | Literal["auto"] | None


def _kept(name: str, span: Span, length: int) -> range:
    """Return the rows or columns that a span picks from this many."""
    if isinstance(span, range):
        span = slice(span.start, span.stop, span.step)
    elif isinstance(span, tuple | list) and len(span) == 2:
        span = slice(*span)
    if not isinstance(span, slice):
        raise TypeError(f"{name} must be a slice or a pair (start, stop), not {span!r}")
    if not (kept := range(length)[span]) or kept.step < 0:
        raise ValueError(f"{name} must pick some of the image's {length}, in order, unlike {span}")
    return kept
