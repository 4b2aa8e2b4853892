"""MediaPipe's face detector and face mesh on LiteRT."""

from functools import cached_property

import cv2
import numpy as np
from scipy.special import expit

from ..media.colour import Colour, Picture
from ..progress import Progress
from . import face_mesh, skeleton
from .networks import Network, letterboxed

_SIDE = 192
_SMALLEST = 24  # pixels across a crop in which a face can still be made out


class FaceNetworks:
    """A region is an affine map [2, 3] from the unit square to the picture, with the face upright in its middle."""

    def __init__(self, colour: Colour, progress: Progress) -> None:
        self._colour, self._progress = colour, progress
        self._mesher = Network("face_landmark.tflite", progress)

    @cached_property
    def _detector(self) -> Network:
        return Network("face_detection_full_range_sparse.tflite", self._progress)

    def detect(self, picture: Picture) -> np.ndarray | None:
        """The region of the largest face."""
        square, corner, scale = letterboxed(picture, self._colour, _SIDE)
        boxes, logits = self._detector(square)
        best = int(((expit(logits[:, 0].clip(-80)) > 0.6) * boxes[:, 2]).argmax())
        if expit(logits[best, 0]) <= 0.6:
            return None
        anchor = 4 * (np.array(divmod(best, _SIDE // 4)[::-1]) + 0.5)
        centre, _, left, right = (boxes[best, :8].reshape(4, 2) + anchor - corner) / scale
        return _region(centre, right - left, 1.5 * boxes[best, 2] / scale)

    def look(self, picture: Picture, region: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The mesh in pixels, and the region in which to look next."""
        side = float(np.linalg.norm(region[:, 0]))
        if not side > _SMALLEST:
            return None
        raw, present = self._mesher(self._colour.to_rgb(cut_out(picture, region, _SIDE)) * np.float32(1 / 255))
        if present.item() < 0:
            return None
        points = raw.reshape(-1, 3) / _SIDE
        mesh = np.column_stack([points[:, :2] @ region[:, :2].T + region[:, 2], points[:, 2] * side])
        low, high = mesh[:, :2].min(0), mesh[:, :2].max(0)
        kept = mesh[face_mesh.KEPT]
        return kept, _region((low + high) / 2, np.diff(kept[face_mesh.EYES, :2], axis=0)[0], 1.5 * (high - low).max())


def head_region(pose: np.ndarray) -> np.ndarray:
    """Where a body's 2D landmarks put its face."""
    eyes, mouth, ears = (pose[list(pair)] for pair in (skeleton.EYES, skeleton.MOUTH, skeleton.EARS))
    down = mouth.mean(0) - eyes.mean(0)
    side = max(4.2 * np.linalg.norm(down), 1.8 * np.linalg.norm(ears[0] - ears[1]))
    return _region(eyes.mean(0) + 0.35 * down, np.array([down[1], -down[0]]), float(side))


def cut_out(picture: Picture, region: np.ndarray, side: int) -> Picture:
    """The region as a square picture, averaged down from twice the size where it is much larger."""
    drawn = 2 * side if np.linalg.norm(region[:, 0]) > 1.5 * side else side
    affine = np.column_stack([region[:, :2] / drawn, region @ (0.5 / drawn, 0.5 / drawn, 1) - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(picture, affine, (drawn, drawn), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return crop if drawn == side else cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)


def _region(centre: np.ndarray, right: np.ndarray, side: float) -> np.ndarray:
    x, y = right * side / max(float(np.linalg.norm(right)), 1e-9)
    return np.array([[x, -y, centre[0] - (x - y) / 2], [y, x, centre[1] - (x + y) / 2]])
