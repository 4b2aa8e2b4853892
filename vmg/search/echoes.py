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
        # How far each node can be a step later, and whether that is in its shot. Hurrying would miss beats.
        self._ahead = [
            (step, (shot.take(self._nodes + step, mode="clip") == graph.shot).astype(np.float32))
            for step in (self._step - 1, self._step)
        ]
        # A jump makes the frames before its take-off as good as those that lead as soon to its landing.
        back = np.arange(self._step)[:, None]
        self._from, self._to = ((end - back).clip(0).ravel() for end in (jumps.take_off, jumps.landing - jumps.length))
        self._made: tuple[History | None, int, np.ndarray] = None, 0, np.zeros(0)

    def costs(self, history: History, frames: np.ndarray, nodes: np.ndarray, usual: np.ndarray) -> np.ndarray | None:
        """[frames, nodes]: the wanted footage is a gain, and is let off its `usual` price. None if none is wanted."""
        wanted = self._wanted(history, frames)
        if np.isnan(wanted).all():
            return None
        gains = self._echo.gain.take(frames, mode="clip")[:, None] / self._fps
        return self._nearness(nodes, wanted[:, None]) * -(gains.astype(np.float32) + usual[nodes].astype(np.float32))

    def tolls(self, history: History, frames: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """Per node: roughly, the mean of those costs."""
        costs = self.costs(history, frames[:: len(frames) // 4 + 1], self._nodes, usual)
        return np.zeros(len(usual)) if costs is None else costs.mean(axis=0)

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
        wanted, slack = self._wanted(history, frames), int(_SLACK * self._fps) + 1
        table = np.zeros((len(frames) + 1, len(self._nodes)), np.float32)
        for row in reversed(range(np.flatnonzero(~np.isnan(wanted)).max(initial=-1) + 1)):
            here, later = table[row], np.r_[table[row + 1], np.zeros(self._step, np.float32)]
            dawdling, playing = (later[step : step + len(here)] * stays for step, stays in self._ahead)
            np.minimum(dawdling + np.float32(_DRIFT), playing, out=here)
            if not np.isnan(wanted[row]):
                near = self._nodes[max(int(wanted[row]) - slack, 0) : int(wanted[row]) + slack + 1]
                here[near] -= self._echo.gain[frames[row]] * self._step / self._fps * self._nearness(near, wanted[row])
            offers = here[self._to] + np.float32(_FARE)
            worthwhile = np.flatnonzero(offers < 0)
            np.minimum.at(here, self._from[worthwhile], offers[worthwhile])
        return table

    def _wanted(self, history: History, frames: np.ndarray) -> np.ndarray:
        """For each frame, the position that it should repeat, or NaN."""
        earlier = self._echo.earlier.take(frames, mode="clip").tolist()
        return np.array([history.planned.get(frame, np.nan) if frame >= 0 else np.nan for frame in earlier], "f4")

    def _nearness(self, nodes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return np.fmax(1 - ((nodes.astype("f4") - wanted) / (_SLACK * self._fps)) ** 2, 0)
