"""Finding actions without labels: cut where the body comes home or starts doing something else, then group."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.ndimage import maximum_filter1d
from scipy.signal import find_peaks

from .body import FORWARD, OUT, RUNNING, UP, Body

_SHORTEST, _LONGEST = 0.8, 12.0  # seconds
_PAUSE = 1.5  # seconds at home that are a segment of their own
_AWAY = 0.3  # the least effort that is an action
_SLACK = np.array([0, 0, 0.15, 0.15, 0.1, 0.1])  # what tracking alone adds to the hands, trunk, knees and feet
_HOME = 0.4  # the share of the efforts on either side that a dip must go below to part them
_CUT = 0.35  # the cost of a cut, in seconds of squared difference
_ALIKE = 0.6  # the distance between two segments' summaries up to which they share a letter
_WEIGHTS = {"hands": 0.25, "lift": 0.75, "trunk": 1.5, "feet": 0.5, "shake": 1, "pace": 1, "course": 2, "turn": 1}


@dataclass(frozen=True)
class Segment:
    take: int  # which of the bodies
    frames: range
    letter: str  # the same for segments that look alike


def segment(bodies: Sequence[Body]) -> list[Segment]:
    """Every frame of these recordings, in order. Letters run from A in order of appearance, to Z at most."""
    parts, summaries = [], []
    for take, body in enumerate(bodies):
        efforts = _efforts(body)
        effort = np.linalg.norm(efforts, axis=1)
        for start, stop in pairwise(_homecomings(effort, body.fps)):
            for first, last in pairwise(start + _changes(efforts[start:stop], body.fps)):
                parts.append((take, range(first, last)))
                summaries.append(_summary(body[range(first, last)], effort[first:last]))
    groups = np.ones(len(parts), int)
    if len(parts) > 1:
        tree = linkage(summaries, "average")
        groups = fcluster(tree, max([_ALIKE, *tree[: 1 - len(ascii_uppercase), 2]]), "distance")
    letters = dict(zip(dict.fromkeys(groups), ascii_uppercase, strict=False))
    return [Segment(*part, letters[group]) for part, group in zip(parts, groups, strict=True)]


def _efforts(body: Body) -> np.ndarray:
    """[T, K]: how far each part of the body is from this person's rest, about 1 in a full action."""
    travel = body.smoothed(body.travel[:, [OUT, FORWARD]], 0.25)
    speed = np.linalg.norm(travel, axis=1, keepdims=True)
    going = np.clip((speed - 0.4) / 0.5, 0, 1)
    posture = np.column_stack([body.hands[..., UP], body.lean[:, 1], 3 * body.crouch, body.feet[..., UP]])
    posture = body.smoothed(posture - np.percentile(posture, 3, axis=0) - _SLACK, 0.08).clip(0, 1)
    turning = np.tanh(3 * body.smoothed(body.turn, 0.8))[:, None]
    gait = np.hstack([travel / (speed + 0.1), np.tanh(np.log(speed / RUNNING + 0.01)), turning])
    return np.hstack([(1 - going) * posture, going * gait])


def _homecomings(effort: np.ndarray, fps: float) -> list[int]:
    """Both ends, the dips between two efforts, and the ends of each long pause."""
    peaks = find_peaks(np.r_[0, effort, 0], prominence=_AWAY / 2, height=_AWAY)[0] - 1
    shortest, margin, cuts = round(_SHORTEST * fps), round(0.3 * fps), []
    for left, right in pairwise([0, *peaks, len(effort) - 1]):
        between = effort[left : right + 1]
        level = _HOME * min((effort[end] for end in (left, right) if end in peaks), default=0)
        home = left + np.flatnonzero(between < min(level, between.min() + _AWAY / 3))
        if len(home) > _PAUSE * fps:
            calm = home[effort[home] <= np.median(effort[home]) + 0.01]  # a slow action starts well inside `home`
            cuts += [calm[0] + margin] * (left in peaks) + [calm[-1] - margin] * (right in peaks)
        elif len(home) and left in peaks and right in peaks:
            cuts.append(home[len(home) // 2])
    kept = [0]
    for cut in cuts:
        if kept[-1] + shortest <= cut <= len(effort) - shortest:
            kept.append(int(cut))
    return [*kept, len(effort)]


def _changes(efforts: np.ndarray, fps: float) -> np.ndarray:
    """The cuts, with both ends, that best explain which parts are at work. Frames near rest fit anywhere."""
    effort = np.linalg.norm(efforts, axis=1, keepdims=True)
    kinds, weights = efforts / np.maximum(effort, _AWAY), np.minimum(effort, 1) ** 2 / fps + 1e-9
    places = np.r_[0 : len(efforts) : max(round(fps / 10), 1), len(efforts)]
    mass, total = (np.pad(values.cumsum(0), ((1, 0), (0, 0)))[places] for values in (weights, weights * kinds))
    best, before = np.r_[0, np.full(len(places) - 1, np.inf)], np.zeros(len(places), int)
    firsts, lasts = (np.searchsorted(places, places - span * fps, "right") for span in (_LONGEST, _SHORTEST))
    for end in np.flatnonzero(lasts):
        starts = slice(firsts[end], lasts[end])
        costs = best[starts] + _CUT - ((total[end] - total[starts]) ** 2).sum(1) / (mass[end] - mass[starts])[:, 0]
        best[end], before[end] = costs.min(), firsts[end] + costs.argmin()
    cuts = [len(places) - 1]
    while cuts[-1]:
        cuts.append(before[cuts[-1]])
    return places[cuts[::-1]]


def _summary(body: Body, effort: np.ndarray) -> np.ndarray:
    """What the segment looks like at its height."""
    weights = np.minimum(effort, 1) ** 2 + 1e-3

    def mean(values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=0, weights=weights)

    travel = mean(body.travel[:, [OUT, FORWARD]])
    speed = np.linalg.norm(travel)
    going = np.clip((speed - 0.3) / 0.5, 0, 1)
    lift = body.hands[..., UP]
    raised = np.clip((lift + 0.7) / 0.4, 0, 1)
    steady = maximum_filter1d(1 - raised, round(0.8 * body.fps) + 1, axis=0, mode="constant", cval=1) < 0.5
    shaking = np.linalg.norm(body.hands - body.smoothed(body.hands, 0.15), axis=-1) * steady
    parts = {
        "hands": (1 - going) * mean(body.hands),
        "lift": (1 - going) * mean(raised),
        "trunk": (1 - going) * np.r_[mean(body.lean), 2 * mean(body.crouch)],
        "feet": (1 - going) * np.percentile(body.feet[..., UP] - body.feet[:, ::-1, UP], 95, axis=0),
        "shake": (1 - going) * np.tanh(np.percentile(shaking, 80, axis=0) / 0.03).max(keepdims=True),
        "pace": np.r_[going, np.log(speed + 1)],
        "course": going * travel / (speed + 0.1),
        "turn": np.tanh(body.turn.sum(keepdims=True) / body.fps),
    }
    return np.concatenate([_WEIGHTS[name] * values.ravel() for name, values in parts.items()])
