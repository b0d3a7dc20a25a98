"""The seeded forest against Higra's seeded watershed, and flooding against scikit-image's."""

import functools

import higra as hg
import numpy as np
from skimage import color, filters, segmentation

import regionkit as rk
from benchmarks.harness import Job

SEED_SPACING = 20


def jobs(inputs):
    for name, photo in inputs.sizes.items():
        markers = grid_markers(photo.shape[:2])
        n = int(markers.max())
        features = color.rgb2lab(photo).astype(np.float32)  # not timed, in the peer's favour
        peer = functools.partial(higra_watershed, features, markers)
        yield Job(
            "`minstpixel`",
            f"{name}, {n:,} regions",
            ours=functools.partial(rk.minstpixel, photo, n),
            peer_name="Higra",
            peer=peer,
            check=functools.partial(like_fit, photo),
        )
        if photo is inputs.small:
            ours = functools.partial(rk.watershed, photo, markers)
            yield Job("`watershed`, colour", name, ours, same_regions, "Higra", peer)
        relief = filters.sobel(filters.gaussian(features[..., 0]))
        yield Job(
            "`watershed`, relief",
            name,
            ours=functools.partial(rk.watershed, relief, markers, weights="relief"),
            peer_name="scikit-image",
            peer=functools.partial(segmentation.watershed, relief, markers),
            check=same_regions,
        )


def grid_markers(shape):
    markers = np.zeros(shape, np.int32)
    seeds = markers[SEED_SPACING // 2 :: SEED_SPACING, SEED_SPACING // 2 :: SEED_SPACING]
    seeds[...] = np.arange(1, seeds.size + 1).reshape(seeds.shape)
    return markers


def higra_watershed(features, markers):
    graph = hg.get_4_adjacency_graph(markers.shape)
    weights = hg.weight_graph(graph, features, hg.WeightFunction.L2)
    return hg.labelisation_seeded_watershed(graph, weights, markers)


def like_fit(photo, ours, theirs):
    """Our seeds move off edges, so the regions differ. Compare how well they fit."""
    assert ours.max() == len(np.unique(theirs))
    kept = [rk.metrics.explained_variation(it, photo) for it in (ours, theirs)]
    return f"explained variation {kept[0]:.3f} against {kept[1]:.3f}"


def same_regions(ours, theirs):
    share = np.mean(ours == theirs)
    assert share > 0.8  # they break ties differently
    return f"{share:.1%} of pixels equal"
