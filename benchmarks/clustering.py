"""Print the quality of k-means and of normalized cuts on BSDS500's val photographs, as Markdown."""

import argparse

import numpy as np
from PIL import Image
from scipy.sparse.linalg import ArpackError
from sklearn.cluster import KMeans

import regionkit as rk
from benchmarks.inputs import Inputs
from benchmarks.jobs.graph_cuts import scikit_image_cut
from benchmarks.jobs.kmeans import K
from regionkit.io.read.truth import read_truths


def error_ratio(photo):
    peer = KMeans(K, n_init=1, random_state=0).fit(photo.reshape(-1, 3).astype(np.float64))
    return rk.kmeans(photo, K).sse / peer.inertia_


def coverings(photo, truths):
    """Return ours and the peer's, which is NaN where its solver fails."""
    ours = rk.metrics.covering(rk.normalized_cut(photo), truths)
    try:
        return ours, rk.metrics.covering(scikit_image_cut(photo), truths)
    except ArpackError:
        return ours, np.nan


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.clustering", description=__doc__)
    parser.add_argument("data", help="a folder that holds BSDS500 in bsds500/")
    parser.add_argument("-n", type=int, help="only the first so many photographs")
    arguments = parser.parse_args()
    inputs = Inputs(arguments.data)
    ratios, scores, counts = [], [], []
    for path in inputs.val_paths[: arguments.n]:
        photo = np.array(Image.open(path))
        ratios.append(error_ratio(photo))
        scores.append(
            coverings(photo, read_truths(inputs.bsds / f"groundTruth/val/{path.stem}.mat"))
        )
        counts.append(rk.kmeans(photo, "auto").k)
    ours, peer = np.transpose(scores)
    solved = ~np.isnan(peer)
    rows = {
        "kmeans, 16 colours: error over scikit-learn's, least / mean / greatest": (
            f"{min(ratios):.3f} / {np.mean(ratios):.3f} / {max(ratios):.3f}"
        ),
        "Photographs on which that error is no higher": np.less_equal(ratios, 1).sum(),
        'kmeans, k="auto": least / median / greatest k': (
            f"{min(counts)} / {np.median(counts):g} / {max(counts)}"
        ),
        "normalized_cut: covering": f"{ours.mean():.3f}",
        "Photographs on which scikit-image's cut_normalized raises": np.count_nonzero(~solved),
        "Covering on the others, ours / scikit-image's": (
            f"{ours[solved].mean():.3f} / {peer[solved].mean():.3f}"
        ),
    }
    print(f"| On {len(ratios)} val photographs | Figure |\n|---|--:|")
    for name, figure in rows.items():
        print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
