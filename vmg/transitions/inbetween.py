"""Guide poses for a gap, from the poses on each side of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Gap:
    """`count` missing poses between two runs of consecutive known ones. Each run has at least one."""

    before: np.ndarray  # [B, 33, 3]: x and y in pixels, and visibility in 0..1
    after: np.ndarray  # [A, 33, 3]
    count: int
    fps: float

    @property
    def phase(self) -> np.ndarray:
        """[count, 1, 1]: how far each missing frame lies from the last known pose (0) to the next (1)."""
        return (np.arange(1, self.count + 1) / (self.count + 1))[:, None, None]


Inbetweener = Callable[[Gap], np.ndarray]
"""Gives the missing poses as [count, 33, 2] pixels."""


def linear(gap: Gap) -> np.ndarray:
    """Each joint moves in a straight line at constant speed."""
    return (1 - gap.phase) * gap.before[-1, :, :2] + gap.phase * gap.after[0, :, :2]


def cubic(gap: Gap) -> np.ndarray:
    """A Hermite curve: each joint leaves and arrives with the velocity that it has on that side."""
    before, after = gap.before[-2:, :, :2], gap.after[:2, :, :2]
    steps, t = gap.count + 1, gap.phase
    chord = after[0] - before[-1]
    leaving, arriving = (before[-1] - before[0]) * steps, (after[-1] - after[0]) * steps
    return linear(gap) + t * (1 - t) * ((1 - t) * (leaving - chord) - t * (arriving - chord))
