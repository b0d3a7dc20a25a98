"""Normalized cuts against scikit-learn's on pixels, and scikit-image's on photographs."""

import functools

import numpy as np
from scipy import sparse
from skimage import graph, segmentation
from sklearn.cluster import spectral_clustering

import regionkit as rk
from benchmarks.harness import Job
from regionkit.segmentation.cuts.superpixel_graph import USUAL_COUNT

K = 8


def jobs(inputs):
    matrix = grid_graph(inputs.small)
    yield Job(
        "cluster.normalized_cut, k = 8",
        "154,401 pixels",
        functools.partial(rk.cluster.normalized_cut, matrix, k=K),
        functools.partial(_check_cuts, matrix),
        "scikit-learn (ARPACK)",
        functools.partial(
            spectral_clustering,
            matrix,
            n_clusters=K,
            eigen_solver="arpack",
            eigen_tol=1e-7,
            assign_labels="cluster_qr",
            random_state=0,
        ),
    )
    yield Job(
        "normalized_cut",
        "0.15 MP",
        functools.partial(rk.normalized_cut, inputs.small),
        functools.partial(_check_regions, inputs.small),
        "scikit-image",
        functools.partial(scikit_image_cut, inputs.small),
    )


def grid_graph(photo):
    """Link each pixel to its four neighbours. A floor keeps the peer's solver well conditioned."""
    matrix = sparse.csr_matrix(rk.affinity(photo))
    matrix.setdiag(0)
    matrix.eliminate_zeros()
    matrix.data += 1e-3
    return matrix


def scikit_image_cut(photo):
    """The pipeline and settings of scikit-image's own example, on as many superpixels as ours."""
    superpixels = segmentation.slic(photo, compactness=30, n_segments=USUAL_COUNT, start_label=1)
    regions = graph.rag_mean_color(photo, superpixels, mode="similarity")
    return graph.cut_normalized(superpixels, regions, rng=0)


def _check_cuts(matrix, ours, peer):
    our_value, peer_value = (rk.cluster.ncut_value(matrix, labels) for labels in (ours, peer))
    assert ours.max() == K
    assert our_value <= peer_value
    return f"Ncut {our_value:.3g} against {peer_value:.3g}"


def _check_regions(photo, ours, peer):
    assert rk.components(ours, connectivity=4).max() == ours.max() > 1
    kept = [rk.metrics.explained_variation(it, photo) for it in (ours, peer + 1)]
    counts = f"{ours.max()} regions against {len(np.unique(peer))}"
    return f"{counts}; explained variation {kept[0]:.2f} against {kept[1]:.2f}"
