"""Footage whose frame rate was raised, as from 24 or 25 to 30, shows a frame twice at regular intervals."""

from collections.abc import Mapping

import cv2
import numpy as np

from ..media.colour import Picture

REACH = 24  # frames on each side of a gap in which the pattern is sought
_PERIODS = range(2, 9)
_REPEAT = 0.35  # a repeated frame changes by less than this share of what its neighbours do
_FAINT = 0.05  # levels; in a still picture nothing counts as a repeat


def change(one: Picture, other: Picture) -> float:
    """Root mean square, in levels. Compression leaves a little even in a repeated frame."""
    return cv2.norm(one, other) / one.size**0.5


def repeats(changes: Mapping[int, float], gap: range, frames: np.ndarray) -> np.ndarray:
    """Which of `frames` repeat the one before, if the pattern around a gap goes on through it.

    `changes` holds each frame's `change` from the one before, wherever both are real.
    """
    around = range(gap.start - REACH, gap.stop + REACH)
    known = np.array([frame for frame in around if all(frame + step in changes for step in (-1, 0, 1))], int)
    ratios = [(changes[f] + _FAINT) / ((changes[f - 1] * changes[f + 1]) ** 0.5 + _FAINT) for f in known]
    evidence = np.log(_REPEAT / np.array(ratios)).clip(-1, 1)
    score, period, phase = max((evidence[known % p == k].sum(), p, k) for p in _PERIODS for k in range(p))
    return (frames % period == phase) & (score > 1)  # one repeated frame is no pattern
