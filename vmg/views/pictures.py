"""Small pictures of the footage, from the analysis, so that none waits for a video to be decoded."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..library.clip import Clip
from ..media.colour import Colour
from ..tracking.skeleton import BONES

_VISIBLE = 0.3


def picture(clip: Clip, seconds: float, skeleton: bool = False, box: Sequence[float] = (0, 0, 1, 1)) -> bytes:
    """A JPEG of the nearest frame that was analysed. `box` is left, top, right and bottom, in shares of the picture."""
    first = clip.scan.first
    frame = int(np.clip(np.abs(clip.video.times - seconds).argmin(), first, first + len(clip.scan.poses) - 1))
    image = cv2.cvtColor(Colour().to_rgb(clip.thumbnail(frame)), cv2.COLOR_RGB2BGR)
    height, width = image.shape[:2]
    if skeleton and any(frame in shot for shot in clip.shots):
        ends = clip.poses[frame][np.array(BONES)]
        ends = ends[ends[..., 2].min(axis=1) > _VISIBLE, :, :2] * height / clip.video.format.height
        for colour, thickness in (((20, 20, 20), 5), ((140, 255, 70), 2)):
            cv2.polylines(image, list((16 * ends).astype(np.int32)), False, colour, thickness, cv2.LINE_AA, shift=4)
    left, top, right, bottom = (np.clip(box, 0, 1) * (width - 1, height - 1, width, height)).astype(int)
    return cv2.imencode(".jpg", image[top : max(bottom, top + 1), left : max(right, left + 1)])[1].tobytes()
