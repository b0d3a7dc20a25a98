"""Make the paper of a scan even, as if it had been evenly lit.

Paper is pale, or else dark under paler ink, as a blackboard or a blueprint is.
"""

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.threads import parallel_map, spans
from regionkit.regions.background.surface import Cells, Surface, cells_of
from regionkit.shapes.trace.colours import Canvas, packed

# Levels are of 255. All were chosen by trial.
_PALE = 0.62  # of the brightest paper, down to which a pixel may be paper in the shade
_LEAST_PAPER = 0.5  # of the picture
_DIMMEST, _MOST_TINT = 160, 0.3
_DIMMEST_INKED = 80  # as on a photograph of a page
_INK, _LEAST_INK = 0.65, 0.015  # of the paper's brightness, and of the picture
_LEAST_RANGE, _RANGE_PER_GRAIN = 3.0, 2.5
_WIDEST_STEP = 0.3  # of the range, between twentieths of the paper; more means flat colours
_REACH = 1.0  # cells
_MOST_GRAIN = 9.0
_DEEPEST_SHADE = 0.25  # of a board's best-lit part
_ROUNDS = 6  # each reaches further into the shade


def with_even_paper(canvas: Canvas) -> Canvas:
    """Divide a picture by its paper's shading. One without shaded paper comes back as it is."""
    height, width = canvas.pixels.shape[:2]
    cells = cells_of((1, height, width))
    _, rows, columns = cells.lattice
    samples = packed(canvas.pixels)[rows].take(columns, axis=1)[None, ..., None].view(np.uint8)
    grey = (samples[..., 0].astype(np.float32) + samples[..., 1] + samples[..., 2]) / 3
    is_paper = grey > _PALE * np.sort(grey, axis=None)[int(0.95 * grey.size)]
    is_mostly_pale = is_paper.mean() >= _LEAST_PAPER
    is_opaque = samples[..., 3] == 255  # a masked scan is not all opaque, but it has grain
    if not (canvas.grain or (is_opaque.all() and is_mostly_pale)):
        return canvas
    if not is_mostly_pale:
        is_paper = ~is_paper
    levels = np.sort(grey[is_paper])[np.arange(3, 20) * np.count_nonzero(is_paper) // 20]
    spread = levels[-1] - levels[0]
    if (
        spread < _LEAST_RANGE + _RANGE_PER_GRAIN * canvas.grain
        or np.diff(levels).max() > _WIDEST_STEP * spread
    ):
        return canvas
    for _ in range(_ROUNDS):
        residuals = grey - _fit(cells, grey, is_paper).at(cells.lattice)
        deviation = 1.5 * np.median(np.abs(residuals[is_paper])) + 0.5
        is_paper = (residuals > -2.5 * deviation) & (residuals < 4 * deviation)
    colour = np.median(samples[is_paper][:, :3], axis=0)
    is_smooth = deviation < _LEAST_RANGE + min(1.5 * canvas.grain, _MOST_GRAIN)
    paper = grey - residuals
    has_ink = np.mean(is_opaque & (grey < _INK * paper)) > _LEAST_INK
    is_pale = (
        is_mostly_pale
        and colour.max() >= (_DIMMEST_INKED if has_ink else _DIMMEST)
        and np.ptp(colour) <= _MOST_TINT * colour.max()
    )
    # Without grain the picture was drawn, and a dark gradient is part of its design.
    is_board = canvas.grain and np.mean(is_opaque & (_INK * grey > paper)) > _LEAST_INK
    # So is a fade to black. Lifting that would bleach the ink, and turn the grain into specks.
    is_lit = paper.min() > _DEEPEST_SHADE * paper.max()
    if not (is_smooth and (is_pale or (is_board and is_lit))):
        return canvas
    shades = [_fit(cells, samples[..., band].astype(np.float32), is_paper) for band in range(3)]
    brightest = [float(np.quantile(shade.knots, 0.9)) for shade in shades]
    pixels, columns = canvas.pixels.copy(), np.arange(width)

    def even(rows: slice) -> None:
        places = np.zeros(1, np.intp), np.arange(rows.start, rows.stop), columns
        for band, shade in enumerate(shades):
            gain = brightest[band] / shade.at(places)[0].clip(1)
            pixels[rows, :, band] = (pixels[rows, :, band] * gain + 0.5).clip(max=255)

    parallel_map(even, spans(height, width))
    # Lifting the shade has raised the grain there too.
    lifted = np.abs(residuals[is_paper] / paper[is_paper]) * np.mean(brightest)
    grain = max(canvas.grain, deviation, float(np.quantile(lifted, 0.95)) / 2)
    return Canvas(frozen(pixels), max(canvas.noise, grain), grain)


def _fit(cells: Cells, values: Array, is_paper: Array) -> Surface:
    trend = cells.add_trend(cells.flat(0), values, is_paper)
    return cells.add_local_means(trend, values - trend.at(cells.lattice), is_paper, _REACH)
