"""Fit the merge cost on the decisions that it meets while merging, round after round."""

import functools
from typing import NamedTuple

import numpy as np

from regionkit._core.jit import inline
from regionkit._core.threads import parallel_map
from regionkit.cluster.trees.merging import merger
from regionkit.network.optimiser import Optimiser
from regionkit.network.training import logistic_loss
from regionkit.segmentation.segment.learned.columns import AREA, N_COLUMNS
from regionkit.segmentation.segment.learned.features import FEATURE_NAMES, N_FEATURES
from regionkit.segmentation.segment.learned.scorer import (
    ALLOWANCE,
    N_HIDDEN,
    Scorer,
    join_pair,
    log_odds,
    start_scoring,
)

BATCH = 512
STEPS = 4000
DECAY = 0.3
DRAWING_WEIGHT = 0.05
UNSURE_WEIGHT = 0.02
"""What a merge counts for if no confident mask touches either side."""
MOST_RECORDS = 2000
RECORD_RATE = 0.3


class Case(NamedTuple):
    """A picture's tables, and each leaf's pixels in each region of each partition."""

    tables: tuple[np.ndarray, np.ndarray, np.ndarray]
    """The leaves' rows, the edges and their rows."""
    overlaps: np.ndarray
    """Its last two columns count each leaf's sure and unsure pixels."""
    first_regions: np.ndarray
    """Each partition's first column in ``overlaps``."""
    is_drawn: bool
    large_area: float
    """A decision matters in proportion to the smaller region's area, and less so beyond this."""


class Decisions(NamedTuple):
    features: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


class _Log(NamedTuple):
    features: np.ndarray
    log_odds: np.ndarray
    rows: np.ndarray
    """(MOST_RECORDS, 2, columns): the two regions."""
    due: np.ndarray
    """One number, which grows with each decision. A record is made whenever it passes a whole."""
    large_area: float


def make_case(leaves, tables, picture, is_drawn, large_area):
    def count_pixels(labels, width):
        cells = (leaves.ravel() - 1) * width + labels.ravel()
        counts = np.bincount(cells, minlength=len(tables[0]) * width)
        return counts.reshape(-1, width).astype(np.float32)

    counts = (count_pixels(truth, int(truth.max()) + 1) for truth in picture.truths)
    overlaps = [table[:, table.any(axis=0)] for table in counts]
    first_regions = np.cumsum([0] + [table.shape[1] for table in overlaps[:-1]])
    overlaps.append(count_pixels(picture.unsure, 2))
    return Case(tables, np.hstack(overlaps), first_regions, is_drawn, large_area)


def fit_scorer(rounds, rng):
    """Each round is some cases. They are merged by the latest scorer, which then learns again."""
    scorer, met = _first_scorer(), []
    for number, cases in enumerate(rounds):
        if number == 1:  # the first scorer's merges are not typical
            met.clear()
        met += parallel_map(functools.partial(record_decisions, scorer), cases)
        scorer = fit_decisions(Decisions(*map(np.concatenate, zip(*met, strict=True))), rng)
    return scorer


def record_decisions(scorer, case):
    regions, edges, boundaries = case.tables
    rows = np.hstack([regions, case.overlaps])  # the engine adds up the overlaps too
    log = _Log(
        np.empty((MOST_RECORDS, N_FEATURES), np.float32),
        np.empty(MOST_RECORDS, np.float32),
        np.empty((MOST_RECORDS, 2, rows.shape[1]), np.float32),
        np.zeros(1),
        float(case.large_area),
    )
    scoring = start_scoring(scorer, n_unseen=(width := regions.shape[1]) - N_COLUMNS)
    _merge_and_record(rows, edges, boundaries.copy(), (scoring, log))
    features, scores, pairs = (column[: int(log.due[0])] for column in log[:3])
    # For each partition, the target is one less the cosine between the two regions' overlaps.
    first, second = pairs[:, 0, width:-2], pairs[:, 1, width:-2]
    shared, *squares = (
        np.add.reduceat(a * b, case.first_regions, axis=1)
        for a, b in ((first, second), (first, first), (second, second))
    )
    targets = 1 - (shared / np.sqrt(squares[0] * squares[1])).mean(axis=1)
    is_open = 0.7 - 0.5 * np.tanh(scores - 1.5)  # plain refusals teach little
    sizes = np.maximum(pairs[:, :, AREA].min(axis=1), 1) / case.large_area
    if case.is_drawn:  # here the small parts matter too, such as the hole in a letter
        weights = DRAWING_WEIGHT * np.minimum(sizes, 1) ** -0.75
    else:
        weights = np.sqrt(np.maximum(sizes, 1))
    is_unsure = (pairs[:, :, -1] / pairs[:, :, -2:].sum(axis=2)).min(axis=1)
    return Decisions(features.copy(), targets, is_open * weights * (1 + UNSURE_WEIGHT - is_unsure))


def fit_decisions(decisions, rng):
    features, targets, weights = decisions
    mean, deviation = features.mean(axis=0, dtype=np.float64), features.std(axis=0)
    standard = ((features - mean) / deviation).astype(np.float32)
    scorer = Scorer(
        rng.normal(0, 0.1, (N_FEATURES, N_HIDDEN)).astype(np.float32),
        np.zeros(N_HIDDEN, np.float32),
        rng.normal(0, 0.1, N_HIDDEN + 1).astype(np.float32),
    )
    optimiser = Optimiser(scorer._asdict(), steps=STEPS, rate=0.01, decay=DECAY)
    chances = weights / weights.sum(dtype=np.float64)
    for batch in rng.choice(len(targets), (STEPS, BATCH), p=chances):
        inputs = standard.take(batch, axis=0)
        active = np.maximum(inputs @ scorer.hidden + scorer.biases, 0)
        _, slope = logistic_loss(active @ scorer.output[:-1] + scorer.output[-1], targets[batch])
        inner = slope[:, None] * scorer.output[:-1] * (active > 0)
        output = np.append(slope @ active, slope.sum())
        optimiser.step({"hidden": inputs.T @ inner, "biases": inner.sum(axis=0), "output": output})
    hidden = scorer.hidden / deviation[:, None]
    return Scorer(hidden, (scorer.biases - mean @ hidden).astype(np.float32), scorer.output)


def _first_scorer():
    """Merge small regions with weak boundaries first."""
    offset = 30  # keeps the one unit active
    hidden, biases, output = (
        np.zeros(shape, np.float32) for shape in ((N_FEATURES, N_HIDDEN), N_HIDDEN, N_HIDDEN + 1)
    )
    hidden[FEATURE_NAMES.index("small_area"), 0] = 0.3
    hidden[FEATURE_NAMES.index("boundary_probability"), 0] = 1
    biases[0], output[0], output[-1] = offset, 1, -offset
    return Scorer(hidden, biases, output)


@inline
def _recorded_log_odds(regions, boundaries, a, b, edge, context):
    scoring, log = context
    score = log_odds(regions, boundaries, a, b, edge, scoring)
    record = int(log.due[0])
    smaller = min(regions[a, AREA], regions[b, AREA])
    log.due[0] += RECORD_RATE * min(smaller / log.large_area, 1) ** 0.9
    if record < min(int(log.due[0]), MOST_RECORDS):
        log.log_odds[record] = score
        for i in range(N_FEATURES):
            log.features[record, i] = scoring.features[i]
        for i in range(regions.shape[1]):
            log.rows[record, 0, i], log.rows[record, 1, i] = regions[a, i], regions[b, i]
    return score


_merge_and_record = merger(_recorded_log_odds, join=join_pair, allowance=ALLOWANCE)
