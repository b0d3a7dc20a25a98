"""The one form in which methods see an image that is a Dask array."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Halo
from regionkit.distributed.engine.chunks import (
    PerChunk,
    check_sized,
    from_array,
    grid_of,
    map_chunks,
)
from regionkit.distributed.engine.gaps import BandStates, band_states, fill_gaps
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.rereading import afresh
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.image.arguments import as_image, as_raster
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.lattice import SHIFTS, Lattice, Shift, read_lattice
from regionkit.image.missing import missing_samples
from regionkit.image.outliers import Outliers, Range, remove_specks
from regionkit.image.raster import Raster, RasterInfo


class _Survey(NamedTuple):
    """What one pass over the image learns of a chunk."""

    n_valid: int
    lattice: dict[Shift, tuple[tuple[slice, ...], Array]]
    """What `read_lattice` gives for each shift."""
    bands: BandStates | None


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class LazyRaster(RasterInfo):
    """A checked image on a grid of chunks.

    ``lattice``, and for an image that may have missing samples ``n_valid`` and ``tiles``,
    read the image at once. That happens once for all of them.
    """

    image: Image
    grid: ChunkGrid
    is_lazy: ClassVar[bool] = True

    @functools.cached_property
    def n_valid(self) -> int:
        if self.image.declared_mask is None and not self._may_lack_samples:
            return self.grid.size
        return sum(survey.n_valid for survey in self._surveys)

    @functools.cached_property
    def lattice(self) -> Lattice:
        places, samples = self._surveys[-1].lattice[SHIFTS[0]]
        shape = self.n_channels, *(along.stop for along in places)
        shifted = {shift: np.empty(shape, samples.dtype) for shift in SHIFTS}
        for survey in self._surveys:
            for shift, (places, samples) in survey.lattice.items():
                shifted[shift][:, *places] = samples
        return Lattice(shifted.__getitem__)

    def outliers(self, bands: slice, limits: Range) -> Outliers:
        return Outliers.join(
            gather(map_chunks(_outliers, self.tiles(1, filled=False), bands, limits))
        )

    def tiles(
        self,
        halo: Halo = 0,
        *,
        filled: bool = True,
        ranged: bool = False,
        after: PerChunk[Any] | Delayed | None = None,
    ) -> PerChunk[Tile[Raster]]:
        """Return each chunk with its halo as a ``Raster``.

        Parameters
        ----------
        halo : int or (z, y, x)
        filled : bool
            Whether partly missing pixels have their bands' nearest values in the whole image, as
            ``Raster.samples`` needs. Statistics of ``Raster.bands`` need them missing.
        ranged : bool
            Whether ``value_range`` is that of the whole image, rather than of the window.
        after : PerChunk or Delayed
            Read each chunk afresh, once this is computed. A second pass that shared the first
            one's chunks would keep all of them in memory in between.
        """
        bands, declared = self._blocks(self.image.bands, after), self.image.declared_mask
        mask = None if declared is None else self._blocks(declared, after)
        if filled and self._may_have_gaps:
            states = [survey.bands for survey in self._surveys if survey.bands]
            bands = fill_gaps(bands, self._rasters(bands, mask, 1, None), states)
        if filled and self.speck_ranges:
            bands = map_chunks(
                _without_specks, self._rasters(bands, mask, 1, None), self.speck_ranges
            )
        return self._rasters(bands, mask, halo, self.value_range if ranged else None)

    def rechunk(self, chunks: Any) -> "LazyRaster":
        """Return the image on other chunks, given as Dask takes them for the spatial axes."""
        lengths = da.core.normalize_chunks(chunks, self.shape)
        grid = ChunkGrid(((1,),) * (3 - self.ndim) + lengths, self.ndim)
        return self if grid == self.grid else dataclasses.replace(self, grid=grid)

    def _blocks(self, array: Array, after: PerChunk[Any] | Delayed | None) -> PerChunk[Array]:
        blocks = from_array(array, self.grid)
        return blocks if after is None else afresh(blocks, after)

    def _rasters(
        self,
        bands: PerChunk[Array],
        mask: PerChunk[Array] | None,
        halo: Halo,
        value_range: tuple[float, float] | None,
    ) -> PerChunk[Tile[Raster]]:
        masks = None if mask is None else tiles(mask, halo)
        return map_chunks(
            _as_raster, tiles(bands, halo), masks, _one_pixel_like(self.image), value_range
        )

    @property
    def _may_lack_samples(self) -> bool:
        return missing_samples(np.zeros(1, self.dtype), self.nodata) is not None

    @property
    def _may_have_gaps(self) -> bool:
        return self._may_lack_samples and self.n_channels > 1

    @functools.cached_property
    def _surveys(self) -> list[_Survey]:
        return gather(map_chunks(_survey, self.tiles(filled=False), self._may_have_gaps))


def raster_of(
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
    grid: ChunkGrid | None = None,
) -> LazyRaster:
    """Check an image argument as ``as_raster`` does, without reading it.

    The chunks are those of ``grid``, or else of the image, or else of the mask.
    """
    check_sized("image", image)
    check_sized("mask", mask)
    if is_masked(image):
        floats = da.asanyarray(image).astype(np.promote_types(image.dtype, np.float32))  # type: ignore[union-attr]
        image = da.ma.filled(floats, np.nan)
    checked = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    like = _one_pixel_like(checked).to_raster()
    return LazyRaster(
        bands=checked.bands if like.ndim == 3 else checked.bands[None],
        ndim=like.ndim,
        spacing=like.spacing,
        is_photo=like.is_photo,
        nodata=like.nodata,
        is_lossy=checked.is_lossy,
        image=checked,
        grid=grid or grid_of(like.ndim, checked.pixels, checked.stored_mask),
    )


def _one_pixel_like(image: Image) -> Image:
    """Return what describes an image, without the graph of its pixels."""
    *space, n_channels = image.bands.shape
    bands = np.zeros((1,) * len(space) + (n_channels,), image.pixels.dtype)
    axes = "ZYXC"[-bands.ndim :]
    return Image(bands, axes, channels=image.channels, nodata=image.nodata, spacing=image.spacing)


def is_masked(array: object) -> bool:
    """Tell whether a value is a Dask array of NumPy's masked arrays."""
    return isinstance(array, da.Array) and isinstance(
        da.utils.meta_from_array(array), np.ma.MaskedArray
    )


