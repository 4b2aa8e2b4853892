"""A path that grows leg by leg: to a frame on time or as soon as possible, through a run, or just onwards."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..graph.jumps import Jumps
from ..progress import Progress
from .pacing import paced, stretched
from .path import Transition
from .planner import Leg, Passage, Planner
from .prices import RETIMING, History
from .routes import Routes
from .solver import STEADY

_WAITING, _DETOUR = 12.0, 3.0  # the cost of each second before a cue that is due, and the most seconds of it to add
_RULES = 6.0  # how much the rules' costs count against waiting
_STRETCHING = 1.0  # the cost of retiming a leg at all
_CUT_SHORT = 1.0  # of landing just before a target, which holds up the next jump
_PRICED = 15.0  # seconds; a longer leg is retimed only if it must be

Wander = Callable[[Leg, History, Progress], Passage | None]


class Journey:
    """Between legs it stands on a real frame at speed 1, or has not begun."""

    def __init__(
        self, planner: Planner, tiers: Sequence[Jumps], stretch: float, history: History, progress: Progress
    ) -> None:
        """`tiers` are the sets of jumps to try in turn, each holding the one before."""
        self.planner, self.tiers, self.stretch, self.history, self._progress = (
            planner,
            tiers,
            stretch,
            history,
            progress,
        )
        self.positions: list[float] = []
        self.transitions: list[Transition] = []
        self.origin = 0  # the output frame of the first position
        self.starts = np.arange(len(planner.library))  # where it may begin
        self.routes = cache(lambda target, tier=-1: Routes(planner.graph.shot, tiers[tier], planner.hold, target))

    @property
    def now(self) -> int:
        """The output frame of the last position."""
        return self.origin + max(len(self.positions) - 1, 0)

    def distance(self, target: int) -> float:
        """The fewest frames to a node."""
        return float(self.routes(target).distances[int(self.positions[-1])]) if self.positions else 0

    def add(self, passage: Passage) -> None:
        """It begins with the frame that the journey stands on."""
        self.transitions += [replace(t, start=t.start + self.now) for t in passage[1]]
        self.positions[-1:] = passage[0].tolist()

    def play(self, run: range, steps: int) -> None:
        positions = run.start + paced(len(run) - 1, steps)
        self.history.note(positions, (), self.now)
        self.add((positions, []))

    def hurry(self, target: int, tier: int, latest: float = np.inf) -> bool:
        """Go to a node as soon as a good way allows, if that is by the output frame `latest`."""
        if not self.positions:
            self.positions = [target]
            return True
        routes, costs, fps = self.routes(target, tier), self.planner.costs, self.planner.library.fps
        wants = costs.wants.take(np.arange(round(2 * fps)) + self.now, 0, mode="clip").mean(0)
        tolls = costs.traits @ wants
        tolls = (_WAITING + _RULES * (tolls - tolls.min())) / fps
        for owed in self._owed(target):
            starts = self._starts(owed) + owed
            least, most = routes.distances[starts].min(initial=np.inf), latest - self.now - owed
            if np.isfinite(least):
                if least > most:
                    break
                longest = int(min(least + _DETOUR * fps, most))
                fares = self._fares(routes) + _WAITING * (routes.jumps.length + 1) / fps
                steps = owed + int(routes.survey(starts, longest, fares, tolls, longest).argmin())
                self.add(self._travel(routes, steps, steps, owed))
                return True
        return False

    def arrive(self, target: int | None, frame: int, tier: int) -> bool:
        """Be at a node, or at any, in exactly this output frame, by a way whose length the stretch allows."""
        routes, steps, fps = self.routes(target, tier), frame - self.now, self.planner.library.fps
        if steps < 0:
            return False
        give = int(self.stretch * steps + 1e-9)
        for owed in self._owed(target):
            lengths = np.arange(max(steps - give, owed), steps + give + 1)
            if not len(lengths):
                continue
            starts, tolls = self._starts(owed) + owed, np.zeros(len(routes.shot))
            costs = routes.survey(starts, lengths[-1] - owed, self._fares(routes), tolls, round(_PRICED * fps))
            costs = costs[lengths - owed]
            if np.isfinite(costs).any():
                if steps > _PRICED * fps or self.planner.lattice is not STEADY:  # a stretch would miss the beats
                    costs = np.where(np.isfinite(costs), 0, np.inf)
                costs += _STRETCHING * (lengths != steps) + 4 * RETIMING * (lengths - steps) ** 2 / max(steps, 1) / fps
                self.add(self._travel(routes, int(lengths[costs.argmin()]), steps, owed))
                return True
        return False

    def wander(self, frame: int, fill: Wander, open_end: bool) -> bool:
        """Go on until this output frame, following only the rules."""
        planner, alive = self.planner, self.planner.reach.alive
        if self.positions and frame <= self.now:
            return True
        if self.positions and not alive[self._starts(self._owed(None)[0]) + self._owed(None)[0]].any():
            # A dead end. Play it out if it lasts, or else find a way back.
            if not open_end and self.arrive(None, frame, 0):
                return True
            landings = np.unique(self.tiers[-1].landing + planner.hold)
            landings = landings[np.isin(landings, np.flatnonzero(alive))]
            ways = self.routes(None).from_node(int(self.positions[-1]))[landings]
            if not np.isfinite(ways).any():
                return self.arrive(None, frame, -1)
            any(self.hurry(int(landings[ways.argmin()]), tier) for tier in range(len(self.tiers)))
            if frame <= self.now:
                return True
        start = int(self.positions[-1]) if self.positions else None
        leg = Leg(np.arange(self.now, frame + 1), planner.lattice, start, self._owed(None)[0], open_end=open_end)
        passage = fill(leg, self.history, self._progress)
        if passage:
            self.add(passage)
        return passage is not None

    def _owed(self, target: int | None) -> list[int]:
        """The frames that the present shot still needs. Where nothing else works, a target excuses them."""
        began = self.transitions[-1].stop if self.transitions else self.origin
        owed = max(began + self.planner.hold - self.now, 0)
        ahead = -1 if target is None or not self.positions else target - int(self.positions[-1])
        return list(dict.fromkeys([ahead if 0 <= ahead < owed else owed, 0]))

    def _starts(self, owed: int) -> np.ndarray:
        """Where the next leg can begin, with so many frames of the same shot to follow."""
        shot, starts = self.planner.graph.shot, np.array(self.positions[-1:], int) if self.positions else self.starts
        return starts[np.r_[shot, -1][np.minimum(starts + owed, len(shot))] == shot[starts]]

    def _fares(self, routes: Routes) -> np.ndarray:
        return self.planner.prices.of_jumps(routes.jumps, self.history) + _CUT_SHORT * routes.final

    def _travel(self, routes: Routes, length: int, steps: int, owed: int) -> Passage:
        """The best surveyed way of `length` steps, in `steps` steps."""
        planner, starts = self.planner, self._starts(owed)
        starts = starts[routes.open(length - owed)[starts + owed]]
        start = int(starts[planner.prices.opening[starts].argmin()])
        frames = self.now + np.linspace(0, steps, length + 1).round().astype(int)
        leg = Leg(frames, planner.lattice if length == steps else STEADY, start, owed, routes, surveyed=True)
        passage = planner.fill(leg, self.history, self._progress)
        assert passage, "the survey found a way"
        return passage if length == steps else stretched(passage, steps, planner.hold)
