"""Putting a new mouth on a face, at full resolution. Points are a mesh's x and y, in pixels."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from ..flow import blurred, grid, sample
from ..media.colour import Picture
from ..tracking import face_mesh
from ..tracking.face_mesh import INNER, JAW, MUZZLE, OUTER

_ON_FACE = np.r_[OUTER[::2], MUZZLE[2:9], JAW]  # the lower muzzle can lie on the jaw's outline, and would ripple it
_ON_MOUTH = np.r_[OUTER, INNER[1:10:2], INNER[11::2], MUZZLE]


class Area:
    """A box of the picture around some points, and a coarser grid over it."""

    def __init__(self, picture: Picture, points: np.ndarray, step: float) -> None:
        corners = np.array([points.min(0) - step, points.max(0) + step]).round().clip(0, picture.shape[1::-1])
        self.corner, self.size = corners[0], tuple(np.maximum(corners[1] - corners[0], 1).astype(int).tolist())
        self.cells = tuple(max(round(side / max(step, 1)), 2) for side in self.size)
        self._scale = np.divide(self.size, self.cells)
        left, top = self.corner.astype(int)
        self.pixels = picture[top : top + self.size[1], left : left + self.size[0]]

    @property
    def nodes(self) -> np.ndarray:
        return (grid(*self.cells) + 0.5) * self._scale + self.corner

    def depth(self, outline: np.ndarray, inside: bool) -> np.ndarray:
        """How many cells each node lies inside a polygon, or outside it."""
        filled = np.full(self.cells[::-1], int(not inside), np.uint8)
        polygon = (((outline - self.corner) / self._scale - 0.5) * 16).round().astype(np.int32)
        cv2.fillPoly(filled, [polygon], int(inside), shift=4)
        return cv2.distanceTransform(filled, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)

    def spread(self, points: np.ndarray, values: np.ndarray) -> np.ndarray:
        """At the nodes: a thin plate through the values at the points."""
        unit = max(self.size)
        plate = RBFInterpolator((points - self.corner) / unit, values, smoothing=2e-5)
        return plate((self.nodes.reshape(-1, 2) - self.corner) / unit).reshape(*self.cells[::-1], -1)

    def taken(self, source: Picture, shifts: np.ndarray, interpolation: int = cv2.INTER_LANCZOS4) -> Picture:
        """For each pixel, the source that far from its place in the picture. The shifts are at the nodes."""
        return sample(source, self.full(shifts) + grid(*self.size) + self.corner, interpolation)

    def full(self, values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32), self.size)

    def coarse(self, picture: Picture) -> np.ndarray:
        return cv2.resize(picture, self.cells, interpolation=cv2.INTER_AREA).astype(np.float32)


def with_jaw(picture: Picture, now: np.ndarray, wanted: np.ndarray) -> Picture:
    """A copy whose lower face is moved to the wanted points. The neck takes up the difference."""
    size, result = _size(wanted), picture.copy()
    outwards = wanted[JAW] - wanted[face_mesh.UNDER_NOSE].mean(0)
    room = size * np.interp(np.arange(len(JAW)), (0, len(JAW) // 2, len(JAW) - 1), (0.05, 0.3, 0.05))
    neck = wanted[JAW] + room[:, None] * outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
    outline = np.vstack([neck, wanted[face_mesh.UNDER_NOSE[::-1]]])
    area = Area(result, outline, size / 16)
    points, shifts = np.vstack([wanted[_ON_FACE], neck[::2]]), np.vstack([(now - wanted)[_ON_FACE], 0 * neck[::2]])
    within = (area.depth(outline, True) / 2 - 0.5).clip(0, 1)
    area.pixels[:] = area.taken(picture, area.spread(points, shifts) * within[..., None], cv2.INTER_CUBIC)
    return result


def mouth_area(picture: Picture, points: np.ndarray) -> Area:
    return Area(picture, points[MUZZLE], _size(points) / 40)


def fitted(area: Area, mouth: Picture, now: np.ndarray, wanted: np.ndarray) -> Picture:
    """A picture of a mouth with these points, moved to the wanted ones in the area."""
    shifts = area.spread(wanted[_ON_MOUTH], (now - wanted)[_ON_MOUTH])
    return area.taken(mouth, shifts)


def blend(area: Area, mouth: Picture, points: np.ndarray, strength: float) -> None:
    """Into the area's picture: all of the lips, and less and less of the skin around them, in the picture's light."""
    outwards = points[OUTER] - points[OUTER].mean(0)
    lips = points[OUTER] + 0.035 * _size(points) * outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
    face = np.vstack([points[JAW], points[face_mesh.EYES[::-1]]])  # a turned face's cheek ends inside the muzzle
    room = np.minimum(area.depth(points[MUZZLE], True) - 1, area.depth(face, True) - 3).clip(0)
    away = area.depth(lips, False)
    share = smoothstep(np.where(away > 0, room / np.maximum(room + away, 1e-3), 1))
    skin = ((share > 0) * (1 - share) ** 2)[..., None] + np.float32(1e-6)
    ours, theirs = (blurred(area.coarse(picture) * skin, 7) for picture in (area.pixels, mouth))
    weight = blurred(skin, 7)[..., None]
    gain, tint = (ours[..., 0] + 1e-6) / (theirs[..., 0] + 1e-6), (ours - theirs)[..., 1:] / weight
    lit = np.dstack([mouth[..., 0] * area.full(gain.clip(0.4, 2.5)), mouth[..., 1:] + area.full(tint)])
    share = area.full(share * strength)[..., None]
    area.pixels[:] = (area.pixels + share * (lit - area.pixels) + 0.5).clip(0, 255)


def smoothstep(share: np.ndarray) -> np.ndarray:
    return share * share * (3 - 2 * share)


def _size(points: np.ndarray) -> float:
    """About `face_mesh.size`, in any view."""
    return float(
        max(face_mesh.size(points), 0.85 * np.linalg.norm(points[face_mesh.FOREHEAD] - points[face_mesh.NOSE]))
    )
