"""The gate at which objects of xarray, Pillow and PyTorch become an ``Image`` or an array.

None of these libraries is imported to test a type: a caller who holds such an object has done so.
"""

import sys
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.routing import is_dask
from regionkit.image.image import ChannelAxis


def native(value: Any, channel_axis: ChannelAxis = "auto") -> Any:
    """Return an image argument as its file would be read. Types of our own pass through."""
    return _converted(value, channel_axis, calibrate=True)


def native_labels(value: Any) -> Any:
    """Do as `native` for labels or a mask.

    These are never calibrated: xarray hands them the scale of the image that they were made from.
    Pillow's 1-bit images stay Boolean.
    """
    return _converted(value, "auto", calibrate=False)


def as_array(values: Any) -> Array:
    """Return a NumPy array, or the same Dask array."""
    if _is(values, "xarray", "DataArray"):
        values = values.data
    array: Array = values if is_dask(values) else np.asarray(without_tensor(values))
    return array


def without_tensor(value: Any) -> Any:
    """Return a tensor's values, whatever its device, gradient or precision. All else passes."""
    if not _is(value, "torch", "Tensor"):
        return value
    tensor = value.detach().to_dense()
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy lacks bfloat16
        tensor = tensor.float()
    return tensor.numpy(force=True)


def _converted(value: Any, channel_axis: ChannelAxis, calibrate: bool) -> Any:
    if _is(value, "PIL.Image", "Image"):
        from regionkit.image.pillow import from_pillow

        return from_pillow(value, are_labels=not calibrate)
    if _is(value, "xarray", "DataArray"):
        from regionkit.image.xarrays import from_data_array

        return from_data_array(value, channel_axis, calibrate)
    if _is(value, "xarray", "Dataset"):
        from regionkit.image.xarrays import from_dataset

        return from_dataset(value, calibrate)
    return without_tensor(value)


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
