"""Planning a long path a few seconds at a time.

What has been shown makes footage dearer, and a shot must last a while: both depend on the path so far. So each round
solves a window exactly, keeps it up to the first jump, notes what that showed, and starts again from there.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..graph.graph import MotionGraph, hold_frames
from ..graph.jumps import Jumps
from ..parallel import patiently
from ..progress import Progress
from .echoes import Echoes
from .path import Transition
from .prices import CHANGE, OFF_FRAME, History, Prices, Settings
from .routes import Routes
from .rules.rule import Costs
from .solver import Lattice, Problem, Solution, solve
from .vicinity import vicinity

_WINDOW, _KEPT = 6.0, 3.5  # seconds solved, and kept if they hold no jump
_SETTLING = 0.2  # seconds at speed 1 after a transition
WHOLE, _VICINITY = 12_000, 7_000  # nodes: the most of which a window sees all; and what it sees first of more
ENDING_MID_JUMP = 50.0  # a last resort
_ASTRAY = 3.0  # in choosing a vicinity: the cost of footage that needs another jump before the window ends

Passage = tuple[np.ndarray, list[Transition]]
"""Positions, and the transitions among them."""


@dataclass(frozen=True, eq=False)
class Leg:
    """A stretch of the result to fill."""

    frames: np.ndarray  # for each of its frames, the output frame whose costs apply
    lattice: Lattice
    start: int | None = None  # the node in its first frame
    earliest: int = 0  # the first of its frames after which a jump may leave
    routes: Routes | None = None  # to its last frame; None to wander
    surveyed: bool = False  # stay where the routes' survey promises an arrival on time
    open_end: bool = False  # wander to a place from which another leg can go on


@dataclass(frozen=True, eq=False)
class _Window:
    leg: Leg
    history: History
    span: range  # of the leg's frames
    start: tuple[int, int] | None  # the place and the speed
    earliest: int
    jumps: Jumps
    holds: np.ndarray

    @property
    def frames(self) -> np.ndarray:
        return self.leg.frames[self.span.start : self.span.stop]

    @property
    def left(self) -> int:
        """The leg's frames after it."""
        return len(self.leg.frames) - self.span.stop


