"""From a graph and rules to a path."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..defaults import MAX_SECONDS, MIN_SHOT, SECONDS
from ..errors import UserError
from ..graph.graph import MotionGraph
from ..graph.jumps import adjacency
from ..progress import Progress, silent
from .path import MotionPath
from .planner import Planner, Settings
from .rules.rule import Costs, Rule
from .solver import RETIMED, STEADY

_LOOP_TRIES = 8


def search(
    graph: MotionGraph,
    rules: Sequence[Rule] = (),
    seconds: float = 0.0,
    loop: bool = False,
    seed: int = 0,
    min_shot: float = MIN_SHOT,
    repetition: float = 1.0,
    smoothness: float = 1.0,
    progress: Progress = silent,
) -> MotionPath:
    """With `seconds` at 0, the path is as long as the rules' sound. A loop's last frame leads into its first."""
    library = graph.library
    sound = next((rule.sound for rule in rules if rule.sound), None)
    seconds = seconds or (sound.duration if sound else SECONDS)
    check_request(seconds, seed, min_shot)
    count = max(int(np.ceil(seconds * library.fps - 1e-3)), 1)
    progress("Reading the rules", 0, count)
    costs = combined(rules, graph, np.arange(count + loop) / library.fps)
    lattice = STEADY if costs.slow is None and not loop else RETIMED
    planner = Planner(graph, costs, lattice, Settings(min_shot, repetition, smoothness, seed))
    if not planner.reach.core.any():
        raise UserError(f"The footage does not connect with shots of {min_shot:g} s or more. Allow shorter shots.")
    for start in _loop_starts(planner, count) if loop else [None]:
        if planned := planner.plan(start, progress):
            return MotionPath(library, planned[0][:count], tuple(planned[1]), sound)
    raise UserError(f"No path of exactly {seconds:g} s was found. Try another length, or lower the strictness.")


def check_request(seconds: float, seed: int, min_shot: float) -> None:
    if not 0 <= seconds <= MAX_SECONDS:
        raise UserError(f"The length must be between 0 and {MAX_SECONDS:.0f} seconds.")
    if not 0 <= min_shot <= 30:
        raise UserError("The shortest shot must be between 0 and 30 seconds.")
    if seed < 0:
        raise UserError("The seed cannot be negative.")


def combined(rules: Sequence[Rule], graph: MotionGraph, times: np.ndarray) -> Costs:
    """The sum of the rules' costs."""
    parts = [rule.costs(graph.library, times) for rule in rules]
    slow = [part.slow for part in parts if part.slow is not None]
    return Costs(
        np.hstack([np.zeros((len(times), 0)), *(part.wants for part in parts)]),
        np.hstack([np.zeros((len(graph.library), 0)), *(part.traits for part in parts)]),
        np.sum(slow, axis=0) if slow else None,
    )


def _loop_starts(planner: Planner, count: int) -> list[int]:
    """Nodes just after easy jumps that lie on a round trip short enough; best if it fits the length unretimed."""
    jumps, hold, fps = planner.jumps, planner.hold, planner.library.fps
    steps = adjacency(planner.library.shot, jumps, hold)
    inside = np.flatnonzero(planner.reach.core[jumps.take_off])
    inside = inside[np.argsort(jumps.cost[inside])[:200]]
    starts = jumps.landing[inside] + hold
    trips = np.array(
        [dijkstra(steps, indices=start)[end] for start, end in zip(starts, jumps.take_off[inside], strict=True)]
    )
    rounds = trips + jumps.length[inside] + 1 + hold
    needed = rounds - np.maximum(trips - 6, 0) * (1 - 1 / RETIMED.speeds[-1])
    if needed.min() > count:
        raise UserError(
            f"The shortest loop in this footage takes {needed.min() / fps + 0.1:.1f} s. Ask for a longer one."
        )
    misfit = np.abs(np.log(rounds * np.maximum(np.round(count / rounds), 1) / count))
    whim = np.random.default_rng(planner.settings.seed).random(len(inside))
    order = np.argsort(jumps.cost[inside] + 2 * misfit + 2 * (1 - rounds / count).clip(0) + 0.2 * whim)
    return list(dict.fromkeys(starts[order[needed[order] <= count]].tolist()))[:_LOOP_TRIES]
