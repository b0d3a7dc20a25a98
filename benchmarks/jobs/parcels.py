"""Statistics of 100,000 parcels.

We read the Shapefile in the time. The peers' functions get the features and the band in memory.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import rasterio
import shapely
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from pyogrio import raw
from rasterstats import zonal_stats
from scipy import ndimage

import regionkit as rk
from benchmarks.harness import Job
from benchmarks.jobs.commands import REGIONKIT

SIDE, N_PARCELS, METRES, CRS = 4000, 100_000, 10, "EPSG:32633"
TRANSFORM = rasterio.Affine(METRES, 0, 5e5, 0, -METRES, 4e6)
BOUNDS = (5e5, 4e6 - SIDE * METRES, 5e5 + SIDE * METRES, 4e6)
GROUPS = ["area", "intensity"]
EXACTEXTRACT_SCRIPT = """
import json, rasterio, shapely
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from pyogrio import raw
_, _, blobs, (owners,) = raw.read("parcels.shp")
texts = shapely.to_geojson(shapely.from_wkb(blobs))
features = [{"type": "Feature", "geometry": json.loads(it), "properties": {}} for it in texts]
with rasterio.open("scene.tif") as file:
    band = NumPyRasterSource(file.read(1), *file.bounds)
wanted = ["count", "mean", "stdev", "min", "max"]
rows = exact_extract(band, features, wanted)
with open("peer.csv", "w") as file:
    for owner, row in zip(owners, rows):
        print(owner, *map(row["properties"].get, wanted), sep=",", file=file)
"""


def write_inputs(folder):
    """Write a scene of one band, parcels that tile it, and discs that overlap. Return all three."""
    random = np.random.default_rng(0)
    band = ndimage.zoom(random.uniform(500, 3000, (SIDE // 40,) * 2), 40, order=1)
    band = (band + random.normal(0, 50, band.shape)).astype(np.uint16)
    rk.write(folder / "scene.tif", rk.Image(band, "YX", transform=TRANSFORM, crs=CRS))
    centres = shapely.points(random.uniform(BOUNDS[:2], BOUNDS[2:], (N_PARCELS, 2)))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres)))
    layers = {
        "parcels": shapely.clip_by_rect(cells, *BOUNDS),
        "discs": shapely.clip_by_rect(shapely.buffer(centres, 7 * METRES, quad_segs=4), *BOUNDS),
    }
    owners = np.array([f"owner {at % 997}" for at in range(N_PARCELS)], object)
    for name, shapes in layers.items():
        blobs, path = shapely.to_wkb(shapes), folder / f"{name}.shp"
        raw.write(path, blobs, [owners], ["owner"], geometry_type="Polygon", crs=CRS)
    return band, layers


def jobs(inputs):
    with tempfile.TemporaryDirectory() as name:
        yield from jobs_in(Path(name))


def jobs_in(folder):
    band, layers = write_inputs(folder)
    scene, size = rk.read(folder / "scene.tif"), f"on {SIDE**2 / 1e6:g} MP"

    def same_statistics(ours, peer):
        for own, other in (("n_pixels", "count"), ("mean_0", "mean"), ("max_0", "max")):
            pairs = [(a, it[other]) for a, it in zip(ours[own], peer, strict=True) if it["count"]]
            np.testing.assert_allclose(*zip(*pairs, strict=True), rtol=1e-6)
        return "same counts, means and maxima"

    def close_means(ours, peer):
        error = np.median(np.abs(np.divide(ours, peer) - 1))
        assert error < 0.005
        return f"it weighs the rim's pixels; means differ by {error:.2%} (median)"

    for layer, shapes in layers.items():
        features = [
            {"type": "Feature", "geometry": it.__geo_interface__, "properties": {}} for it in shapes
        ]

        def ours(layer=layer):
            return rk.measure_features(folder / f"{layer}.shp", scene, properties=GROUPS)

        def exactextract(features=features):
            source = NumPyRasterSource(band, *BOUNDS)
            rows = exact_extract(source, features, ["count", "mean", "stdev", "min", "max"])
            return [row["properties"]["mean"] for row in rows]

        def rasterstats(features=features):
            wanted = "count mean std min max"
            return zonal_stats(features, band, affine=TRANSFORM, nodata=0, stats=wanted)

        described = f"100,000 {'overlapping ' * (layer == 'discs')}{layer} {size}"
        yield Job(
            "`measure_features`",
            described,
            ours,
            lambda table, means: close_means(table["mean_0"], means),
            "exactextract",
            exactextract,
        )
        if layer == "parcels":
            yield Job(
                "`measure_features`", described, ours, same_statistics, "rasterstats", rasterstats
            )

    def process(*command):
        return lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def close_tables(*_):
        ours = np.genfromtxt(folder / "ours.csv", delimiter=",", names=True)["mean_0"]
        return close_means(ours, np.genfromtxt(folder / "peer.csv", delimiter=",")[:, 2])

    yield Job(
        "`regionkit export parcels.shp`, all usual columns",
        f"100,000 parcels {size}",
        process(REGIONKIT, "export", "parcels.shp", "--image", "scene.tif", "-o", "ours.csv"),
        close_tables,
        "an exactextract script",
        process(sys.executable, "-c", EXACTEXTRACT_SCRIPT),
        in_process=False,
    )
