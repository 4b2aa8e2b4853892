"""A path's poses in forms that other nodes and people can read."""

from typing import Any

import cv2
import numpy as np

from ..search.path import MotionPath
from ..tracking import skeleton as s
from ..tracking.openpose import BODY_18
from .guide import guide_of, pose_track

_PIXELS = 6_000_000  # in all the pictures together


def openpose_frames(path: MotionPath, frames: range | None = None) -> list[dict[str, Any]]:
    """OpenPose's 18 body points for these output frames or all, in pixels. Face and hand points have a score of 0."""
    track, format = pose_track(path)[frames or slice(None)].astype(float), path.library.format
    body = np.hstack([track, track[:, s.SHOULDERS].mean(1, keepdims=True)])[:, BODY_18]
    absent = {"face": 70, "hand_left": 21, "hand_right": 21}
    others = {f"{part}_keypoints_2d": [0.0] * 3 * count for part, count in absent.items()}
    canvas = {"canvas_width": format.width, "canvas_height": format.height}
    return [
        canvas | {"people": [{"pose_keypoints_2d": p} | others]} for p in body.reshape(len(body), -1).round(2).tolist()
    ]


def guide_pictures(path: MotionPath) -> list[np.ndarray]:
    """RGB: each transition's skeletons over each other, from blue to orange. One black picture if there is none."""
    count = max(len(path.transitions), 1)
    format = path.library.format.within(min(_PIXELS // count, 400 * 400))
    pictures = [np.zeros((format.height, format.width, 3), np.uint8) for _ in range(count)]
    for picture, transition in zip(pictures, path.transitions, strict=False):
        guide = guide_of(path.library, transition) * format.width / path.library.format.width
        for pose, colour in zip(guide, np.linspace((60, 120, 255), (255, 160, 40), len(guide)), strict=True):
            bones = (16 * pose[np.array(s.BONES)]).round().astype(np.int32)
            cv2.polylines(picture, list(bones), False, colour.tolist(), 1, cv2.LINE_AA, shift=4)
    return pictures
