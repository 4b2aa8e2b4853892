"""Skeletons as the authors' checkpoint expects them: DWPose's body and hands, each part as bright as it is sure."""

import colorsys
import math

import cv2
import numpy as np

from ..media.decode import resized
from ..progress import Progress, silent
from ..tracking import skeleton
from .hands import Hands

_LEAST_SIZE = 256  # a smaller picture is drawn at this size and scaled down, and shows too little to find fingers in
_SURE, _RADIUS = 0.3, 4
_BODY = np.array(  # OpenPose's 18 points, each the middle of two of ours
    [
        (0, 0),
        skeleton.SHOULDERS,
        *((joint, joint) for joint in (12, 14, 16, 11, 13, 15, 24, 26, 28, 23, 25, 27, 5, 2, 8, 7)),
    ]
)
_CHAINS = [(1, 2), (1, 5), (2, 3, 4), (5, 6, 7), (1, 8, 9, 10), (1, 11, 12, 13), (1, 0, 14, 16), (0, 15, 17)]
_LIMBS = [list(chain[i : i + 2]) for chain in _CHAINS for i in range(len(chain) - 1)]
_FINGERS = [[joint - 1 if joint % 4 != 1 else 0, joint] for joint in range(1, 21)]
_COLOURS = np.round([255 * np.array(colorsys.hsv_to_rgb(i / 18, 1, 1)) for i in range(18)])
_FINGER_COLOURS = [255 * np.array(colorsys.hsv_to_rgb(i / 20, 1, 1)) for i in range(20)]


class Skeletons:
    """Draws poses, with the fingers that it finds in the frames that show them."""

    def __init__(self, size: int, progress: Progress = silent) -> None:
        self._scale = max(_LEAST_SIZE / size, 1)
        self._hands = Hands(progress) if size >= _LEAST_SIZE else None

    def __call__(self, frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """RGB bytes like `frames` [T, H, W, 3], for `poses` [T, 33, 3] in their pixels."""
        height, width = frames.shape[1:3]
        canvas = round(width * self._scale), round(height * self._scale)
        drawn = (
            draw(
                pose[_BODY].mean(1) * (self._scale, self._scale, 1),
                self._hands(frame, pose) if self._hands else [],
                *canvas,
            )
            for frame, pose in zip(frames, poses, strict=True)
        )
        return np.stack([resized(picture, width, height) for picture in drawn])


def draw(body: np.ndarray, hands: list[np.ndarray], width: int, height: int) -> np.ndarray:
    """`body` is [18, 3] and each hand [21, 3]: x, y and confidence."""
    canvas = np.zeros((height, width, 3), np.uint8)
    shown = (body[:, 2] > _SURE) & ((body[:, :2] >= 0) & (body[:, :2] < (width, height))).all(1)
    for limb, colour in zip(_LIMBS, _COLOURS, strict=False):
        if shown[limb].all():
            (across, down), middle = body[limb[0], :2] - body[limb[1], :2], body[limb].mean(0)
            axes, angle = (int(math.hypot(across, down) / 2), _RADIUS), int(math.degrees(math.atan2(down, across)))
            outline = cv2.ellipse2Poly(_whole(middle[:2]), axes, angle, 0, 360, 1)
            cv2.fillConvexPoly(canvas, np.asarray(outline), _whole(colour * middle[2]))
    canvas = (canvas * 0.6).astype(np.uint8)
    for point, colour in zip(body[shown], _COLOURS[shown], strict=True):
        cv2.circle(canvas, _whole(point[:2]), _RADIUS, _whole(colour * point[2]), cv2.FILLED)
    for hand in hands:
        for (one, other), colour in zip(hand[_FINGERS], _FINGER_COLOURS, strict=True):
            cv2.line(canvas, _whole(one[:2]), _whole(other[:2]), _whole(colour * (one[2] + other[2]) / 2), 2)
        for point in hand:
            cv2.circle(canvas, _whole(point[:2]), _RADIUS, (0, 0, int(255 * point[2])), cv2.FILLED)
    return canvas


def _whole(values: np.ndarray) -> list[int]:
    return values.astype(int).tolist()
