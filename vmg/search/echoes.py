"""Repeating earlier footage where a rule's `echo` asks for it."""

import numpy as np

from ..graph.graph import MotionGraph
from ..graph.jumps import Jumps
from .prices import History
from .rules.rule import Echo

_SLACK = 3.0  # seconds from the wanted footage at which nothing is gained any more
_HORIZON, _LASTING, _STEP = 45.0, 10.0, 0.4  # seconds that an outlook covers, that it is used for, and in one row of it
_FARE, _DRIFT = 1.0, 0.05  # roughly, the cost of a jump, and of playing one frame less in a step


class Echoes:
    def __init__(self, graph: MotionGraph, jumps: Jumps, echo: Echo) -> None:
        self._echo, self._fps, self._nodes = echo, graph.library.fps, np.arange(len(graph.shot))
        self._step, shot = max(round(_STEP * self._fps), 4), np.r_[graph.shot, -1]
        # Where each node can be a step later, or just beyond the last node if nowhere. Hurrying would miss beats.
        ahead = np.minimum(self._nodes + self._step + np.array([[-1], [0]]), len(self._nodes))
        self._ahead = np.where(shot[ahead] == graph.shot, ahead, len(self._nodes))
        # A jump makes the frames before its take-off as good as those that lead as soon to its landing.
        back = np.arange(self._step)[:, None]
        self._from, self._to = ((end - back).clip(0).ravel() for end in (jumps.take_off, jumps.landing - jumps.length))
        self._made: tuple[History | None, int, np.ndarray] = None, 0, np.zeros(0)

    def costs(self, history: History, frames: np.ndarray, usual: np.ndarray) -> np.ndarray | None:
        """[frames, nodes]: the wanted footage is a gain, and is let off its `usual` price. None if none is wanted."""
        nearness = self._nearness(history, frames)
        gains = self._echo.gain.take(frames, mode="clip")[:, None] / self._fps
        return None if nearness is None else nearness * -(gains.astype(np.float32) + usual)

    def outlook(self, history: History, frame: int) -> np.ndarray:
        """Per node: minus what can be gained after this frame. The way back may be far longer than a window."""
        owner, first, table = self._made
        if owner is not history or not 0 <= frame - first < _LASTING * self._fps:
            first, table = frame, self._table(history, frame)
            self._made = history, first, table
        row, later = divmod(frame - first, self._step)
        return table[min(row, len(table) - 1), (self._nodes - later).clip(0)]

    def _table(self, history: History, first: int) -> np.ndarray:
        frames = np.arange(first, min(first + round(_HORIZON * self._fps), len(self._echo.gain)), self._step)
        nearness = self._nearness(history, frames)
        table = np.zeros((len(frames) + 1, len(self._nodes) + 1), np.float32)
        if nearness is not None:
            for row in reversed(range(len(frames))):
                onward = (table[row + 1, self._ahead] + [[_DRIFT], [0]]).min(axis=0)
                table[row, :-1] = onward - self._echo.gain[frames[row]] * self._step / self._fps * nearness[row]
                np.minimum.at(table[row], self._from, table[row, self._to] + np.float32(_FARE))
        return table

    def _nearness(self, history: History, frames: np.ndarray) -> np.ndarray | None:
        earlier = self._echo.earlier.take(frames, mode="clip").tolist()
        wanted = np.array([history.planned.get(frame, np.nan) if frame >= 0 else np.nan for frame in earlier], "f4")
        if np.isnan(wanted).all():
            return None
        return np.fmax(1 - ((self._nodes.astype("f4") - wanted[:, None]) / (_SLACK * self._fps)) ** 2, 0)
