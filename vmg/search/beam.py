"""Beam search: a few hundred paths grow a frame at a time, and the best decides the frame a short while back.

The look-ahead is shorter than a jump and its shot, so paths are ranked by their cost so far plus an outlook: what
going on from there would cost, were the rules to keep asking what they have asked lately.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel
from ..errors import UserError
from ..graph.graph import MotionGraph, hold_frames
from ..graph.jumps import Jumps, reach
from ..progress import Progress
from .path import Transition
from .planner import ENDING_MID_JUMP, Leg, Passage, Planner
from .prices import CHANGE, OFF_FRAME, History, Prices, Settings
from .routes import Routes
from .rules.rule import Costs
from .solver import Lattice

_WIDTH = 300
_HORIZON, _MEMORY, _REFRESH = 3.0, 0.7, 0.4  # seconds: that the outlook covers, that "lately" does, and that it lasts
_UNSETTLED = 5.0  # the cost of ending between frames, or at another speed than 1
_HURRY = 15.0  # the cost of each second until the runs that are asked for have played

# The rows of a table of paths. For `forced` frames a path plays on at speed 1, through a transition and the shot that
# must follow; inside a transition its place is in the run-up to the landing. `stage` counts the beginnings and ends of
# the runs that it has played.
_PLACE, _SPEED, _JUMP, _FORCED, _STAGE, _PARENT = range(6)


@dataclass(frozen=True, eq=False)
class Frame:
    """An output frame that is final."""

    index: int
    position: float  # NaN inside a transition
    transition: Transition | None = None  # the one that it is inside


class Beam:
    def __init__(
        self,
        graph: MotionGraph,
        jumps: Jumps,
        lattice: Lattice,
        settings: Settings,
        look_ahead: float,
        history: History,
        start: int | None = None,
        earliest: int = 0,
        count: int | None = None,
    ) -> None:
        """Frame 0 shows the node `start`, and `earliest` frames play before any jump. `count` is the whole length."""
        self._shot, self._fps, self._lattice, self._history = graph.shot, graph.library.fps, lattice, history
        self._hold, self._lag = hold_frames(graph.library, settings.min_shot), int(look_ahead * self._fps + 1e-6)
        found, nodes = reach(self._shot, jumps, self._hold), np.arange(len(self._shot))
        jumps, self._alive, self._count = jumps[found.usable], found.alive, count
        self._prices, self._order = Prices(graph.library, len(jumps), settings), np.argsort(jumps.take_off)
        self._priced, self._jumps = jumps, jumps[self._order]
        self._leaving = np.searchsorted(self._jumps.take_off, np.arange(len(nodes) + 1))
        exits = np.full(self._shot[-1] + 1, -1)
        np.maximum.at(exits, self._shot[jumps.take_off], jumps.take_off)
        self._last_exit, self._can_stop = exits[self._shot] * lattice.division, _stopping(lattice)
        self._outlook, self._discount = np.where(found.alive, 0, np.inf), np.exp(-1 / (_HORIZON * self._fps))

        starts = nodes if start is None else nodes[[start]]
        starts = starts[(starts + earliest) * lattice.division <= self._last_exit[starts]]
        self._paths = np.zeros((6, len(starts)), int)
        self._paths[:_STAGE] = np.broadcast_arrays(starts * lattice.division, lattice.division, -1, earliest)
        self._costs = self._prices.opening[starts]
        self._trail: deque[np.ndarray] = deque()  # the paths at each frame that is not final yet
        self._seen, self._lately, self._unnoted = 0, np.zeros(0), list[Frame]()
        self._runs: list[tuple[range, np.ndarray]] = []
        self._tabulate_runs()

    def ask(self, choices: tuple[range, ...], name: str) -> None:
        """Play one of these runs whole, as soon as those asked for before have played."""
        done = int(self._paths[_STAGE].min()) // 2
        self._runs, self._paths[_STAGE] = self._runs[done:], self._paths[_STAGE] - 2 * done
        best = self._paths[:, 0]
        here = self._runs[-1][0][-1] if self._runs else best[_PLACE] // self._lattice.division + best[_FORCED]
        options = [(run, Routes(self._shot, self._jumps, self._hold, run[0]).distances) for run in choices]
        options = [(run, far) for run, far in options if self._alive[run[-1]] and np.isfinite(far[here])]
        if not options:
            raise UserError(f"No way leads both to and from “{name}”. Film it from and back to the usual pose.")
        self._runs.append(min(options, key=lambda option: option[1][here]))
        self._tabulate_runs()

    def push(self, costs: Costs) -> list[Frame]:
        """Take the costs of some more frames, and give the frames that this makes final."""
        slow = np.zeros(len(costs.wants)) if costs.slow is None else costs.slow
        frames = []
        for wants, speeds in zip(costs.wants / self._fps, self._prices.of_speeds(self._lattice, slow), strict=True):
            share = 1 / min(_MEMORY * self._fps, self._seen + 1)
            self._lately = self._lately + share * (wants - self._lately) if len(self._lately) == len(wants) else wants
            if self._seen % max(round(_REFRESH * self._fps), 1) == 0:
                self._refresh(costs.traits)
            self._step(wants, costs.traits, speeds)
            if len(self._trail) > self._lag:
                frames.append(self._commit())
        return frames

    def finish(self) -> list[Frame]:
        """Make the frames of the look-ahead final too."""
        return [self._commit() for _ in range(len(self._trail))]

    def _tabulate_runs(self) -> None:
        """Per stage and node: the frames until every run has played."""
        nodes, rows = np.arange(len(self._shot)), [np.zeros(len(self._shot))]
        for run, far in reversed(self._runs):
            after = rows[0][run[-1]]
            rows[:0] = [far + len(run) - 1 + after, np.maximum(run[-1] - nodes, 0) + after]
        self._to_go = np.array(rows)
        self._marks = np.array([*(node for run, _ in self._runs for node in (run[0], run[-1])), -len(nodes)])

    def _refresh(self, traits: np.ndarray) -> None:
        positions = np.array([frame.position for frame in self._unnoted])
        self._history.note(positions, passage_of(self._unnoted[1:])[1], self._seen)
        del self._unnoted[:-1]
        self._extra = self._prices.of_nodes(self._history, self._seen)
        self._fares = self._prices.of_jumps(self._priced, self._history)[self._order]
        self._usual = traits @ self._lately + self._extra
        resume, later = self._jumps.landing + self._hold, self._discount ** (self._jumps.length + 1 + self._hold)
        fares = self._fares + self._usual[resume] * (1 - later) / (1 - self._discount)
        for _ in range(3 if self._seen else 12):
            _sweep(self._outlook, self._usual, self._shot, self._leaving, resume, fares, later, self._discount)

    def _successors(self, speed_costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every way for every path to go on by one frame, and its cost before that of the frame itself."""
        lattice, jumps, paths = self._lattice, self._jumps, self._paths.copy()
        paths[_PARENT] = np.arange(paths.shape[1])
        free, forced = np.flatnonzero(paths[_FORCED] == 0), np.flatnonzero(paths[_FORCED])
        change = np.repeat([0, -1, 1, 0], [len(free)] * 3 + [len(forced)])
        played = paths.take(np.concatenate([free, free, free, forced]), 1)
        played[_SPEED] += change
        played[_PLACE] += played[_SPEED]
        row = played[_SPEED] - lattice.slowest
        possible = (row >= 0) & (row < len(speed_costs))
        row *= possible
        room = self._last_exit.take((played[_PLACE] - played[_SPEED]) // lattice.division, mode="clip") - played[_PLACE]
        possible &= (played[_FORCED] > 0) | (room >= 0) & self._can_stop[
            np.minimum(abs(room), len(self._can_stop) - 1), row
        ]
        played[_JUMP, played[_FORCED] == 0] = -1
        played[_FORCED] -= played[_FORCED] > 0
        played_costs = speed_costs[row] + CHANGE * np.abs(change)

        place, speed, stage = paths[_PLACE, free], paths[_SPEED, free], paths[_STAGE, free]
        ready = free[(speed == lattice.division) & (place % lattice.division == 0) & (stage % 2 == 0)]
        node = paths[_PLACE, ready] // lattice.division
        first, counts = self._leaving[node], self._leaving[node + 1] - self._leaving[node]
        jump = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
        jumped, length = paths[:, ready.repeat(counts)], jumps.length[jump]
        jumped[_PLACE], jumped[_JUMP] = (jumps.landing[jump] - length) * lattice.division, jump
        jumped[_FORCED] = length + self._hold
        fares = self._fares[jump] + ENDING_MID_JUMP * (self._seen + length >= (self._count or np.inf))
        found = np.hstack([played.compress(possible, 1), jumped])
        return found, self._costs[found[_PARENT]] + np.concatenate([played_costs[possible], fares])

    def _step(self, wants: np.ndarray, traits: np.ndarray, speed_costs: np.ndarray) -> None:
        paths, costs = self._successors(speed_costs) if self._seen else (self._paths, self._costs)
        place, speed, jump, forced, stage, _ = paths
        division, jumps = self._lattice.division, self._jumps
        (low, part), high = divmod(place, division), -(-place // division)
        to_landing = np.where(jump >= 0, jumps.landing[jump] - low, 0)
        leaving = to_landing > (jumps.length[jump] + 1) // 2
        shown = np.where(leaving, jumps.take_off[jump] + jumps.length[jump] + 1 - to_landing, low)
        pair = np.array([shown, shown + high - low])
        here, there = traits.take(pair, 0, mode="clip") @ wants + self._extra.take(pair, mode="clip")
        costs = costs + here + (there - here) * part / division + OFF_FRAME / self._fps * (part > 0)
        if self._seen + 1 == self._count:  # so that another search can go on from here
            costs += _UNSETTLED * ((part > 0) | (speed != division))

        resume, later = high + forced, self._discount**forced
        ranks = costs + self._usual[resume] * (1 - later) / (1 - self._discount) + later * self._outlook[resume]
        if self._runs:
            for _ in range(2):  # a run may be a single frame
                past = place - self._marks[stage] * division
                stage += (to_landing <= 0) & (past >= 0) & (past < speed) & (stage < len(self._marks) - 1)
            mark = self._marks[stage]
            on_the_way = (low + np.maximum(to_landing, 0) <= mark) & (mark <= resume)
            ahead = np.where(on_the_way, mark, resume)
            waiting = stage < len(self._marks) - 1
            to_go = self._to_go[stage, ahead] + (ahead - place / division) * waiting
            delay = (
                _HURRY / self._fps * waiting * (1 + 1.5 * np.abs(speed / division - 1))
            )  # so that haste gains nothing
            costs, ranks = costs + delay, ranks + delay + _HURRY / self._fps * np.minimum(to_go, 1e6)

        order = np.argsort(ranks)
        keys = ((place * 16 + speed) * 4096 + forced) * (len(jumps) + 1) + jump + 1
        unique = np.unique((keys * len(self._marks) + stage)[order], return_index=True)[1]
        kept = order[np.sort(unique)[:_WIDTH]]
        self._paths, self._costs = paths.take(kept, 1), costs[kept]
        self._trail.append(self._paths.copy())
        self._seen += 1

    def _commit(self) -> Frame:
        """The best path's oldest open frame. Paths that differ there are dropped."""
        ancestors = np.arange(self._paths.shape[1])
        for paths in list(self._trail)[:0:-1]:
            ancestors = paths[_PARENT][ancestors]
        index, agree = self._seen - len(self._trail), ancestors == ancestors[0]
        place, _, jump = self._trail.popleft()[:_FORCED, ancestors[0]]
        self._paths, self._costs = self._paths.compress(agree, 1), self._costs[agree]
        if self._trail:
            self._trail[-1] = self._paths.copy()
        frame, position = Frame(index, place / self._lattice.division), place // self._lattice.division
        if jump >= 0 and position < (landing := self._jumps.landing[jump]):
            length, take_off = self._jumps.length[jump], self._jumps.take_off[jump]
            start = index + landing - position - length
            frame = Frame(index, np.nan, Transition.within(self._shot, start, length, take_off, landing))
        self._unnoted.append(frame)
        return frame


def passage_of(frames: list[Frame]) -> Passage:
    begun = [frame.transition for frame in frames if frame.transition and frame.transition.start == frame.index]
    return np.array([frame.position for frame in frames]), begun


def beam_fill(planner: Planner, look_ahead: float, leg: Leg, history: History, progress: Progress) -> Passage:
    """Like `Planner.fill`, for a leg without a target."""
    graph, costs, count = planner.graph, planner.costs, len(leg.frames)
    beam = Beam(
        graph, planner.jumps, leg.lattice, planner.settings, look_ahead, history, leg.start, leg.earliest, count
    )
    frames: list[Frame] = []
    for chunk in np.array_split(leg.frames.clip(0, len(costs.wants) - 1), count // 100 + 1):
        progress("Searching", len(frames), count)
        frames += beam.push(costs[chunk])
    return passage_of(frames + beam.finish())


def _stopping(lattice: Lattice) -> np.ndarray:
    """[distance, speed]: whether a path can reach a real frame so many places ahead at speed 1. Far off, all can."""
    speeds = np.arange(lattice.slowest, lattice.fastest + 1)
    can = np.zeros((20 * lattice.division, len(speeds)), bool)
    can[0] = speeds == lattice.division
    for distance in range(1, len(can)):
        then = (speeds <= distance) & can[distance - speeds, np.arange(len(speeds))]
        can[distance] = then | np.r_[False, then[:-1]] | np.r_[then[1:], False]
    return can


@kernel
def _sweep(
    outlook: np.ndarray,
    usual: np.ndarray,
    shot: np.ndarray,
    leaving: np.ndarray,
    resume: np.ndarray,
    fares: np.ndarray,
    later: np.ndarray,
    discount: float,
) -> None:
    """One round of value iteration, from the last node to the first."""
    for node in range(len(shot) - 1, -1, -1):
        best = np.inf
        if node + 1 < len(shot) and shot[node + 1] == shot[node]:
            best = usual[node + 1] + discount * outlook[node + 1]
        for jump in range(leaving[node], leaving[node + 1]):
            best = min(best, fares[jump] + later[jump] * outlook[resume[jump]])
        outlook[node] = best
