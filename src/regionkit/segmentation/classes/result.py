"""The result of clustering an image's pixels."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regionkit._core.arrays import Labels
from regionkit.cluster.kmeans.lloyd import Solution
from regionkit.cluster.kmeans.result import Clustering, as_clustering
from regionkit.image.arguments import as_raster
from regionkit.image.foreign import native
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.segmentation.classes.features import Features, PixelBlock


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PixelClustering(Clustering):
    """A `Clustering` of an image. Its labels have the image's shape, and 0 where it is missing.

    ``centers`` and ``sse`` are in the space that was clustered: the weighted (x, y[, z]) if
    position counted, and then the channels or CIELAB.
    """

    _features: Features

    @property
    def colors(self) -> NDArray[np.float64]:
        """(k, C): each centre's colour, in the image's own units."""
        return self._features.to_colours(self.centers)

    @property
    def positions(self) -> NDArray[np.float64] | None:
        """(k, 2) or (k, 3): each centre's (x, y[, z]) in pixels, if position counted."""
        weights = self._features.position_weights
        return self.centers[:, : len(weights)] / weights if weights else None

    def predict(
        self,
        points: ImageLike,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> Labels:
        """Label another image with the same channels, or (N, C) colours in the image's units."""
        features = self._features
        given = native(points, channel_axis)
        list_ndim = 1 + (features.n_channels > 1)
        is_list = not isinstance(points, Image) and len(np.shape(given)) == list_ndim
        if is_list and features.position_weights:
            raise ValueError("position counted in this clustering, so it labels only whole images")
        image = np.asanyarray(given)[None] if is_list else given
        if is_list and features.n_channels > 1:
            channel_axis = -1
        raster = as_raster(image, mask=mask, channel_axis=channel_axis)
        if raster.n_channels != features.n_channels:
            raise ValueError(
                f"points must have {features.n_channels} channels, like the image that was "
                f"clustered, not {raster.n_channels}"
            )
        labels = features.classify(PixelBlock(raster.samples, raster.valid), self.centers)
        return labels.reshape(-1 if is_list else raster.shape)


def as_pixel_clustering(solution: Solution, labels: Any, features: Features) -> PixelClustering:
    fields = vars(as_clustering(solution)) | {"labels": labels}
    return PixelClustering(**fields, _features=features)
