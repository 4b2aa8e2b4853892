"""Paths that end where they begin."""

from copy import deepcopy

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..errors import UserError
from ..graph.jumps import adjacency
from ..progress import Progress
from .path import MotionPath
from .planner import Passage, Planner
from .prices import History
from .solver import RETIMED

_TRIES, _COMPARED = 8, 3
_VARIED, _REPETITIVE = 0.9, 0.7  # shares of what a loop could show: good enough, and worth a note


def plan_loop(planner: Planner, count: int, history: History, progress: Progress) -> MotionPath:
    """Of a few beginnings, the one whose loop repeats itself least."""
    found: list[tuple[float, Passage]] = []
    (starts, rounds), fps = _starts(planner, count), planner.library.fps
    for start in starts:
        if passage := planner.plan(start, progress, deepcopy(history)):
            real = passage[0][np.isfinite(passage[0])]
            found.append((len(np.unique(real.round())) / min(len(real), planner.reach.shown.sum()), passage))
            if found[-1][0] >= _VARIED or len(found) == _COMPARED:
                break
    if not found:
        raise UserError(f"No loop of exactly {count / fps:g} s was found. Try another length, or lower the strictness.")
    variety, (positions, transitions) = max(found, key=lambda entry: entry[0])
    notes, longer = [], rounds[np.isfinite(rounds) & (rounds > count)]
    if variety < _REPETITIVE and len(longer):
        notes = [f"A loop of this length repeats itself. The next round trip takes {longer.min() / fps:.0f} s."]
    return MotionPath(planner.library, positions[:count], tuple(transitions), notes=tuple(notes), loop=True)


def _starts(planner: Planner, count: int) -> tuple[list[int], np.ndarray]:
    """Nodes just after easy jumps that lie on a round trip short enough; best if it fits the length unretimed.

    Also gives the frames that each easy jump's shortest round trip takes.
    """
    jumps, hold, fps = planner.jumps, planner.hold, planner.library.fps
    steps = adjacency(planner.graph.shot, jumps, hold)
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
    return list(dict.fromkeys(starts[order[needed[order] <= count]].tolist()))[:_TRIES], rounds
