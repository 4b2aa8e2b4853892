"""The quantities that several kinds of movement share."""

import numpy as np

from ...actions.body import UP, Body, measure
from ...tracking import skeleton
from ..track import FPS, TORSO, Track


class Person:
    """One row per frame."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self.legs = bool(track.seen[:, skeleton.KNEES].any())
        self.body: Body = measure(track.points, FPS)
        self.hips = self.body.travel[:, UP].cumsum() / FPS  # their height in the room
        self.standing = -self.body.feet[..., UP].min(1)  # their height over the lower foot
        if track.seen[:, skeleton.ANKLES].mean() < 0.5:
            self.standing = -2 * self.body.knees[..., UP].min(1)
        spine = (track.points[:, skeleton.SHOULDERS] - track.points[:, skeleton.HIPS]).mean(1)
        self.tilt = self.body.smoothed(np.arctan2(np.hypot(*spine[:, ::2].T), spine[:, UP]), 0.05)
        self.lying = self.standing < np.select([self.tilt > 0.95, self.tilt > 0.3], [1, 0.45], 0.2)
        self.apart = self.body.feet[:, 0] - self.body.feet[:, 1] * (-1, 1, 1)  # the left foot from the right

    def shown(self, joints: tuple[int, int], index: int) -> np.ndarray:
        """A joint of the left (0) or right (1) arm from its shoulder, without the depth if that is estimated."""
        points = self.track.trusted / TORSO
        return self.body.smoothed(points[:, joints[index]] - points[:, skeleton.SHOULDERS[index]], 0.04)