def _as_raster(
    bands: Tile[Array],
    mask: Tile[Mask] | None,
    like: Image,
    value_range: tuple[float, float] | None,
) -> Tile[Raster]:
    own_axes = np.s_[:] if "Z" in like.axes else 0
    stored_mask = None if mask is None else mask.data[own_axes]
    raster = as_raster(
        dataclasses.replace(like, pixels=bands.data[own_axes], stored_mask=stored_mask)
    )
    if value_range is not None:
        vars(raster)["value_range"] = value_range  # where the cached property looks first
    return Tile(raster, bands.box, bands.window)


def _survey(tile: Tile[Raster], may_have_gaps: bool) -> _Survey:
    raster = tile.data
    read = functools.partial(read_lattice, raster.bands, raster.nodata, raster.valid, tile.box)
    lattice = {shift: read(shift) for shift in SHIFTS}
    return _Survey(raster.n_valid, lattice, band_states(raster) if may_have_gaps else None)


def _without_specks(tile: Tile[Raster], ranges: Mapping[int, Range]) -> Array:
    raster = tile.data
    return remove_specks(raster.bands, raster.nodata, raster.valid, ranges)[tile.core]


def _outliers(tile: Tile[Raster], bands: slice, limits: Range) -> Outliers:
    return tile.data.outliers(bands, limits, tile.core)
