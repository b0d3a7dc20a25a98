"""Connected components of a Dask array against dask-image."""

import dask.array as da
import numpy as np
from dask_image import ndmeasure

import regionkit as rk
from benchmarks.harness import Job
from benchmarks.jobs.components import bright_half, same_partition


def jobs(inputs):
    mask = bright_half(inputs.large)
    for side in (1024, 700):
        chunked = da.from_array(mask, side)
        yield Job(
            "`components` on Dask, binary",
            f"3.7 MP in {chunked.npartitions} chunks",
            lambda chunked=chunked: rk.components(chunked).compute(),
            same_partition,
            "dask-image",
            lambda chunked=chunked: ndmeasure.label(chunked, np.ones((3, 3)))[0].compute(),
        )
