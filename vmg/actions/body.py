"""A person's movement in their own terms, whatever their size and whichever way they face."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..library.library import Library
from ..tracking import skeleton

OUT, UP, FORWARD = range(3)  # the axes of a limb; OUT is away from the body's middle, on either side
SIDES = ("left", "right")
RUNNING = 4.2  # torso lengths per second; anything slower is a walk
_SMOOTHING = 0.04  # seconds
_LEG = 1.7  # a straight leg, in torso lengths


@dataclass(frozen=True, eq=False)
class Body:
    """Arrays have one row per frame. Lengths are in torso lengths, and pairs are the person's own (left, right)."""

    fps: float
    hands: np.ndarray  # [T, 2, 3] from the shoulders
    fingers: np.ndarray  # [T, 2, 3]: the index fingers, from the shoulders
    elbows: np.ndarray  # [T, 2, 3] from the shoulders
    feet: np.ndarray  # [T, 2, 3] from the hips
    knees: np.ndarray  # [T, 2, 3] from the hips
    head: np.ndarray  # [T, 3]: the nose from the middle of the shoulders, leftwards, up and forwards
    lean: np.ndarray  # [T, 2]: the spine's tilt leftwards and forwards, in radians
    crouch: np.ndarray  # [T]: 0 on a straight leg, about 0.5 with level thighs
    travel: np.ndarray  # [T, 3]: the hips' speed leftwards, up and forwards, per second
    turn: np.ndarray  # [T]: to the left, in radians per second

    def __len__(self) -> int:
        return len(self.turn)

    def __getitem__(self, frames: range) -> "Body":
        return Body(self.fps, *(getattr(self, f.name)[frames.start : frames.stop] for f in fields(self)[1:]))

    def smoothed(self, values: np.ndarray, seconds: float) -> np.ndarray:
        return gaussian_filter1d(values, seconds * self.fps, axis=0, mode="nearest")


def measure(points: np.ndarray, fps: float, legs: bool = True) -> Body:
    """From two or more frames of landmarks, [T, 33, 3] in any unit, right-handed with y upwards, as in a BVH file.

    Without `legs`, they are out of view and taken to stand still.
    """
    points = gaussian_filter1d(points / skeleton.torso_length(points), _SMOOTHING * fps, axis=0, mode="nearest")
    shoulders, hips = points[:, skeleton.SHOULDERS], points[:, skeleton.HIPS]
    across = shoulders[:, 0] - shoulders[:, 1] + 2 * (hips[:, 0] - hips[:, 1])
    heading = gaussian_filter1d(np.unwrap(np.arctan2(-across[:, 2], across[:, 0])), 0.15 * fps, mode="nearest")
    cos, sin, zero = np.cos(heading), np.sin(heading), np.zeros(len(points))
    axes = np.array([[cos, zero, -sin], [zero, zero + 1, zero], [sin, zero, cos]])

    def own(vectors: np.ndarray) -> np.ndarray:
        return np.einsum("ijt,t...j->t...i", axes, vectors)

    def limb(joints: tuple[int, int], roots: np.ndarray) -> np.ndarray:
        return own(points[:, joints] - roots) * [[1, 1, 1], [-1, 1, 1]]

    feet, knees = limb(skeleton.ANKLES, hips), limb(skeleton.KNEES, hips)
    if not legs:
        feet[:], knees[:] = (0, -_LEG, 0), (0, -_LEG / 2, 0)
    leg = np.linalg.norm(knees, axis=-1) + np.linalg.norm(feet - knees, axis=-1)
    spine = own((shoulders - hips).mean(1))
    return Body(
        fps,
        limb(skeleton.WRISTS, shoulders),
        limb(skeleton.INDEXES, shoulders),
        limb(skeleton.ELBOWS, shoulders),
        feet,
        knees,
        own(points[:, skeleton.NOSE] - shoulders.mean(1)),
        np.arctan2(spine[:, [OUT, FORWARD]], np.column_stack([np.hypot(*spine[:, 1:].T), spine[:, UP]])),
        (1 + feet[..., UP] / leg).min(1),
        own(np.gradient(hips.mean(1), axis=0)) * fps,
        np.gradient(heading) * fps,
    )


def tracked_body(library: Library, shot: slice) -> Body:
    """The tracker's 3D landmarks stay at the hips, so the hips' own way is taken from the picture."""
    poses, world = library.poses[shot], library.world[shot].astype(float)
    metres = skeleton.torso_length(world[..., :2]) / skeleton.torso_length(poses[..., :2])
    world[..., :2] += metres * poses[:, skeleton.HIPS, :2].mean(1, keepdims=True)
    legs = np.median(poses[:, skeleton.ANKLES, 2].max(1)) > 0.5
    return measure(world * [1, -1, -1], library.fps, bool(legs))
