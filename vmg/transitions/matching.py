"""Where each pixel of one view of the person is in another."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..compiled import kernel
from ..flow import blurred, mixed, optical_flow, warp
from ..media.colour import Picture
from ..tracking.bones import bone_field

_SUM = np.ones((1, 3), np.float32)
_FLOW_COPES = 3.0  # pixels; until some joint moves further, the skeleton has nothing to add


@dataclass(frozen=True, eq=False)
class View:
    picture: Picture
    grey: np.ndarray
    pose: np.ndarray | None  # [33, 2]


@dataclass(frozen=True, eq=False)
class Match:
    """Over the first view's pixels."""

    flow: np.ndarray
    error: np.ndarray  # levels, around each pixel, that the flow leaves unexplained


def match(first: View, second: View, torso: float) -> Match:
    """Flow leads, and the skeleton takes over where it explains the picture better."""
    flow = near_flow(first.grey, second.grey)
    error = misfit(first.picture, warp(second.picture, flow))
    if first.pose is not None and second.pose is not None and np.abs(second.pose - first.pose).max() > _FLOW_COPES:
        bones = bone_field(first.pose, second.pose - first.pose, torso, *first.grey.shape[::-1])
        rest = near_flow(first.grey, warp(second.grey, bones))
        led = rest + warp(bones, rest)
        led_error = misfit(first.picture, warp(second.picture, led))
        share = np.clip(2 * blurred(0.9 * error - led_error, 0.08 * torso), 0, 1)
        flow, error = mixed(flow, led, share), mixed(error, led_error, share)

    return Match(flow, error)


def settled(first: View, second: View, flow: np.ndarray) -> Match:
    """The flow, with nothing left of it where no movement explains the picture as well."""
    change, error = misfit(first.picture, second.picture), misfit(first.picture, warp(second.picture, flow))
    limit = np.maximum(np.minimum(error + 1, 7), 0.6 * error)
    still = np.clip((limit - change) / 1.5, 0, 1)
    return Match(flow * (1 - still)[..., None], mixed(error, change, still))


def misfit(one: Picture, other: Picture) -> np.ndarray:
    return cv2.blur(cv2.transform(cv2.absdiff(one, other), _SUM).astype(np.float32), (3, 3))


def near_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return optical_flow(first, second, finest=0, stride=4, refine=3)


def meet(forward: Match, backward: Match, onward: np.ndarray, back: np.ndarray, share: float) -> list[np.ndarray]:
    """For each pixel of the frame in between, the way to its source in each view.

    `onward` and `back` carry each view's pixels to that frame. Where several arrive, those that match well win, and
    what moves passes in front of what does not.
    """
    sums: np.ndarray = np.zeros((*forward.error.shape, 4), np.float32)
    weights: np.ndarray = np.zeros(forward.error.shape, np.float32)
    _splat(forward.flow, onward, forward.error, np.float32(1 - share), 0, sums, weights)
    _splat(backward.flow, back, backward.error, np.float32(share), 2, sums, weights)
    sums, weights = (cv2.scaleAdd(cv2.blur(a, (15, 15)), 0.01, cv2.blur(a, (3, 3))) for a in (sums, weights))
    planes = [plane / (weights + np.float32(1e-7)) for plane in cv2.split(sums)]
    return [cv2.merge(planes[:2]), cv2.merge(planes[2:])]


@kernel
def _splat(
    flow: np.ndarray,
    way: np.ndarray,
    error: np.ndarray,
    trust: np.float32,
    own: int,
    sums: np.ndarray,
    weights: np.ndarray,
) -> None:
    height, width = error.shape
    for y in range(height):
        for x in range(width):
            dx, dy, fx, fy = way[y, x, 0], way[y, x, 1], flow[y, x, 0], flow[y, x, 1]
            column, row = int(x + dx + 0.5), int(y + dy + 0.5)
            if 0 <= column < width and 0 <= row < height:
                weight = trust * (1 + 0.1 * (fx * fx + fy * fy)) / (1 + (error[y, x] / 12) ** 2)
                sums[row, column, own] -= weight * dx
                sums[row, column, own + 1] -= weight * dy
                sums[row, column, 2 - own] += weight * (fx - dx)
                sums[row, column, 3 - own] += weight * (fy - dy)
                weights[row, column] += weight
