"""Superpixels against fast-slic, and the Ward tree from single pixels against Higra."""

from functools import partial

import higra
import numpy as np
from fast_slic.avx2 import SlicAvx2

import regionkit as rk
from benchmarks.harness import Job

PIXELS_PER_REGION = 386


def fast_slic(photo, n):
    slic = SlicAvx2(
        num_components=n, compactness=20, min_size_factor=0.1, num_threads=rk.get_threads()
    )
    return slic.iterate(photo)


def compare_fit(photo, n, quick, ours, theirs):
    assert ours.max() == rk.components(ours, connectivity=4).max() == n
    kept = [rk.metrics.explained_variation(it, photo) for it in (ours, theirs + np.int32(1))]
    assert kept[0] > kept[1] - (0.03 if quick else 0)
    return f"exactly {n:,} regions; explained variation {kept[0]:.3f} against {kept[1]:.3f}"


def higra_ward_tree(photo):
    graph = higra.get_4_adjacency_graph(photo.shape[:2])
    return higra.binary_partition_tree_ward_linkage(graph, photo.reshape(-1, 3).astype(float))


def compare_trees(photo, ours, theirs):
    """Ties are broken differently, so compare how well the two trees' cuts fit."""
    cut = higra.labelisation_horizontal_cut_from_num_regions(*theirs, 400)
    cut = np.reshape(cut, photo.shape[:2])
    count = len(np.unique(cut))
    kept = [rk.metrics.explained_variation(it, photo) for it in (ours.cut(count), cut)]
    assert abs(kept[0] - kept[1]) < 0.01
    return f"explained variation at {count} regions {kept[0]:.4f} against {kept[1]:.4f}"


def jobs(inputs):
    for size, photo in inputs.sizes.items():
        n = round(photo[..., 0].size / PIXELS_PER_REGION)
        for name, quick in (("superpixels", False), ("superpixels, `quick`", True)):
            yield Job(
                f"{name}, {n:,} regions",
                size,
                partial(rk.superpixels, photo, n, quick=quick),
                partial(compare_fit, photo, n, quick),
                peer_name="fast-slic `SlicAvx2`",
                peer=partial(fast_slic, photo, n),
            )
    photo = inputs.small
    yield Job(
        "Ward tree from single pixels",
        "0.15 MP",
        partial(rk.hierarchy, photo, linkage="ward", leaves="pixels"),
        partial(compare_trees, photo),
        peer_name="Higra",
        peer=partial(higra_ward_tree, photo),
    )
