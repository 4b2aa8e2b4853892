"""Pairs of frames in which the person stands, and moves, alike."""

import numpy as np

from ..library.library import Library
from ..progress import Progress, counted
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
_CELLS = 1 << 24  # distances held at once
_BLOCK = 512  # frames whose least distance is kept
_NEVER = np.float32(1e9)
_REGION = 1.5  # seconds
_FARTHEST = 0.3  # torso lengths
_BUSY = 0.3  # how much each better pair in its region counts against a pair
LONG = 300  # seconds of footage, beyond which fewer pairs are checked for each
POSE_SCALE = 0.25  # the distance between poses, in torso lengths, that costs 1


def candidates(library: Library, margin: int, limit: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """At most `limit` pairs [P, 2] that are `margin` frames inside their shots, and their RMS distances in torsos."""
    nodes = np.arange(len(library))
    inside = (nodes - library.shot_start >= margin) & (library.shot_stop - nodes > margin)
    spacing = max(round(_SPACING * library.fps), 1)
    rows = nodes[inside][::spacing]
    if not len(rows):
        return np.zeros((0, 2), int), np.zeros(0)
    partners, distances = _partners(library, inside, rows, 3 * spacing, progress)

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
    if len(library) > LONG * library.fps:  # or the usual pose would match its hundreds of returns, and use them all up
        busy = _ranks(regions[kept].ravel(), priority[kept].repeat(2)).reshape(-1, 2)
        priority[kept] *= 1 + _BUSY * busy.min(axis=1)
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


def _partners(
    library: Library, inside: np.ndarray, rows: np.ndarray, cleared: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its nearest frames that are `inside`, in order, no two within `cleared`; and their distances."""
    traits, apart, width = features(library), round(_APART * library.fps), max(_BLOCK, cleared)
    norms = np.einsum("ij,ij->i", traits, traits)
    # One product gives the squared distances, less the row's own norm. A spare block at each end saves clipping.
    columns = np.zeros(((len(traits) // width + 3) * width, traits.shape[1] + 1), np.float32)
    columns[:, -1] = _NEVER
    columns[width : width + len(traits)] = np.column_stack([-2 * traits, np.where(inside, norms, _NEVER)])

    def search(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares = np.column_stack([traits[rows], np.ones(len(rows), np.float32)]) @ columns.T
        for own, row in zip(squares[:, width:], rows, strict=True):
            own[max(row - apart, library.shot_start[row]) : min(row + apart + 1, library.shot_stop[row])] = _NEVER
        blocks, each = squares.reshape(len(rows), -1, width), np.arange(len(rows))[:, None]
        least, partners, found = blocks.min(axis=2), [], []
        for _ in range(_PARTNERS):
            block = least[:, 1:-1].argmin(axis=1, keepdims=True) + 1
            best, around = block * width + blocks[each, block].argmin(axis=2), block + np.array([-1, 0, 1])
            partners.append(best - width)
            found.append(squares[each, best])
            squares[each, best + np.arange(-cleared, cleared + 1)] = _NEVER
            least[each, around] = blocks[each, around].min(axis=2)
        return np.hstack(partners), np.sqrt(np.maximum(np.hstack(found) + norms[rows, None], 0))

    batches = np.array_split(rows, len(rows) * len(columns) // _CELLS + 1)
    partners, distances = zip(*map(search, counted(batches, "Comparing poses", len(batches), progress)), strict=True)
    return np.vstack(partners), np.vstack(distances)
