"""A face as a rigid head, and an expression on it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..hearing.runs import runs
from ..tracking import face_mesh
from .faces import Faces

_NOSE = [face_mesh.NOSE, *face_mesh.SKULL[8:11], *face_mesh.UNDER_NOSE[1:4]]
_JUMP = 0.25  # face sizes from one frame to the next that only a cut explains


@dataclass(frozen=True, eq=False)
class Heads:
    """One row per frame, NaN without a face. A mesh in pixels is `origin + size * shape @ axes`."""

    origin: np.ndarray  # the nose, beside which any slip of the mouth would show
    size: np.ndarray
    axes: np.ndarray
    shapes: np.ndarray
    shots: list[slice]  # runs of frames with a face and without a cut

    @property
    def facing(self) -> np.ndarray:
        """[T, 2]: where the camera is, seen from the head. A tilt to the side does not change it."""
        return self.axes[:, :2, 2]

    @property
    def speed(self) -> np.ndarray:
        """In face sizes per frame, which is what blurs a mouth."""
        speed = np.zeros(len(self.size))
        for shot in (shot for shot in self.shots if shot.stop - shot.start > 1):
            speed[shot] = np.linalg.norm(np.gradient(self.origin[shot, :2], axis=0), axis=1) / self.size[shot]
        return speed

    def shown(self, row: int, shape: np.ndarray) -> np.ndarray:
        """Where points of a shape fall in a frame."""
        return (self.origin[row] + self.size[row] * shape @ self.axes[row])[:, :2]


def heads_of(faces: Faces) -> Heads:
    origin, size, axes = faces.meshes[:, _NOSE].mean(1), face_mesh.size(faces.meshes), face_mesh.axes(faces.meshes)
    apart = ~(np.linalg.norm(np.diff(origin[:, :2], axis=0, prepend=np.nan), axis=1) < _JUMP * size)
    shots = [run for run in runs(apart.cumsum()) if np.isfinite(size[run.start])]
    sigma = 0.035 * float(faces.body.video.format.fps)
    for shot in shots:
        size[shot], steady = (
            gaussian_filter1d(a[shot], s, 0, mode="nearest") for a, s in ((size, 2 * sigma), (axes, sigma))
        )
        left, _, right = np.linalg.svd(steady)
        axes[shot] = left @ right
    shapes = (faces.meshes - origin[:, None]) @ axes.transpose(0, 2, 1) / size[:, None, None]
    return Heads(origin, size, axes, shapes, shots)
