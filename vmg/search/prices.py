"""What each choice costs. Every solver pays these prices."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..graph.jumps import Jumps
from ..library.library import Library
from .path import Transition
from .solver import Lattice

_JUMP, _SEAM = 0.2, 3.0  # the cost of any jump, and per unit of its squared difficulty
_SAME_JUMP = 0.5  # more, for each time that it was taken before
_RESTLESS, _PATIENCE = 2.0, 15.0  # a jump is this much cheaper once a shot has lasted this many seconds
_FADING = 20.0  # seconds in which the extra cost of freshly shown footage falls to 1/e
RETIMING, OFF_FRAME, CHANGE = 4.0, 0.1, 0.003  # per second of squared log speed, and between frames; per change
_OPENING = 6.0  # how strongly the seed chooses where in the footage to begin
_WHIM = 0.3  # per second: the spread of the seeded preferences


@dataclass(frozen=True)
class Settings:
    min_shot: float  # seconds
    repetition: float  # weights
    smoothness: float
    seed: int


class History:
    """What has been shown so far."""

    def __init__(self, nodes: int) -> None:
        self.shown = np.zeros(nodes)  # per node: how often
        self.last_shown = np.full(nodes, -np.inf)  # in which output frame
        self.taken: Counter[tuple[int, int]] = Counter()  # per take-off and landing
        self.unbroken = 0  # frames since the last transition
        self.planned: dict[int, float] = {}  # per output frame: its position

    def note(self, positions: np.ndarray, transitions: Iterable[Transition], now: int, weight: float = 1) -> None:
        self.taken.update((transition.take_off, transition.landing) for transition in transitions)
        for here, there in pairwise(np.ceil(positions)):
            if here < there:  # never across a transition
                self.shown[int(here) : int(there)] += weight
                self.last_shown[int(here) : int(there)] = now
            self.unbroken = 0 if np.isnan(here) else self.unbroken + 1


class Prices:
    """Per output frame, unless they are a jump's."""

    def __init__(self, library: Library, jump_count: int, settings: Settings) -> None:
        self._fps, self._settings = library.fps, settings
        random, nodes = np.random.default_rng(settings.seed), len(library)
        whim = gaussian_filter1d(random.normal(size=nodes), 2 * self._fps, mode="wrap")
        self._whim = _WHIM * (whim - whim.mean()) / whim.std() / self._fps
        self._luck = 0.5 * random.random(jump_count)
        self.opening = _OPENING * np.cos(2 * np.pi * (np.arange(nodes) / nodes + random.random()))

    def of_nodes(self, history: History, now: int) -> np.ndarray:
        """Besides what the rules ask."""
        freshness = np.exp((history.last_shown - now) / (_FADING * self._fps))
        return self._whim + self._settings.repetition * (1.5 * np.log2(1 + history.shown) + freshness) / self._fps

    def of_jumps(self, jumps: Jumps, history: History) -> np.ndarray:
        taken = np.zeros(len(jumps))
        for jump in np.flatnonzero(np.isin(jumps.take_off, [take_off for take_off, _ in history.taken])):
            taken[jump] = history.taken[jumps.take_off[jump], jumps.landing[jump]]
        fresh = self._settings.smoothness * (_JUMP + _SEAM * jumps.cost**2) + np.resize(self._luck, len(jumps))
        restless = _RESTLESS * min(history.unbroken / self._fps / _PATIENCE, 1)  # replaying the source repeats it too
        return np.maximum(fresh + self._settings.repetition * (_SAME_JUMP * taken - restless), -0.1)

    def of_speeds(self, lattice: Lattice, slow: np.ndarray) -> np.ndarray:
        """[frames, speeds]"""
        pace = np.log(lattice.speeds)
        return (slow[:, None] * pace + RETIMING * pace**2) / self._fps
