"""The real mouths of a person, and the choice of one for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_opening
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..errors import FootageError
from ..progress import Progress, counted
from ..tracking import face_mesh
from .articulation import Articulation, learn, shapes_of
from .faces import Faces
from .heads import Heads, heads_of

_FEWEST = 10
_SMALLEST = 14  # pixels between the outer eye corners
_STILL = 0.03  # a mouth whose opening varies by less never opens
_NEAREST, _CARRIED = 40, 12  # candidates for a frame: by shape and view, and as the sequels of the last frame's best
# A mouth whose opening is one standard deviation off costs 1.
_STEADY = 1.2  # a change of look as large as that between two mouths at random
_JUMP, _HOLD = 0.08, 0.04  # shares of that for leaving a run of real frames, and for repeating one
_AJAR = 12  # added, where the lips should be closed


@dataclass(frozen=True, eq=False)
class Mouths:
    """Arrays have one row for each frame in which the mouth is clear."""

    footage: Sequence[Faces]
    clip: np.ndarray
    row: np.ndarray
    sequel: np.ndarray  # the next frame's mouth, or this one
    shapes: np.ndarray  # as `articulation.shapes_of` gives them
    views: np.ndarray  # as `_views` gives them
    looks: np.ndarray  # such that two mouths at random are 1 apart
    expressions: np.ndarray  # [N, COUNT, 3]: how each differs from the usual face in that view
    modes: np.ndarray  # [4, COUNT, 3]: the usual face; what turning and nodding seem to do to it; what opening does
    articulation: Articulation

    def usual(self, facing: np.ndarray) -> np.ndarray:
        return self.modes[0] + np.tensordot(facing, self.modes[1:3], 1)

    def choose(self, wanted: np.ndarray, heads: Heads, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """The cheapest sequence for these frames: each near its wanted shape and view, and like the one before."""
        weights = np.array([1.0, 0.4]) / np.maximum(self.shapes.std(0), 0.02)
        floor = self.shapes[:, 0].min(), 0
        ours = np.hstack([self.shapes * weights, self.views])
        asked = np.hstack([np.maximum(wanted, floor) * weights, _views(heads)[rows]])
        nearest = KDTree(ours).query(asked, min(_NEAREST, len(ours)))[1]
        shut = wanted[:, 0] < 0.04  # no glint of teeth, and at rest no fidgeting
        ajar = _AJAR * np.square(ours[:, 0] - ours[:, 0].min())
        steadiness = _STEADY * (1 + 3 * binary_opening(shut, np.ones(6))) * np.append(0, np.diff(rows) == 1)
        steps, totals, held = [], np.zeros(1), nearest[0, :1]
        for index in counted(range(len(rows)), "Choosing mouths", len(rows), progress):
            best = held[totals.argsort()[:_CARRIED]]
            candidates = np.union1d(nearest[index], [best, self.sequel[best]])
            change = np.minimum(*(cdist(self.looks[a], self.looks[candidates]) for a in (held, self.sequel[held])))
            jump = np.where(
                candidates == self.sequel[held, None], 0, np.where(candidates == held[:, None], _HOLD, _JUMP)
            )
            joined = totals[:, None] + steadiness[index] * (change + jump)
            costs = np.square(ours[candidates] - asked[index]).sum(1) + shut[index] * ajar[candidates]
            totals, held = joined.min(0) + costs, candidates
            steps.append((candidates.astype(np.int32), joined.argmin(0).astype(np.uint8)))
        chosen, place = [], totals.argmin()
        for candidates, before in reversed(steps):
            chosen.append(candidates[place])
            place = before[place]
        return np.array(chosen[::-1])


def mouths_of(footage: Sequence[Faces], progress: Progress) -> Mouths:
    parts = [_clear(index, faces) for index, faces in enumerate(footage)]
    clip, row, meshes, forms, facing, views, patches = map(np.concatenate, zip(*parts, strict=True))
    names = ", ".join(faces.body.video.path.name for faces in footage[:3])
    if len(row) < _FEWEST or np.median(face_mesh.size(meshes)) < _SMALLEST:
        raise FootageError(f"No mouth can be seen well enough in {names}. Film the face from the front, and closer.")
    opening = face_mesh.opening(meshes)
    if np.percentile(opening, 99) - opening.min() < _STILL:
        raise FootageError(
            f"The mouth never opens in {names}, so it has no shapes to speak with. "
            "Take the mouths from footage of the same person talking."
        )
    middle = facing.mean(0)
    causes = np.column_stack([np.ones(len(row)), facing - middle, opening - opening.mean()])
    caution = len(row) * np.diag([0, 0.002, 0.002, 0])  # a head that hardly turns says nothing of other views
    modes = np.tensordot(np.linalg.solve(causes.T @ causes + caution, causes.T), forms, 1)
    expressions = (forms - np.tensordot(causes[:, :3], modes[:3], 1)).astype(np.float32)
    modes[0] -= np.tensordot(middle, modes[1:3], 1)
    sequel = np.arange(len(row)) + np.append((np.diff(row) == 1) & (np.diff(clip) == 0), False)
    articulation = learn(footage, progress)
    return Mouths(
        footage, clip, row, sequel, shapes_of(meshes), views, _looks(patches), expressions, modes, articulation
    )


def _clear(index: int, faces: Faces) -> tuple[np.ndarray, ...]:
    rows, heads = np.flatnonzero(faces.clear), heads_of(faces)
    arrays = faces.meshes, heads.shapes, heads.facing, _views(heads), faces.patches
    return np.full(len(rows), index), rows, *(array[rows] for array in arrays)


def _views(heads: Heads) -> np.ndarray:
    """Scaled so that a distance of 1 is as bad as a shape that is one standard deviation off."""
    return np.column_stack([heads.facing / 0.3, np.log(heads.size) / 0.7, np.minimum(heads.speed, 0.1) / 0.1])


def _looks(patches: np.ndarray) -> np.ndarray:
    rows = patches.reshape(len(patches), -1).astype(np.float32)
    rows -= rows.mean(0)
    looks = rows @ np.linalg.svd(rows[:: len(rows) // 600 + 1], full_matrices=False)[2][:24].T
    return looks / np.sqrt(2 * looks.var(0).sum() + 1e-9)
