"""Motion to learn from: captured in 3D, or tracked in footage."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..mocap.bvh import read_bvh
from ..mocap.landmarks import body_landmarks
from ..tracking import skeleton


@dataclass(frozen=True)
class Take:
    """One continuous recording, in torso lengths."""

    points: np.ndarray  # [T, 33, 3]: x, y upwards and z if captured; x, y downwards and visibility if tracked
    fps: float
    captured: bool


def captured_take(path: Path) -> Take:
    """A BVH file, stood upright, without its first frame: many converters put a T-pose there."""
    motion = read_bvh(path)
    points = body_landmarks(motion)
    points /= skeleton.torso_length(points)
    spine = (points[:, skeleton.SHOULDERS] - points[:, skeleton.HIPS]).mean((0, 1))
    upright = np.roll(points, 1 - np.abs(spine).argmax(), axis=-1)
    return Take(upright[1:].astype(np.float32), motion.fps, captured=True)


def tracked_take(poses: np.ndarray, fps: float) -> Take:
    """[T, 33, 3] of x and y in pixels, and visibility. Frames without a person are NaN or have no visibility."""
    points = np.where(np.isfinite(poses).all(-1, keepdims=True), poses, 0).astype(np.float32)
    present = points[..., 2].any(1)
    if present.any():
        points[..., :2] /= skeleton.torso_length(points[present, :, :2]) or 1.0
    return Take(points, fps, captured=False)
