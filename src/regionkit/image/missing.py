"""Which samples and pixels are missing."""

import numpy as np

from regionkit._core.arrays import Array, Mask


def missing_samples(bands: Array, nodata: float | None) -> Mask | None:
    """Return True where a sample is NaN, infinite or nodata, or ``None`` if none can be."""
    missing = ~np.isfinite(bands) if bands.dtype.kind == "f" else None
    if nodata is None or np.isnan(nodata):
        return missing
    with np.errstate(over="ignore"):  # a Python float is compared at the samples' own precision
        marked: Mask = bands == float(nodata)
    return marked if missing is None else marked | missing


def valid_pixels(bands: Array, nodata: float | None, mask: Mask | None) -> Mask | None:
    """Return True where ``mask`` is and some band has a value, or ``None`` if that is all.

    Dask arrays are not read to find that out.
    """
    missing = missing_samples(bands, nodata)
    if missing is not None and (not isinstance(missing, np.ndarray) or missing.any()):
        present = ~missing[..., 0]
        for band in range(1, bands.shape[-1]):  # far faster than reducing a short last axis
            present |= ~missing[..., band]
        mask = present if mask is None else present & mask
    return None if isinstance(mask, np.ndarray) and mask.all() else mask


def fill_gaps(bands: Array, nodata: float | None, valid: Mask | None) -> Array:
    """Give each valid pixel that lacks only some bands the nearest value that each of those has."""
    missing = missing_samples(bands, nodata)
    if missing is None or not missing.any():
        return bands
    gaps = missing if valid is None else missing & valid[..., None]
    if not gaps.any():
        return bands
    from scipy import ndimage

    filled = bands.copy()
    for band in range(bands.shape[-1]):
        holes, values = gaps[..., band], filled[..., band]
        unusable = missing[..., band] if valid is None else missing[..., band] | ~valid
        if unusable.all():
            values[...] = 0
        elif holes.any():
            nearest = ndimage.distance_transform_edt(
                unusable, return_distances=False, return_indices=True
            )
            values[holes] = values[tuple(axis[holes] for axis in nearest)]
    return filled


def valid_rows(samples: Array, valid: Mask | None) -> Array:
    """Return the valid pixels of (..., C) samples as (N, C) rows."""
    rows = samples.reshape(-1, samples.shape[-1])
    return rows if valid is None else rows.compress(valid.reshape(-1), axis=0)
