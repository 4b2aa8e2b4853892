"""The picture at a moment between two consecutive frames."""

import cv2
import numpy as np

from ..flow import optical_flow, telling_axis
from ..media.colour import Picture
from ..media.decode import resized
from .blend import bend, changed_window, joined, mix

_FLOW_PIXELS = 18_000
_ONE_SOURCE = 0.2  # this near to a frame, it alone is bent


def between(first: Picture, second: Picture, share: float) -> Picture:
    """Move the part that changes along its flow. The rest is the nearer frame's own pixels."""
    if share > 0.5:
        first, second, share = second, first, 1 - share
    window = changed_window(first, second, levels=5)
    if window is None:
        return first
    near, far = first[window], second[window]
    height, width = near.shape[:2]
    scale = min((_FLOW_PIXELS / (width * height)) ** 0.5, 0.5)
    small = [resized(picture, round(width * scale), round(height * scale)) for picture in (near, far)]
    axis = telling_axis(small[0])
    flow = optical_flow(cv2.transform(small[0], axis), cv2.transform(small[1], axis), finest=0, stride=5)
    moved = bend(near, flow * np.float32(-share))
    if share > _ONE_SOURCE:
        moved = mix(moved, bend(far, flow * np.float32(1 - share)), share)
    picture = first.copy()
    picture[window] = joined(moved)
    return picture
