"""Model-label a folder of photographs: ``python -m training.label_photographs PHOTOS OUTPUT``.

SAM 2.1 (Ravi et al. 2024) answers a grid of clicks with overlapping masks. Those cut the picture
into pieces, which merge in the order of how little the masks tell them apart. Four cuts of that
hierarchy are the labels. It needs ``pip install --group labelling``, and fetches the model from
Hugging Face. ``photographs.py`` describes the files.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage, sparse
from tqdm import tqdm

import regionkit as rk
from regionkit._core.jit import inline
from regionkit.cluster.trees.merging import merger
from regionkit.io.formats import IMAGE_SUFFIXES

TEACHER = "facebook/sam2.1-hiera-tiny"
SIDE = 512
"""Of the teacher's input, and the longest of a stored photograph."""
CLICKS_A_SIDE = 10
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# These were chosen by comparing the labels with people's, on train photographs of BSDS500.
LEAST_QUALITY, LEAST_STABILITY = 0.4, 0.7
REPEAT_OVERLAP = 0.8
SURE_SCORE, LARGEST_SURE_AREA = 0.7, 0.6
SMALL_AREA = 0.004
LEVELS = 0.015, 0.04, 0.08, 0.2
SNAP_REACH, LEAST_CORE = 3, 30


class Masks(NamedTuple):
    inside: np.ndarray
    """(N, H, W) bool"""
    scores: np.ndarray
    """From 0 to 1: the teacher's own estimate of quality, times the mask's stability."""
    votes: np.ndarray
    """How many answers gave this mask."""


class Teacher:
    def __init__(self):
        from transformers import Sam2Config, Sam2Model

        config = Sam2Config.from_pretrained(TEACHER)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [(SIDE >> n, SIDE >> n) for n in (2, 3, 4)]
        self.model = Sam2Model.from_pretrained(TEACHER, config=config).requires_grad_(False)

    def answer_clicks(self, pixels):
        """Return the logits of three masks a click, on a coarse square, and their qualities."""
        import torch

        square = np.divide(Image.fromarray(pixels).resize((SIDE, SIDE)), 255)
        standard = np.float32((square - IMAGENET_MEAN) / IMAGENET_DEVIATION)
        embeddings = self.model.get_image_embeddings(torch.tensor(standard).movedim(2, 0)[None])
        places = (np.arange(CLICKS_A_SIDE) + 0.5) / CLICKS_A_SIDE * SIDE
        logits, qualities = [], []
        for y in places:
            clicks = torch.tensor([[[(x, y)] for x in places]], dtype=torch.float32)
            answer = self.model(image_embeddings=embeddings, input_points=clicks)
            logits.extend(answer.pred_masks.flatten(0, 2).numpy())
            qualities.extend(answer.iou_scores.flatten().tolist())
        return np.array(logits), np.array(qualities)


def distinct_masks(logits, qualities, shape):
    """Keep the best of each set of masks that nearly coincide, enlarged to a shape."""
    tight, loose = (np.count_nonzero(logits > level, axis=(1, 2)) for level in (1, -1))
    stabilities = tight / np.maximum(loose, 1)
    scores = qualities * stabilities
    waiting = np.argsort(-scores)
    waiting = waiting[((qualities > LEAST_QUALITY) & (stabilities > LEAST_STABILITY))[waiting]]
    coarse, kept, votes = logits > 0, [], []
    while len(waiting):
        best, others = coarse[waiting[0]], coarse[waiting]
        shared, united = ((it(best, others)).sum(axis=(1, 2)) for it in (np.minimum, np.maximum))
        is_repeat = shared >= REPEAT_OVERLAP * united
        kept.append(waiting[0])
        votes.append(is_repeat.sum())
        waiting = waiting[~is_repeat]
    enlarged = [Image.fromarray(logits[at]).resize(shape[::-1], Image.BILINEAR) for at in kept]
    return Masks(np.reshape(enlarged, (-1, *shape)) > 0, scores[kept], np.array(votes))


def hierarchy_of(masks):
    """Overlay all masks, and merge the resulting cells. A boundary is as strong as its masks."""
    pieces = np.ones(masks.inside.shape[1:], np.int32)
    for inside in masks.inside:
        pieces = rk.components(2 * pieces + inside, connectivity=4)
    owners = sparse.csr_array((np.ones(pieces.size), (pieces.ravel() - 1, range(pieces.size))))
    columns = np.column_stack([np.ones(pieces.size), *(it.ravel() for it in masks.inside)])
    edges = rk.adjacency(pieces).edge_rows
    merges = _merge(owners @ columns / pieces.size, edges, np.ones((len(edges), 1)), _trust(masks))
    return rk.Hierarchy(pieces, *merges)


def _trust(masks):
    """A mask counts if it is good, if the clicks inside it agree on it, and if it is not tiny."""
    areas = masks.inside.mean(axis=(1, 2))
    agreement = np.minimum(masks.votes / (1 + areas * CLICKS_A_SIDE**2), 1.5)
    return masks.scores**3 * np.sqrt(agreement) * np.minimum(10 * areas, 1) ** 0.3


@inline
def _disagreement(regions, boundaries, a, b, edge, trust):
    """A row holds a region's share of the picture, and then that of its part in each mask."""
    first, second, cost = regions[a], regions[b], 0.0
    for mask in range(1, len(first)):
        difference = first[mask] / first[0] - second[mask] / second[0]
        cost += trust[mask - 1] * difference * difference
    return cost / (1 + SMALL_AREA / min(first[0], second[0]))


_merge = merger(_disagreement)


def snap_to_edges(labels, pixels):
    """Grow the regions again from their cores, since the teacher's masks are coarse."""
    is_rim = ndimage.morphological_gradient(labels, 2 * SNAP_REACH + 1, mode="constant") > 0
    cores = rk.remove_small(rk.components(labels, mask=~is_rim), LEAST_CORE)
    return rk.components(rk.watershed(pixels, cores)) if cores.any() else np.ones_like(labels)


def label_planes(pixels, masks):
    """Return the partitions and the unsure pixels, stacked from top to bottom."""
    tree = hierarchy_of(masks)
    is_sure = (masks.scores > SURE_SCORE) & (masks.inside.mean(axis=(1, 2)) < LARGEST_SURE_AREA)
    partitions = [snap_to_edges(tree.cut(level=level), pixels) for level in LEVELS]
    planes = np.vstack([*partitions, ~masks.inside[is_sure].any(axis=0)])
    return planes.astype(np.min_scalar_type(planes.max()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photographs, which stay as they are")
    parser.add_argument("output", type=Path, help="a new folder, to train on with --also")
    options = parser.parse_args()
    paths = sorted(it for it in options.photos.iterdir() if it.suffix.lower() in IMAGE_SUFFIXES)
    options.output.mkdir(parents=True)
    teacher = Teacher()
    for path in tqdm(paths):
        try:
            photograph = Image.fromarray(rk.read(path).to_rgb())
        except (OSError, TypeError, ValueError) as error:  # a volume gives the TypeError
            tqdm.write(f"skipped {path}: {error}")
            continue
        photograph.thumbnail((SIDE, SIDE))
        pixels = np.array(photograph)
        masks = distinct_masks(*teacher.answer_clicks(pixels), pixels.shape[:2])
        photograph.save(options.output / f"{path.name}.jpg", quality=92)
        Image.fromarray(label_planes(pixels, masks)).save(options.output / f"{path.name}.png")


if __name__ == "__main__":
    main()