class Planner:
    def __init__(
        self,
        graph: MotionGraph,
        costs: Costs,
        lattice: Lattice,
        settings: Settings,
        solver: Callable[[Problem], Solution | None] = solve,
    ) -> None:
        self.graph, self.library, self.costs, self.lattice = graph, graph.library, costs, lattice
        self.settings, self._solver = settings, solver
        self.reach, self.hold = graph.reach(settings.min_shot), hold_frames(graph.library, settings.min_shot)
        self.jumps = graph.jumps[self.reach.usable]
        self.prices = Prices(self.library, len(self.jumps), settings)
        self._wants, self._traits = (costs.wants / self.library.fps).astype(np.float32), costs.traits.astype(np.float32)
        self._slow = np.zeros(len(costs.wants)) if costs.slow is None else costs.slow
        self._echoes = None if costs.echo is None else Echoes(graph, self.jumps, costs.echo)

    def plan(self, loop_at: int | None, progress: Progress, history: History | None = None) -> Passage | None:
        """Positions for every frame of the costs, and the transitions. A loop starts and ends at the given node."""
        frames, history = np.arange(len(self._wants)), history or History(len(self.library))
        if loop_at is None:
            return self.fill(Leg(frames, self.lattice, earliest=self.hold), history, progress)
        routes = Routes(self.graph.shot, self.jumps, self.hold, loop_at)
        return self.fill(Leg(frames, self.lattice, loop_at, routes=routes), history, progress)

    def fill(self, leg: Leg, history: History, progress: Progress) -> Passage | None:
        """Adds what it shows to the history."""
        fps, division, count, routes = self.library.fps, leg.lattice.division, len(leg.frames), leg.routes
        # On the way to a target, every jump in a window must be one that can be kept, so it holds the shortest shot.
        hold = self.hold if routes else min(round(_SETTLING * fps), self.hold)
        jumps, holds = (routes.jumps, routes.holds) if routes else (self.jumps, np.full(len(self.jumps), hold))
        window, positions, transitions = round(_WINDOW * fps) + self.hold, np.full(count, np.nan), []
        start, now, earliest = (None if leg.start is None else (leg.start * division, division)), 0, leg.earliest
        positions[0] = np.nan if leg.start is None else leg.start
        while now < count - 1 or start is None:
            report = partial(progress, "Searching", max(int(leg.frames[now]), 0), len(self._wants))
            report()
            stop = now + window if now + (2 if routes else 1.3) * window < count else count
            part = _Window(leg, history, range(now, stop), start, earliest, jumps, holds)
            found = patiently(partial(self._solve, part), report)
            if found is None:
                return None
            kept, made = stop - now - 1 if stop == count else round(_KEPT * fps), []
            if found.jumps and found.jumps[0][0] < kept:
                left, jump = found.jumps[0]
                ends = jumps.length[jump], jumps.take_off[jump], jumps.landing[jump]
                made = [Transition.within(self.graph.shot, now + left + 1, *ends)]
                kept, earliest = min(made[0].stop + holds[jump], stop - 1) - now, made[0].stop + self.hold
            places = found.places[: kept + 1]
            positions[now : now + kept + 1] = np.where(places >= 0, places / division, np.nan)
            for transition in made:
                held = positions[transition.stop : now + kept + 1]
                held[:] = transition.landing + np.arange(len(held))
            transitions += made
            history.note(positions[now : now + kept + 1], made, leg.frames[now])
            history.planned.update(zip(leg.frames[now : now + kept + 1].tolist(), positions[now:], strict=False))
            start, now = (int(found.places[kept]), int(found.speeds[kept])), now + kept
        return positions, transitions

    def _solve(self, window: _Window) -> Solution | None:
        division, count, size = (
            window.leg.lattice.division,
            len(self.library),
            WHOLE if len(self.library) <= WHOLE else _VICINITY,
        )
        prices, fares = (
            self.prices.of_nodes(window.history, window.frames[0]),
            self.prices.of_jumps(window.jumps, window.history),
        )
        ends, resume = self._ends(window), window.jumps.landing + window.holds
        while True:
            chosen = np.ones(count, bool) if size >= count else self._vicinity(window, prices, fares, ends, size)
            nodes, jumps = np.flatnonzero(chosen), np.flatnonzero(chosen[window.jumps.take_off] & chosen[resume])
            part = replace(window, jumps=window.jumps[jumps], holds=window.holds[jumps])
            if found := self._solver(self._problem(part, nodes, prices, fares[jumps], ends)):
                node, fraction = np.divmod(found.places, division)
                places = np.where(found.places < 0, -1, nodes[node] * division + fraction)
                return replace(found, places=places, jumps=[(frame, int(jumps[jump])) for frame, jump in found.jumps])
            if size >= count:
                return None
            size *= 3

    def _vicinity(
        self, window: _Window, prices: np.ndarray, fares: np.ndarray, ends: np.ndarray, size: int
    ) -> np.ndarray:
        leg, count = window.leg, len(window.span)
        tolls = prices + self._traits @ self._wants.take(window.frames, 0, mode="clip").mean(0)
        if window.start is None:
            tolls += self.prices.opening / count
        if self._echoes:
            tolls += self._echoes.tolls(window.history, window.frames, prices)
        start = None if window.start is None else window.start[0] // leg.lattice.division
        near_target = np.zeros(len(tolls), bool)
        if leg.routes and leg.routes.target is not None and window.left < count:  # meet halfway
            size //= 2
            near_target[np.argpartition(leg.routes.distances, size)[:size]] = True
        steps = self.graph.shot, window.jumps, window.holds, leg.lattice.speeds[-1]
        return near_target | vicinity(*steps, start, count, tolls, fares, np.minimum(ends, _ASTRAY), size)

    def _ends(self, window: _Window) -> np.ndarray:
        """Per node: the cost of being there in the window's last frame."""
        leg, left = window.leg, window.left
        allowed = (
            self._in_time(leg, leg.routes, left) if leg.routes else self.reach.alive | (not left and not leg.open_end)
        )
        return np.where(
            allowed, self._echoes.outlook(window.history, window.frames[-1]) if self._echoes and left else 0, np.inf
        )

    def _problem(
        self, window: _Window, nodes: np.ndarray, prices: np.ndarray, fares: np.ndarray, ends: np.ndarray
    ) -> Problem:
        """Over these nodes only, numbered anew. They hold both ends of the window's jumps."""
        leg, jumps, holds, start = window.leg, window.jumps, window.holds, window.start
        frames, count, left, resume = window.frames, len(window.span), window.left, jumps.landing + holds
        wants = np.column_stack([self._wants.take(frames, 0, mode="clip"), np.ones(count, np.float32)])

        def traits(nodes: np.ndarray) -> np.ndarray:
            return np.concatenate([self._traits[nodes], prices[nodes, None]], axis=-1, dtype=np.float32)

        # The frames inside a jump cost what the footage that they mostly show would cost.
        duration = jumps.length + 1 + holds
        steps = np.arange(1, duration.max(initial=2))
        leaving = steps <= jumps.length[:, None] // 2
        inside = np.where(leaving, jumps.take_off[:, None], (jumps.landing - jumps.length - 1)[:, None]) + steps
        offered = traits(inside.clip(0, len(prices) - 1)) * (steps < duration[:, None])[..., None]
        wanted = wants[np.minimum(np.arange(count)[:, None] + steps, count - 1)].reshape(count, -1)
        jump_costs = wanted @ offered.reshape(len(jumps), wanted.shape[1]).T
        jump_costs += fares
        jump_costs[: max(window.earliest - window.span.start, 0)] = np.inf
        node_costs = wants @ traits(nodes).T
        node_costs[0] += self.prices.opening[nodes] * (start is None)
        out_of, into = np.searchsorted(nodes, [jumps.take_off, resume])
        if self._echoes and (echoes := self._echoes.costs(window.history, frames, nodes, prices)) is not None:
            out = jumps.length // 2
            resumed = echoes[np.minimum(np.arange(count)[:, None] + duration, count - 1), into]
            inside_window = np.minimum(duration - 1, count - 1 - np.arange(count)[:, None])
            jump_costs += out * echoes[:, out_of] + (inside_window - out).clip(0) * resumed
            node_costs += echoes

        if routes := leg.routes:
            spare = left + count - 1 - np.arange(count)[:, None] - duration  # frames that remain after each jump
            jump_costs[(holds < self.hold) & (spare != 0)] = np.inf
            overrun = 0 if left else np.inf
            for remaining in range(max(left - duration.max(initial=0), 0), left):  # jumps that outlast the window
                jump_costs[(spare == remaining) & ~self._in_time(leg, routes, remaining)[resume]] = np.inf
        else:
            overrun = 0 if left else ENDING_MID_JUMP
        if start:
            node, fraction = divmod(start[0], leg.lattice.division)
            start = int(np.searchsorted(nodes, node)) * leg.lattice.division + fraction, start[1]
        return Problem(
            leg.lattice,
            self.graph.shot[nodes] + nodes - np.arange(len(nodes)),  # rises at each gap too
            node_costs,
            self.prices.of_speeds(leg.lattice, self._slow.take(frames, mode="clip")),
            OFF_FRAME / self.library.fps,
            CHANGE,
            out_of,
            into,
            duration,
            jump_costs,
            start,
            ends[nodes],
            overrun,
            leg.surveyed or (not left and (leg.open_end or routes is not None)),
        )

    def _in_time(self, leg: Leg, routes: Routes, remaining: int) -> np.ndarray:
        if leg.surveyed:
            return routes.open(remaining)
        return routes.distances <= max(remaining - (_WINDOW * self.library.fps + self.hold) / 3, 0)
