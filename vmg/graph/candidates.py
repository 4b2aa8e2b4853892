"""Pairs of frames in which the person stands, and moves, alike."""

import numpy as np

from ..compiled import kernel
from ..library.library import Library
from ..progress import Progress
from ..tracking import skeleton

_WEIGHTS = {
    (skeleton.NOSE,): 2.0,
    skeleton.EARS: 1.0,
    skeleton.SHOULDERS: 1.0,
    skeleton.ELBOWS: 0.7,
    skeleton.WRISTS: 1.0,
    skeleton.INDEXES: 0.7,
    skeleton.HIPS: 0.7,
    skeleton.KNEES: 0.5,
    skeleton.ANKLES: 0.7,
}
_WINDOW = 0.16  # seconds to each side
_SPACING = 0.12  # seconds between the frames that look for partners
_APART = 0.8  # seconds; nearer frames of one shot are no partners
_PARTNERS = 6
_CELLS = 1 << 22  # distances held at once
_REGION = 1.5  # seconds
_FARTHEST = 0.3  # torso lengths
POSE_SCALE = 0.25  # the distance between poses, in torso lengths, that costs 1


def candidates(library: Library, margin: int, limit: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """At most `limit` pairs [P, 2] that are `margin` frames inside their shots, and their RMS distances in torsos."""
    nodes = np.arange(len(library))
    inside = (nodes - library.shot_start >= margin) & (library.shot_stop - nodes > margin)
    traits = features(library)
    norms = np.where(inside, np.einsum("ij,ij->i", traits, traits), np.inf).astype(np.float32)
    spacing, apart = max(round(_SPACING * library.fps), 1), round(_APART * library.fps)
    rows = nodes[inside][::spacing]
    partners, distances = np.zeros((len(rows), _PARTNERS), int), np.full((len(rows), _PARTNERS), np.inf, np.float32)
    step = max(_CELLS // len(library), 1)
    for start in range(0, len(rows), step):
        progress("Comparing poses", start, len(rows))
        block = slice(start, start + step)
        products = traits[rows[block]] @ traits.T
        _nearest(products, norms, rows[block], library.shot, apart, 3 * spacing, partners[block], distances[block])

    found = distances.ravel() < _FARTHEST
    pairs, distances = np.column_stack([rows.repeat(_PARTNERS), partners.ravel()])[found], distances.ravel()[found]
    pairs.sort(axis=1)
    span = pairs[:, 1] - pairs[:, 0]
    twins = _ranks(pairs.sum(1) // (3 * spacing) * len(library) + span // spacing, distances)
    # A pose that is held matches itself endlessly. Spread the checks over the footage, and favour long jumps.
    regions = pairs // round(_REGION * library.fps)
    crowding = _ranks(regions[:, 0] * len(library) + regions[:, 1], distances + twins)
    priority = (distances + 0.03) * (1 + 0.2 * crowding) * (1 + library.fps / span)
    kept = np.flatnonzero(twins == 0)
    kept = kept[np.argsort(priority[kept])[:limit]]
    return pairs[kept], distances[kept]


def _ranks(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many smaller values each has in its group."""
    order, ranks = np.lexsort((values, groups)), np.empty(len(values), int)
    ranks[order] = np.arange(len(values)) - np.searchsorted(groups[order], groups[order])
    return ranks


def joint_weights() -> tuple[list[int], np.ndarray]:
    """The joints by which poses are compared, and how much each counts."""
    joints = [joint for group in _WEIGHTS for joint in group]
    return joints, np.array([weight for group, weight in _WEIGHTS.items() for _ in group])


def features(library: Library) -> np.ndarray:
    """Joints on the screen a moment before, at and after each frame, which covers pose, place and velocity; depth."""
    joints, weights = joint_weights()
    size = library.format.width, library.format.height
    points = library.poses[:, joints, :2].clip(0, size) / library.torso
    weights = weights * (0.05 + library.poses[:, joints, 2].mean(0))
    scale = np.sqrt(weights / weights.sum())[:, None].astype(np.float32)
    nodes, window = np.arange(len(library)), round(_WINDOW * library.fps)
    moments = [np.clip(nodes + shift, library.shot_start, library.shot_stop - 1) for shift in (-window, 0, window)]
    depth = 0.2 * library.world[:, joints, 2:]
    traits = (np.dstack([*(points[moment] / 3**0.5 for moment in moments), depth]) * scale).reshape(len(library), -1)
    return (traits - traits.mean(0)).astype(np.float32)


@kernel
def _nearest(
    products: np.ndarray,
    norms: np.ndarray,
    rows: np.ndarray,
    shot: np.ndarray,
    apart: int,
    cleared: int,
    partners: np.ndarray,
    distances: np.ndarray,
) -> None:
    """For each row, its nearest frames in order, no two within `cleared` of each other."""
    for index, row in enumerate(rows):
        squares = norms - 2 * products[index]
        for node in range(max(row - apart, 0), min(row + apart + 1, len(shot))):
            if shot[node] == shot[row]:
                squares[node] = np.inf
        for rank in range(partners.shape[1]):
            best = squares.argmin()
            partners[index, rank], distances[index, rank] = best, np.sqrt(max(squares[best] + norms[row], 0))
            squares[max(best - cleared, 0) : best + cleared + 1] = np.inf
