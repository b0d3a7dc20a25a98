import dask.array as da
import numpy as np
import pytest

import regionkit as rk
from tests.io.rasters import UTM


@pytest.mark.parametrize("convert", [np.asarray, da.from_array])
def test_polygons_know_their_reference_system(convert):
    labels = convert(np.array([[1, 2]]))
    traced = rk.polygons(rk.Image(labels, "YX", **UTM))
    assert traced.crs == traced.on_map().crs == traced.take([1]).crs == "EPSG:32633"
    assert rk.polygons(labels).crs is None
