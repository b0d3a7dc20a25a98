"""Fit the pixel network: its loss, and the gradient of each of its steps."""

import numpy as np

from regionkit._core.jit import sum_kernel
from regionkit.network import forward as net
from regionkit.segmentation.segment.learned.maps import BLOCKS_DOWN, N_INPUTS, network_inputs
from training.optimiser import Optimiser

N_CHANNELS = 16
N_OUTPUTS = 8
"""The log-odds of a boundary, then the embedding."""
N_BLOCKS = sum(BLOCKS_DOWN) + len(BLOCKS_DOWN) - 1
RATE = 0.009
PAIR_WEIGHT = 0.15
PAIR_POINTS = 320
PAIR_REACH = 60
"""Pairs of points count less and less beyond this distance, in the network's pixels."""


def fit_network(draw_example, rng, steps):
    """Train on ``draw_example()``, which returns CIELAB planes and their truths."""

    def normal(deviation, *shape):
        return rng.normal(0, deviation, shape).astype(np.float32)

    network = net.Network(
        stem=normal(0.2, N_CHANNELS, N_INPUTS),
        filters=normal(0.3, N_BLOCKS, N_CHANNELS, 10),
        mixes=normal(0.02, N_BLOCKS, N_CHANNELS, N_CHANNELS),
        head=normal(0.01, N_OUTPUTS, N_CHANNELS),
    )
    optimiser = Optimiser(network._asdict(), steps=steps, rate=RATE, decay=0.02, whitened={"mixes"})
    losses = []
    for step in range(1, steps + 1):
        loss, gradient = loss_and_gradient(network, *draw_example(), rng)
        optimiser.step(gradient._asdict())
        losses.append(loss)
        if step % 500 == 0:
            boundary, pair = np.mean(losses[-500:], axis=0)
            print(f"step {step}: boundary loss {boundary:.4f}, pair loss {pair:.4f}", flush=True)
    return network


def loss_and_gradient(network, lab, truths, rng):
    tape = []

    def block(index, maps):
        hidden = np.empty_like(maps)
        tape.append((index, maps.copy(), _flat(hidden)))
        net.residual_block(network.filters[index], network.mixes[index], maps, hidden)

    inputs = network_inputs(lab)
    last = _product(network.stem, inputs)
    net.run_unet(last, BLOCKS_DOWN, block)
    outputs = _product(network.head, last)
    slope = np.zeros_like(outputs)
    losses = (
        _boundary_loss(outputs[0, 1:-1, 1:-1], truths, slope[0, 1:-1, 1:-1]),
        _pair_loss(outputs[1:, 1:-1, 1:-1], truths[:, ::2, ::2], slope[1:, 1:-1, 1:-1], rng),
    )
    gradient = net.Network(*map(np.zeros_like, network))
    gradient.head[:] = _flat(slope) @ _flat(last).T
    slope = _back_through_levels(network, tape, _product(network.head.T, slope), gradient)
    gradient.stem[:] = _flat(slope) @ _flat(inputs).T
    return losses, gradient


def logistic_loss(logits, targets):
    """Return each sample's cross-entropy, and its slope."""
    chance = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    loss = np.log1p(np.exp(-abs(logits))) + np.maximum(logits, 0) - targets * logits
    return loss, chance - targets


def _boundary_loss(logits, truths, slope):
    """The target is the share of annotators who drew a boundary within a pixel or two."""
    padded = np.pad(truths, ((0, 0), (2, 4), (2, 4)), mode="edge")
    height, width = logits.shape
    corners = [padded[:, y::2, x::2][:, :height, :width] for y in (0, 5) for x in (0, 5)]
    drawn = (corners[0] != corners[3]) | (corners[1] != corners[2])
    loss, slopes = logistic_loss(logits, _share(drawn))
    slope[:] = slopes / logits.size
    return loss.mean()


def _pair_loss(coordinates, truths, slope, rng):
    """The distance between two points' coordinates predicts whether their regions differ."""
    count = min(PAIR_POINTS, truths[0].size)
    y, x = np.unravel_index(rng.choice(truths[0].size, count, replace=False), truths.shape[1:])
    points, labels = coordinates[:, y, x], truths[:, y, x].copy()
    apart = _share(labels[:, :, None] != labels[:, None])
    span = _distances(np.array([y, x], np.float32) / PAIR_REACH)
    distance = _distances(points)
    weights = 1 / (1 + span**2)
    weights /= weights.sum()
    loss, slopes = logistic_loss(distance + 0.5 * span - 3, apart)
    pull = 2 * PAIR_WEIGHT * weights * slopes / distance
    slope[:, y, x] = points * pull.sum(axis=0) - points @ pull
    return (weights * loss).sum()


def _share(votes):
    return sum(np.ascontiguousarray(votes).view(np.uint8)) / np.float32(len(votes))


def _distances(points):
    squares = (points**2).sum(axis=0)
    return np.sqrt(abs(squares[:, None] + squares - 2 * points.T @ points) + 0.01)


def _back_through_levels(network, tape, slope, gradient):
    skipped = []
    for _ in BLOCKS_DOWN[1:]:
        skipped.append(_back_through_block(network, *tape.pop(), slope, gradient))
        slope = 4 * net.average_pool(skipped[-1])
    for count in reversed(BLOCKS_DOWN):
        for _ in range(count):
            slope = _back_through_block(network, *tape.pop(), slope, gradient)
        if skipped:
            slope = net.add_upsampled(slope / 4, skipped.pop())
    return slope


def _back_through_block(network, index, maps, hidden, slope, gradient):
    gradient.mixes[index] = _flat(slope) @ hidden.T
    inner = network.mixes[index].T @ _flat(slope)
    earlier = slope.copy()
    filters = network.filters[index], gradient.filters[index]
    _back_through_filters(*filters, _flat(maps), maps.shape[2], hidden, inner, _flat(earlier))
    return net.clear_border(earlier)


@sum_kernel
def _back_through_filters(filters, gradient, maps, width, hidden, inner, earlier):
    count = maps.shape[1] - 2 * width - 2
    for channel in range(len(maps)):
        slope, active = inner[channel, width + 1 :], hidden[channel, width + 1 :]
        total = np.float32(0)
        for i in range(count):
            slope[i] *= np.float32(active[i] > 0)
            total += slope[i]
        gradient[channel, 9] = total
        for row in range(3):
            source = maps[channel, row * width :]
            left = middle = right = np.float32(0)
            for i in range(count):
                left += slope[i] * source[i]
                middle += slope[i] * source[i + 1]
                right += slope[i] * source[i + 2]
            taps = gradient[channel, 3 * row :]
            taps[0], taps[1], taps[2] = left, middle, right
            left, middle, right = filters[channel, 3 * row : 3 * row + 3]
            after, target = inner[channel, (2 - row) * width :], earlier[channel, width + 1 :]
            for i in range(count):
                target[i] += right * after[i] + middle * after[i + 1] + left * after[i + 2]


def _product(weights, maps):
    return (weights @ _flat(maps)).reshape(-1, *maps.shape[1:])


def _flat(maps):
    return maps.reshape(len(maps), -1)
