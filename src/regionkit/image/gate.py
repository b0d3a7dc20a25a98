"""The gate of a function that takes several images, such as labels and their picture."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from regionkit.image.foreign import native, native_labels
from regionkit.image.image import Image
from regionkit.image.same_place import check_same_place

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_LABEL_ARGUMENTS = ("labels", "classes", "markers", "leaves", "truth", "mask")


def takes_images(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Convert other libraries' objects, and check that all georeferenced ones share a grid."""
    positions = function.__code__.co_varnames[: function.__code__.co_argcount]

    @functools.wraps(function)
    def gate(*args: Any, **options: Any) -> Result:
        if len(args) > len(positions) or options.keys() & positions[: len(args)]:
            return function(*args, **options)  # which raises Python's own message
        given = dict(zip(positions, args, strict=False)) | options
        if "image" in given:
            given["image"] = native(given["image"], given.get("channel_axis", "auto"))
        reference = given.get("image")
        for name in filter(given.__contains__, _LABEL_ARGUMENTS):
            given[name] = native_labels(given[name])
            check_same_place(name, given[name], reference)
            if not (isinstance(reference, Image) and reference.transform):
                reference = given[name]
        return function(**given)  # type: ignore[call-arg]

    return gate
