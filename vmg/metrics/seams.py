"""Whether a transition is as sharp and as smooth as real footage.

reference = Reference([Subject.track(FileFrames(footage))])  # once
seams = reference.score(Subject.track(FileFrames(result)), transitions(report))
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import UserError
from ..flow import magnitude
from ..progress import Progress, silent
from .subject import Subject

_SHARP_SIDE, _SMOOTH_SIDE = 3, 6  # frames on each side that softness and jolt are relative to
_CELLS = 24
_TINY = 1e-6  # so that a blank or frozen picture has ratios of 1


@dataclass(frozen=True)
class Seam:
    start: int
    length: int
    softness: float
    softness_limit: float  # the 2nd percentile in the reference footage
    jolt: float
    jolt_limit: float  # the 98th
    hidden: bool


class Series:
    """Gradient energy and change of flow in each frame of a span.

    Both are kept as means over a grid of cells, so that one box can serve all the frames of a window, whatever the
    window. A box for each frame would make an arm that rises look like a picture that softens.
    """

    def __init__(self, subject: Subject, span: range, progress: Progress = silent) -> None:
        self.subject, self.span = subject, span
        self._energy, self._change = np.zeros((2, len(span), _CELLS, _CELLS), np.float32)
        before = None
        for row, (grey, flow) in enumerate(subject.moving(span)):
            progress(f"Measuring seams in {subject.frames.name}", span[row], len(subject.frames))
            across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
            self._energy[row] = _cells(across * across + down * down)
            if before is not None:
                self._change[row - 1] = _cells(magnitude(flow - before))
            before = flow

    def ratios(self, window: range) -> tuple[float, float]:
        """Softness and jolt. A change of flow belongs to the window if any of its three frames does."""
        around = _around(window, self.span)
        weights = self._weights(around)
        rows = slice(around.start - self.span.start, around.stop - self.span.start)
        energy, change = (np.tensordot(cells[rows], weights) + _TINY for cells in (self._energy, self._change))
        frames = np.array(around)
        away = np.maximum(window.start - frames, frames - window[-1])
        softness = energy[away <= 0].min() / energy[(away > 0) & (away <= _SHARP_SIDE)].mean()
        change, away = change[1:-1], away[1:-1]
        return float(softness), float(change[away <= 1].max() / change[away > 1].max())

    def _weights(self, frames: range) -> np.ndarray:
        """Each cell's share of the person's box."""
        region, box = self.subject.region, self.subject.box(frames.start, frames.stop)
        edges = np.linspace(region[:2], region[2:], _CELLS + 1)
        columns, rows = np.diff(edges.clip(box[:2], box[2:]), axis=0).T
        return np.outer(rows / rows.sum(), columns / columns.sum())


class Reference:
    """Real footage, measured once. It scores any number of results."""

    def __init__(self, footage: Iterable[Subject], progress: Progress = silent) -> None:
        self._shots = [Series(subject, shot, progress) for subject in footage for shot in subject.shots]
        self._limits: dict[int, tuple[float, float]] = {}

    def limits(self, length: int, progress: Progress = silent) -> tuple[float, float]:
        """The least softness and the most jolt, from every window that lies inside a shot with both its sides."""
        if length not in self._limits:
            ratios = []
            for shot in self._shots:
                for start in range(shot.span.start + _SMOOTH_SIDE, shot.span.stop - _SMOOTH_SIDE - length + 1):
                    progress("Measuring real footage", start, len(shot.subject.frames))
                    ratios.append(shot.ratios(range(start, start + length)))
            if not ratios:
                raise UserError(f"The reference footage has no shot of {length + 2 * _SMOOTH_SIDE} frames or more.")
            softness, jolt = np.transpose(ratios)
            self._limits[length] = float(np.percentile(softness, 2)), float(np.percentile(jolt, 98))
        return self._limits[length]

    def score(self, result: Subject, windows: Sequence[range], progress: Progress = silent) -> list[Seam]:
        """Only the frames around the windows are read. At an end of the video, the frames that exist are the side."""
        seams, whole = [], range(len(result.frames))
        for window in windows:
            if not window or window.start < 0 or window.stop > len(whole):
                raise UserError(f"Frames {window.start} to {window.stop - 1} are not in {result.frames.name}.")
            if max(window.start, len(whole) - window.stop) < 3:
                raise UserError(f"{result.frames.name} has too few real frames beside its transition to judge it.")
            softness, jolt = Series(result, _around(window, whole), progress).ratios(window)
            least, most = self.limits(len(window), progress)
            seams.append(Seam(window.start, len(window), softness, least, jolt, most, softness > least and jolt < most))
        return seams


def _around(window: range, within: range) -> range:
    return range(max(window.start - _SMOOTH_SIDE, within.start), min(window.stop + _SMOOTH_SIDE, within.stop))


def _cells(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
