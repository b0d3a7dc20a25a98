"""The backward pass: the steps of the forward one, transposed and in reverse order."""

from regionkit._core.arrays import Array
from regionkit.network.forward import Tape, block_of
from regionkit.network.layers import add_enlarged, block_backward, mix_backward, sum_pool
from regionkit.network.weights import Network


def backward(network: Network, tape: Tape, slope: Array) -> Network:
    """Return a loss's gradient, given its slope at the output maps. The tape is used up."""
    depths, gradient = network.architecture.depths, Network.zeros(network.architecture)

    def project(name: str, slope: Array) -> Array:
        if name not in network.layers:
            return slope
        return mix_backward(network.layers[name], tape.pop(), slope, gradient.layers[name])

    def block(level: int, index: int, slope: Array) -> Array:
        hidden, maps = tape.pop(), tape.pop()
        weights, own = block_of(network, level, index), block_of(gradient, level, index)
        return block_backward(weights, maps, hidden, slope, own)

    skipped = []
    slope = project("head", slope)
    for level, depth in enumerate(depths[:-1]):
        skipped.append(block(level, depth, slope))
        slope = project(f"narrow {level + 1}", sum_pool(skipped[-1], 1))
    for level, depth in reversed(list(enumerate(depths))):
        for index in reversed(range(depth)):
            slope = block(level, index, slope)
        if level:
            slope = add_enlarged(project(f"widen {level}", slope), 1 / 4, skipped.pop())
    project("stem", slope)
    return gradient
