"""The morph where there is no footage under the transition: only the frames on each side of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..flow import blurred, magnitude, mixed, warp
from ..media.colour import Picture
from ..media.decode import resized
from .blend import Planes, mix
from .course import Course
from .matching import Match, View, match, meet, misfit, near_flow, settled
from .stage import Stage

CONTEXT = 4  # different pictures on each side that are of use
_STILL = 6  # levels; a pixel that changes by less stands still, and by twice as much, moves
_TEAR = 4  # pixels on the stage by which the sources of neighbouring pixels may differ
_MOMENTA = 0.7, 1.3  # how far a course bends from the straight line is uncertain, so both of these are drawn
_LEANS = 0.01, 0.99  # and each is drawn twice, trusting one end's matches and then the other's


@dataclass(frozen=True, eq=False)
class Shore:
    """The real footage on one side of a gap, nearest first."""

    pictures: Sequence[Picture]
    distances: np.ndarray  # from the first picture, in frames, rising from 0
    pose: np.ndarray | None = None  # [33, 2], in the first picture
    mask: np.ndarray | None = None  # uint8, the person there


class Bridge:
    """Gives the picture at any time from 0, the last one before a gap, to `span`, the first one after it."""

    def __init__(self, before: Shore, after: Shore, span: int) -> None:
        poses = None if before.pose is None or after.pose is None else np.array([before.pose, after.pose])
        self._ends, self._span = (before.pictures[0], after.pictures[0]), span
        self._stage = Stage(*self._ends, poses)
        sides = _Side(self._stage, before), _Side(self._stage, after)
        self._matches, self._courses, self._hidden = zip(
            *(own.towards(far, span) for own, far in (sides, sides[::-1])), strict=True
        )

    def __call__(self, time: int) -> Picture:
        if time in (0, self._span):
            return self._ends[time > 0]
        share = time / self._span
        one, other = self._stage.balanced(*self._ends, share)
        curved = self._courses[0](time), self._courses[1](self._span - time)
        straight = self._matches[0].flow * np.float32(share), self._matches[1].flow * np.float32(1 - share)
        drawings = []
        for momentum in _MOMENTA:
            ways = [cv2.addWeighted(a, momentum, b, 1 - momentum, 0) for a, b in zip(curved, straight, strict=True)]
            fields = (meet(self._matches[0], self._matches[1], ways[0], ways[1], lean) for lean in _LEANS)
            early, late = (self._drawn(one, other, pair, share) for pair in fields)
            drawings.append(_mix(early, late, share))
        return self._stage.compose(one, other, share, _mix(drawings[0], drawings[1], 0.5))

    def _drawn(self, one: Picture, other: Picture, fields: list[np.ndarray], share: float) -> Planes:
        """Background that only one end shows comes from that end. Where a field tears, its fringes are softened."""
        seen = [np.float32(1.001) - warp(hidden, field) for hidden, field in zip(self._hidden, fields, strict=True)]
        early, late = (1 - share) * seen[1], share * seen[0]
        planes = _mix(self._stage.bend(one, fields[0]), self._stage.bend(other, fields[1]), late / (early + late))
        jumps = [magnitude(cv2.morphologyEx(field, cv2.MORPH_GRADIENT, np.ones((3, 3)))) for field in fields]
        torn = np.clip(((1 - share) * jumps[0] + share * jumps[1]) / _TEAR - 0.5, 0, 1)
        luma, half = (blurred(plane, 1.5 * len(plane) / len(torn)) for plane in planes)
        return _mix(planes, (luma, half), torn)


def _mix(one: Planes, other: Planes, share: np.ndarray | float) -> Planes:
    return mix(one, other, share, keep_detail=False)


class _Side:
    """A shore on the stage: how its pixels were moving, and which of them are still background."""

    def __init__(self, stage: Stage, shore: Shore) -> None:
        self.view, self.distances, self.torso = stage.view(shore.pictures[0], shore.pose), shore.distances, stage.torso
        further = [stage.view(picture) for picture in shore.pictures[1:]]
        self.trail = _trail(self.view, further, shore.distances)
        self.background = np.zeros(self.view.grey.shape, np.float32)
        if shore.mask is not None and further:
            person = blurred(resized(shore.mask[stage.window], *stage.size) / np.float32(255), 0.04 * stage.torso)
            change = blurred(misfit(self.view.picture, further[:2][-1].picture), 1)
            self.background = np.clip(1 - 4 * person, 0, 1) * np.clip(2 - change / _STILL, 0, 1)

    def towards(self, far: "_Side", span: int) -> tuple[Match, Course, np.ndarray]:
        """Its match with the far side, its pixels' course, and the background that is covered over there."""
        found = settled(self.view, far.view, match(self.view, far.view, self.torso).flow)
        moving = (1 - self.background)[..., None]
        flows = [*self.trail, found.flow, *(found.flow + warp(flow, found.flow) for flow in far.trail)]
        times = np.r_[-self.distances[1:], span + far.distances]
        course = Course([flow * moving for flow in flows], times, 0.05 * self.torso)
        error = mixed(found.error, np.minimum(misfit(self.view.picture, far.view.picture), 2 * _STILL), self.background)
        return Match(found.flow * moving, error / 2), course, self.background * (1 - far.background)


def _trail(view: View, further: Sequence[View], distances: np.ndarray) -> list[np.ndarray]:
    """The flow from a view to each of those that lie ever further from the gap."""
    flows: list[np.ndarray] = []
    for other, last, distance in zip(further, distances, distances[1:], strict=False):
        guess = flows[-1] * np.float32(distance / last) if flows else np.zeros((*view.grey.shape, 2), np.float32)
        rest = near_flow(view.grey, warp(other.grey, guess))
        flows.append(rest + warp(guess, rest))
    return [blurred(flow, 1) for flow in flows]
