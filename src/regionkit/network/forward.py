"""The forward pass: down through ever coarser levels, and back up."""

from typing import TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit.network.layers import Block, add_enlarged, mix, residual_block, sum_pool
from regionkit.network.weights import Network

Tape: TypeAlias = list[Array]
"""The maps that the backward pass needs, in the order in which they arose."""


def forward(network: Network, inputs: Array, tape: Tape | None = None) -> Array:
    """Return the output maps for input maps of the same size. Fill the tape, if one is given."""
    depths = network.architecture.depths
    # Fresh memory costs more than the sums do, so without a tape two maps a level take turns.
    spares: dict[int, Array] = {}

    def project(name: str, maps: Array) -> Array:
        if name not in network.layers:  # between levels of one width
            return maps
        if tape is not None:
            tape.append(maps)
        return mix(network.layers[name], maps)

    def block(level: int, index: int, maps: Array) -> Array:
        weights = block_of(network, level, index)
        if tape is None:
            result = spares[level] if level in spares else np.empty_like(maps)
            spares[level] = maps
            return residual_block(weights, maps, result)
        tape.extend([maps, hidden := np.zeros_like(maps)])
        return residual_block(weights, maps, np.empty_like(maps), hidden)

    skipped: list[Array] = []
    maps = project("stem", inputs)
    for level, depth in enumerate(depths):
        if level:
            skipped.append(maps)
            maps = project(f"widen {level}", sum_pool(maps, 1 / 4))
        for index in range(depth):
            maps = block(level, index, maps)
    for level in reversed(range(len(skipped))):
        joined = add_enlarged(project(f"narrow {level + 1}", maps), 1, skipped[level])
        maps = block(level, depths[level], joined)
    return project("head", maps)


def block_of(network: Network, level: int, index: int) -> Block:
    layers = network.layers
    return Block(layers[f"filters {level}"][index], layers[f"mixes {level}"][index])
