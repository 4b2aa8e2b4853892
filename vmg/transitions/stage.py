"""The part of the picture in which a transition happens, and the smaller copy of it in which flow is found."""

import cv2
import numpy as np

from ..flow import telling_axis
from ..media.colour import Picture, exposed, exposure_gain
from ..media.decode import resized
from ..tracking import skeleton
from .blend import Planes, bend, changed_window, joined
from .matching import View

_PIXELS, _TORSO, _SCALE = 80_000, 110, 0.55  # the most that the smaller copy has of each


class Stage:
    def __init__(self, one: Picture, other: Picture, poses: np.ndarray | None) -> None:
        """It holds all of `poses` [..., 33, 2] and whatever else differs. Without poses, it is the whole picture."""
        height, width = one.shape[:2]
        self._gain = exposure_gain(other, one)
        box, torso = np.array([0, 0, width, height]), height / 4
        if poses is not None:
            torso = skeleton.torso_length(poses)
            box = skeleton.person_box(poses, width, height) + round(0.3 * torso + 8) * np.array([-1, -1, 1, 1])
        if changed := changed_window(*self.balanced(one, other, 0.5), levels=10):
            rows, columns = changed
            box = np.r_[
                np.minimum(box[:2], (columns.start, rows.start)), np.maximum(box[2:], (columns.stop, rows.stop))
            ]
        left, top, right, bottom = (box.clip(0, (width, height) * 2) // 2 * 2).tolist()
        scale = min((_PIXELS / ((right - left) * (bottom - top))) ** 0.5, _TORSO / torso, _SCALE)
        self.window = slice(top, bottom), slice(left, right)
        self.size = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
        self.torso, self._scale, self._corner = torso * scale, scale, np.array([left, top])
        self._axis = telling_axis(one[self.window])

    def balanced(self, one: Picture, other: Picture, share: float) -> tuple[Picture, Picture]:
        """Both at the exposure that lies `share` of the way from one's to the other's."""
        if abs(self._gain - 1) < 0.004:
            return one, other
        return exposed(one, self._gain**-share), exposed(other, self._gain ** (1 - share))

    def place(self, pose: np.ndarray) -> np.ndarray:
        return (pose - self._corner) * self._scale

    def view(self, picture: Picture, pose: np.ndarray | None = None) -> View:
        small = resized(picture[self.window], *self.size)
        return View(small, cv2.transform(small, self._axis), None if pose is None else self.place(pose))

    def bend(self, picture: Picture, field: np.ndarray) -> Planes:
        return bend(picture[self.window], field)

    def compose(self, one: Picture, other: Picture, share: float, staged: Planes) -> Picture:
        """What happens on the stage, with the still surroundings cross-faded."""
        picture = cv2.addWeighted(one, 1 - share, other, share, 0)
        picture[self.window] = joined(staged)
        return picture
