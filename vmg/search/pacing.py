"""Eased retiming: the same footage in another number of frames."""

from dataclasses import replace

import numpy as np

from .planner import Passage

_SLOWER, _FASTER = 0.32, 0.49  # the most that the speed leaves 1 by
_SLOPES = (0.02, 0.06, 0.14)  # changes of speed per frame, the gentlest first
SETTLING = 8  # frames from any speed to speed 1


def _ramps(steps: int) -> np.ndarray:
    """0, 1, 2, ..., 2, 1, 0"""
    return np.minimum(np.arange(steps), np.arange(steps)[::-1])


def fits(span: int, steps: int) -> bool:
    """Whether `span` steps of footage can take `steps` steps within the limits of speed."""
    return abs(span - steps) <= np.minimum(_SLOPES[-1] * _ramps(steps), _FASTER if span > steps else _SLOWER).sum()


def nearest_fit(span: int, steps: int) -> int:
    steps = min(max(steps, int(span / (1 + _FASTER))), int(span / (1 - _SLOWER)))
    while not fits(span, steps):
        steps += 1 if steps < span else -1
    return steps


def paced(span: int, steps: int) -> np.ndarray:
    """`steps` + 1 positions from 0 to `span`, which leave speed 1 and return to it gradually."""
    if span == steps:
        return np.arange(span + 1.0)
    limit, needed = _FASTER if span > steps else _SLOWER, abs(span - steps)
    for slope in _SLOPES:
        ramps, levels = slope * (_ramps(steps) + (not fits(span, steps))), np.linspace(0, limit, 50)
        enough = [level for level in levels if np.minimum(ramps, level).sum() >= needed]
        if enough and enough[0] <= 1.25 * needed / steps + 0.02:
            break
    shape = np.minimum(ramps, enough[0] if enough else limit)
    return np.r_[0, np.cumsum(1 + shape * (span - steps) / shape.sum())[:-1], span]


def stretched(passage: Passage, steps: int, hold: int) -> Passage:
    """A passage at speed 1, in `steps` steps. Its shots give way first, and its transitions only if they cannot."""
    positions, transitions = passage
    marks = np.array([0, *(mark for t in transitions for mark in (t.start - 1, t.stop)), len(positions) - 1])
    spans = np.diff(marks)  # a shot, a transition, a shot, ...
    given, sign = spans.copy(), 1 if steps >= len(positions) else -1

    def strain(part: int) -> float:
        """Of one more frame of change."""
        span, wanted = int(spans[part]), int(given[part]) + sign
        if wanted < 1 + part % 2 or not span:
            return np.inf
        tier = 1 if part % 2 else 3 if not fits(span, wanted) else 2 if wanted < min(span, hold) else 0
        return tier + (3 if part % 2 else 1) * abs(wanted - span) / span

    strains = np.array([strain(part) for part in range(len(spans))])
    for _ in range(abs(steps + 1 - len(positions))):
        part = int(strains.argmin())
        given[part] += sign
        strains[part] = strain(part)
    moved, result = np.r_[0, np.cumsum(given)].tolist(), np.full(steps + 1, np.nan)
    for part in range(0, len(spans), 2):
        result[moved[part] : moved[part + 1] + 1] = positions[marks[part]] + paced(spans[part], given[part])
    changed = zip(transitions, moved[1::2], moved[2::2], strict=False)
    return result, [replace(t, start=left + 1, length=landed - left - 1) for t, left, landed in changed]


def settled(position: float, speed: float) -> np.ndarray:
    """The positions that follow this one until they are on a real frame at speed 1. It may be there already."""
    if position % 1 == 0 and abs(abs(speed) - 1) < 1e-6:
        return np.zeros(0)
    speeds = np.linspace(speed, np.sign(speed), SETTLING + 1)[1:]
    node, ramps = round(position + speeds.sum()), _ramps(SETTLING)
    speeds += (node - position - speeds.sum()) * ramps / ramps.sum()
    return np.r_[position + np.cumsum(speeds)[:-1], node]
