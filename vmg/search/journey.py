"""A path that grows leg by leg: to a frame on time or as soon as possible, through a run, or just onwards."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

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
_PAUSING = 1.5  # per second: the cost of a link that lasts longer than it needs
_REMEMBERED = 64  # targets whose routes are kept
_PRICED = 15.0  # seconds; a longer leg is retimed only if it must be

Wander = Callable[[Leg, History, Progress], Passage | None]


class Journey:
    """Between legs it stands on a real frame at speed 1, or has not begun."""

    def __init__(
        self,
        planner: Planner,
        tiers: Sequence[Jumps],
        stretch: float,
        may_pause: bool,
        history: History,
        progress: Progress,
    ) -> None:
        """`tiers` are the sets of jumps to try in turn, each holding the one before."""
        self.planner, self.tiers, self.stretch, self.history = planner, tiers, stretch, history
        self._may_pause, self._progress = may_pause, progress
        self.positions: list[float] = []
        self.transitions: list[Transition] = []
        self.origin = 0  # the output frame of the first position
        self.starts = np.arange(len(planner.library))  # where it may begin
        self.routes = lru_cache(_REMEMBERED)(
            lambda target, tier=-1: Routes(planner.graph.shot, tiers[tier], planner.hold, target)
        )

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

    def warnings(self) -> list[str]:
        """About the jumps that only a later tier has."""
        good, every = (set(zip(j.take_off, j.landing, strict=True)) for j in (self.tiers[0], self.tiers[-1]))
        hard, fps = every - good, self.planner.library.fps
        times = [f"{t.start / fps:.1f} s" for t in self.transitions if t.start >= 0 and (t.take_off, t.landing) in hard]
        return [f"There was no clean way, so the jumps at these times may show: {', '.join(times)}."] * bool(times)

    def mark(self) -> tuple[int, int]:
        return len(self.positions), len(self.transitions)

    def back_to(self, mark: tuple[int, int]) -> None:
        del self.positions[mark[0] :], self.transitions[mark[1] :]

    def play(self, run: range, steps: int) -> None:
        positions = run.start + paced(len(run) - 1, steps)
        self.history.note(positions, (), self.now)
        self.add((positions, []))

    def hurry(self, target: int, tier: int, latest: float = np.inf) -> bool:
        """Go to a node as soon as a good way allows, if that is by the output frame `latest`."""
        if not self.positions:
            self.positions = [target]
            return True
        routes, fps = self.routes(target, tier), self.planner.library.fps
        tolls = (_WAITING + _RULES * self._tolls()) / fps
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
        give, tolls = int(self.stretch * steps + 1e-9), self.planner.prices.of_nodes(self.history, self.now)
        tolls -= np.median(tolls)  # so that no length is favoured
        for owed in self._owed(target):
            lengths = np.arange(max(steps - give, owed), steps + give + 1)
            if not len(lengths):
                continue
            starts = self._starts(owed) + owed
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

    def pause_or(self, attempt: Callable[[], bool], target: int | None, frame: int) -> bool:
        """Make the attempt to fill the time until a frame, unless the rules would much rather see the person wait.

        Short clips have nothing to idle on but other actions. There, a link between two clips takes up the time.
        """
        pause, mark, tolls = self._pause(target, frame), self.mark(), self._tolls()
        done = attempt()
        if pause is None:
            return done
        shown, (link,) = np.array(self.positions[mark[0] :]), pause[1]
        shown = shown[np.isfinite(shown)].astype(int)
        if not done or (len(shown) and tolls[shown].mean() > tolls[[link.take_off, link.landing]].min() + _PAUSING):
            self.back_to(mark)
            self.add(pause)
        return True

    def _pause(self, target: int | None, frame: int) -> Passage | None:
        """To this shot's end, and slowly on to the beginning of the target's. Either end may be this same shot."""
        shot, links, here = (
            self.planner.graph.shot,
            self.tiers[0],
            int(self.positions[-1]) if self.positions else target,
        )
        if not self._may_pause or here is None:
            return None
        end = int(np.searchsorted(shot, shot[here] + 1)) - 1
        beginning = int(np.searchsorted(shot, shot[here if target is None else target]))
        before = np.arange(here if self.positions else end, end + 1)
        after = np.arange(beginning, (beginning if target is None else target) + 1)
        length = frame - self.now + 1 - len(before) - len(after)
        if not ((links.take_off == end) & (links.landing == beginning) & (links.length <= length)).any():
            return None
        return np.r_[before, np.full(length, np.nan), after], [
            Transition.within(shot, len(before), length, end, beginning)
        ]

    def _tolls(self) -> np.ndarray:
        """Per node and second: what the rules ask at present, over the least."""
        costs, soon = self.planner.costs, self.now + np.arange(round(2 * self.planner.library.fps))
        tolls = costs.traits @ costs.wants.take(soon, 0, mode="clip").mean(0)
        return tolls - tolls.min()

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
