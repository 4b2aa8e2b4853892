"""Planning a long path a few seconds at a time.

What has been shown makes footage dearer, and a shot must last a while: both depend on the path so far. So each round
solves a window exactly, keeps it up to the first jump, notes what that showed, and starts again from there.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import dijkstra

from ..graph.graph import MotionGraph, hold_frames
from ..graph.jumps import adjacency
from ..progress import Progress
from .path import Transition
from .rules.rule import Costs
from .solver import Lattice, Problem, Solution, solve

_WINDOW, _KEPT = 6.0, 3.5  # seconds solved, and kept if they hold no jump
_SETTLING = 0.2  # seconds at speed 1 after a transition
_JUMP, _SEAM = 0.2, 3.0  # the cost of any jump, and per unit of its squared difficulty
_SAME_JUMP = 0.5  # more, for each time that it was taken before
_ENDING_MID_JUMP = 50.0  # a last resort
_FADING = 20.0  # seconds in which the extra cost of freshly shown footage falls to 1/e
_RETIMING, _OFF_FRAME, _CHANGE = 4.0, 0.1, 0.003  # per second of squared log speed, and between frames; per change
_OPENING = 6.0  # how strongly the seed chooses where in the footage to begin
_WHIM = 0.3  # per second: the spread of the seeded preferences


@dataclass(frozen=True)
class Settings:
    min_shot: float  # seconds
    repetition: float  # weights
    smoothness: float
    seed: int


@dataclass
class _Draft:
    positions: np.ndarray
    shown: np.ndarray  # per node: how often
    last_shown: np.ndarray  # per node: in which frame
    taken: np.ndarray  # per jump: how often
    transitions: list[Transition] = field(default_factory=list)


class Planner:
    def __init__(
        self,
        graph: MotionGraph,
        costs: Costs,
        lattice: Lattice,
        settings: Settings,
        solver: Callable[[Problem], Solution | None] = solve,
    ) -> None:
        self.library, self.lattice, self.settings, self._solver = graph.library, lattice, settings, solver
        self.reach, self.hold = graph.reach(settings.min_shot), hold_frames(graph.library, settings.min_shot)
        self.jumps = graph.jumps[self.reach.usable]
        fps, random = self.library.fps, np.random.default_rng(settings.seed)
        self._wants, self._traits = (costs.wants / fps).astype(np.float32), costs.traits.astype(np.float32)
        pace = np.log(lattice.speeds)
        slow = np.zeros(len(costs.wants)) if costs.slow is None else costs.slow
        self._speed_costs = (slow[:, None] * pace + _RETIMING * pace**2) / fps
        whim = gaussian_filter1d(random.normal(size=len(self.library)), 2 * fps, mode="wrap")
        self._whim = _WHIM * (whim - whim.mean()) / whim.std() / fps
        self._jump_costs = settings.smoothness * (_JUMP + _SEAM * self.jumps.cost**2)
        self._jump_costs += 0.5 * random.random(len(self.jumps))
        self._opening = _OPENING * np.cos(
            2 * np.pi * (np.arange(len(self.library)) / len(self.library) + random.random())
        )

    def plan(self, loop_at: int | None, progress: Progress) -> tuple[np.ndarray, list[Transition]] | None:
        """Positions for every frame of the costs, and the transitions. A loop starts and ends at the given node."""
        fps, division, count = self.library.fps, self.lattice.division, len(self._wants)
        nodes = len(self.library)
        draft = _Draft(np.full(count, np.nan), np.zeros(nodes), np.full(nodes, -np.inf), np.zeros(len(self.jumps)))
        # A loop's last window is kept whole, so there the jumps themselves must hold the shortest shot.
        hold = min(round(_SETTLING * fps), self.hold) if loop_at is None else self.hold
        window = round(_WINDOW * fps) + self.hold
        start, now, earliest = (None if loop_at is None else (loop_at * division, division)), 0, self.hold
        if loop_at is not None:
            home, earliest = dijkstra(adjacency(self.library.shot, self.jumps, hold).T, indices=loop_at), 0
        while now < count - 1 or start is None:
            progress("Searching", now, count)
            stop = now + window if now + (1.3 if loop_at is None else 2) * window < count else count
            if loop_at is None:
                end_costs = np.where(self.reach.alive | (stop == count), 0, np.inf)
            else:
                end_costs = np.where(home <= max(count - stop - window / 3, 0), 0, np.inf)
            closing = loop_at is not None and stop == count
            found = self._solver(self._problem(draft, range(now, stop), start, earliest, hold, end_costs, closing))
            if found is None:
                return None
            jumps = found.jumps if closing else found.jumps[:1]
            kept = stop - now - 1 if stop == count else round(_KEPT * fps)
            if jumps and not closing:
                left, jump = jumps[0]
                resumed = min(left + self.jumps.length[jump] + 1 + hold, stop - now - 1)
                jumps, kept = (jumps, resumed) if left < kept else ([], kept)
            self._keep(draft, found, now, kept, jumps, hold)
            start, now = (int(found.places[kept]), int(found.speeds[kept])), now + kept
            earliest = now - hold + self.hold if jumps else earliest
        return draft.positions, draft.transitions

    def _problem(
        self,
        draft: _Draft,
        frames: range,
        start: tuple[int, int] | None,
        earliest: int,
        hold: int,
        end_costs: np.ndarray,
        closing: bool,
    ) -> Problem:
        fps, jumps, count = self.library.fps, self.jumps, len(frames)
        freshness = np.exp((draft.last_shown - frames.start) / (_FADING * fps))
        staleness = self.settings.repetition * (1.5 * np.log2(1 + draft.shown) + freshness) / fps
        traits = np.column_stack([self._traits, self._whim + staleness]).astype(np.float32)
        wants = np.column_stack([self._wants[frames.start : frames.stop], np.ones(count, np.float32)])

        # The frames inside a jump cost what the footage that they mostly show would cost.
        duration = jumps.length + 1 + hold
        steps = np.arange(1, duration.max())
        leaving = steps <= jumps.length[:, None] // 2
        inside = np.where(leaving, jumps.take_off[:, None], (jumps.landing - jumps.length - 1)[:, None]) + steps
        offered = traits[inside.clip(0, len(traits) - 1)] * (steps < duration[:, None])[..., None]
        wanted = wants[np.minimum(np.arange(count)[:, None] + steps, count - 1)]
        jump_costs = wanted.reshape(count, -1) @ offered.reshape(len(jumps), -1).T
        jump_costs += self._jump_costs + self.settings.repetition * _SAME_JUMP * draft.taken
        jump_costs[: max(earliest - frames.start, 0)] = np.inf
        node_costs = wants @ traits.T
        node_costs[0] += self._opening * (start is None)
        overrun = np.inf if closing else _ENDING_MID_JUMP * (frames.stop == len(draft.positions))
        return Problem(
            self.lattice,
            self.library.shot,
            node_costs,
            self._speed_costs[frames.start : frames.stop],
            _OFF_FRAME / fps,
            _CHANGE,
            jumps.take_off,
            jumps.landing + hold,
            duration,
            jump_costs,
            start,
            end_costs,
            overrun,
            closing,
        )

    def _keep(
        self, draft: _Draft, found: Solution, now: int, kept: int, jumps: list[tuple[int, int]], hold: int
    ) -> None:
        places, positions = found.places[: kept + 1], draft.positions[now : now + kept + 1]
        positions[:] = np.where(places >= 0, places / self.lattice.division, np.nan)
        for left, jump in jumps:
            length, take_off, landing = (
                int(a[jump]) for a in (self.jumps.length, self.jumps.take_off, self.jumps.landing)
            )
            held = positions[left + 1 + length :][:hold]
            held[:] = landing + np.arange(len(held))
            draft.transitions.append(Transition(now + left + 1, length, take_off, landing))
            draft.taken[jump] += 1
        for here, there in pairwise(np.ceil(positions)):
            if here < there:  # never across a transition
                draft.shown[int(here) : int(there)] += 1
                draft.last_shown[int(here) : int(there)] = now
