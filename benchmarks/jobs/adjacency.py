"""The region graph against Higra's."""

import higra as hg
import numpy as np

import regionkit as rk
from benchmarks.harness import Job


def jobs(inputs):
    for name, photo in inputs.sizes.items():
        labels = rk.minstpixel(photo, photo[..., 0].size // 400)
        grid = hg.get_4_adjacency_graph(labels.shape)  # not timed, in the peer's favour
        yield Job(
            "`adjacency`",
            f"{name}, {labels.max():,} regions",
            ours=lambda labels=labels: rk.adjacency(labels),
            peer_name="Higra",
            peer=lambda labels=labels, grid=grid: hg.make_region_adjacency_graph_from_labelisation(
                grid, labels
            ),
            check=same_edges,
        )


def same_edges(ours, theirs):
    # Higra numbers its nodes in raster order too, from 0.
    edges = np.sort(np.column_stack(theirs.edge_list()), axis=1)
    assert np.array_equal(np.unique(edges, axis=0), ours.edge_rows)
    return "same edges"
