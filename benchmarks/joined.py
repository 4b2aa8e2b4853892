"""The Bandai Namco motion capture, whose file names are its labels, and sequences joined from it."""

import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vmg.mdm.takes import captured_take
from vmg.tracking import skeleton

from .shared import data

FPS = 30.0
_OVERLAP = 10  # frames


@dataclass(frozen=True, eq=False)
class Labelled:
    collection: str  # dataset-1 or dataset-2
    action: str
    style: str
    points: np.ndarray


def bandai() -> list[Labelled]:
    """Every take of a second or more in `$VMG_TEST_DATA/mocap/bandai.tar.xz`."""
    archive = data("mocap/bandai.tar.xz")
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
        takes = [Labelled(*f.stem.split("_")[:3], captured_take(f).points) for f in sorted(Path(folder).rglob("*.bvh"))]
    return [take for take in takes if len(take.points) >= FPS]


def joined(takes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One performance, and the take that each frame is from.

    Pose, speed and turning are each eased from one take into the next, so a seam has no jump in place, heading or pose.
    """
    rows, owner = _steps(takes[0]), np.zeros(len(takes[0]), int)
    share = (0.5 - 0.5 * np.cos(np.linspace(0, np.pi, _OVERLAP + 2)[1:-1]))[:, None]
    for index, take in enumerate(takes[1:], 1):
        steps = _steps(take)
        steps[:_OVERLAP] = (1 - share) * rows[-_OVERLAP:] + share * steps[:_OVERLAP]
        rows = np.vstack([rows[:-_OVERLAP], steps])
        owner = np.r_[owner[: -_OVERLAP // 2], np.full(len(take) - _OVERLAP // 2, index)]
    turns, local = _turns(rows[:, 0].cumsum()), rows[:, 1:].reshape(len(rows), -1, 3)
    world = np.einsum("tij,tkj->tki", turns, local)
    return world[:, 1:] + world[:, :1].cumsum(0), owner


def _steps(points: np.ndarray) -> np.ndarray:
    """Per frame: the turn, then the step over the floor and the landmarks, as the hips face."""
    across = points[:, skeleton.HIPS[0]] - points[:, skeleton.HIPS[1]]
    heading = np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))
    place = points[:, skeleton.HIPS].mean(1, keepdims=True) * [1, 0, 1]
    local = np.einsum("tji,tkj->tki", _turns(heading), np.hstack([np.gradient(place, axis=0), points - place]))
    return np.column_stack([np.gradient(heading), local.reshape(len(points), -1)])


def _turns(heading: np.ndarray) -> np.ndarray:
    return Rotation.from_rotvec(heading[:, None] * [0, 1, 0]).as_matrix()
