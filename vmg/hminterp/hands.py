"""The 21 points of each hand, by MediaPipe's hand model, looking where the body's pose puts the hand."""

import cv2
import numpy as np

from ..progress import Progress, silent
from ..tracking import skeleton
from ..tracking.networks import Network, Region

_CROP = 224
_KNUCKLES = [5, 9, 13]
_LEAST_REACH = 0.17  # from a hand's centre to its fingertips, in torso lengths; body landmarks often make it less


class Hands:
    def __init__(self, progress: Progress = silent) -> None:
        self._network = Network("hand_landmark_full.tflite", progress)

    def __call__(self, rgb: np.ndarray, pose: np.ndarray) -> list[np.ndarray]:
        """[21, 3] of x, y and confidence, for each hand that is found."""
        least, found = _LEAST_REACH * skeleton.torso_length(pose[:, :2]), []
        for wrist, pinky, index, _ in pose[np.array(skeleton.HANDS), :2]:
            centre = (2 * index + pinky) / 3
            hand = self._look(rgb, centre, centre - wrist, max(1.6 * float(np.linalg.norm(centre - wrist)), least))
            low, high = hand[:, :2].min(0), hand[:, :2].max(0)
            along = hand[_KNUCKLES, :2].mean(0) - hand[0, :2]
            closer = self._look(rgb, (low + high) / 2, along, 0.8 * float((high - low).max()))
            found.append(max(hand, closer, key=lambda points: points[0, 2]))
        return [hand for hand in found if hand[0, 2] > 0.5]

    def _look(self, rgb: np.ndarray, centre: np.ndarray, along: np.ndarray, reach: float) -> np.ndarray:
        affine = Region(centre, centre + along * reach / (np.linalg.norm(along) + 1e-6)).to_picture(_CROP)
        crop = cv2.warpAffine(rgb, affine, (_CROP, _CROP), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        raw, present, *_ = self._network(crop * np.float32(1 / 255))
        points = raw.reshape(-1, 3)[:, :2] @ affine[:, :2].T + affine[:, 2]
        return np.column_stack([points, np.full(len(points), present[0])])
