"""A graph's jumps, what they leave out of reach, and what to film to bring that in."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from ..actions.tags import source_times
from ..defaults import MIN_SHOT
from ..errors import UserError
from ..graph.candidates import features
from ..graph.graph import MotionGraph, hold_frames
from ..graph.jumps import Reach, adjacency
from ..hearing.runs import runs
from .footage import frame_of
from .shelf import Data

_WORTH_FILMING = 1.5  # seconds out of play
_PREDICTABLE = 12.0  # seconds in play without a jump to take
_TIPS = 3


def graph_view(graph: MotionGraph) -> Data:
    """`jumps` are [clip, seconds, clip, seconds, cost], the cleanest first; `in_play` are [clip, start, end]."""
    library, found = graph.library, graph.reach()
    clip, times = library.clip.tolist(), source_times(library).round(3).tolist()
    jumps = graph.jumps[np.argsort(graph.jumps.cost)]
    ends = zip(jumps.take_off.tolist(), jumps.landing.tolist(), jumps.cost.round(2).tolist(), strict=True)
    return frame_of(library) | {
        "summary": graph.describe().splitlines()[0],
        "jumps": [[clip[a], times[a], clip[b], times[b], cost] for a, b, cost in ends],
        "in_play": [
            [clip[run.start], times[run.start], round(times[run.stop - 1] + 1 / library.fps, 3)]
            for run in _stretches(found.shown, library.shot)
        ],
        "advice": [
            {"text": text, "poses": [[clip[node], times[node]] for node in nodes]}
            for text, nodes in advice(graph, found)
        ],
    }


def advice(graph: MotionGraph, found: Reach) -> list[tuple[str, list[int]]]:
    """What to film, the most useful first, each with the nodes whose poses the new take should pass through."""
    library = graph.library
    try:
        graph.check_endless(MIN_SHOT)
    except UserError as error:
        return [(str(error), [])]
    traits, times, core = features(library), source_times(library), np.flatnonzero(found.core)
    steps = adjacency(graph.shot, graph.jumps, hold_frames(library, MIN_SHOT))
    reached = found.shown.copy()
    reached[breadth_first_order(steps, core[0], return_predecessors=False)] = True

    def nearest(node: int) -> int:
        return int(core[np.square(traits[core] - traits[node]).sum(axis=1).argmin()])

    def place(run: slice) -> str:
        name = f" of {library.clips[library.clip[run.start]].video.path.name}" * (len(library.clips) > 1)
        return f"{times[run.start]:.1f}-{times[run.stop - 1]:.1f} s{name}"

    def longest(chosen: np.ndarray, seconds: float) -> list[slice]:
        long = (run for run in _stretches(chosen, library.shot) if run.stop - run.start >= seconds * library.fps)
        return sorted(long, key=lambda run: run.start - run.stop)[:_TIPS]

    tips = []
    for run in longest(~found.shown, _WORTH_FILMING):
        first, last = run.start, run.stop - 1
        way_in, way_out = ([] if reached[first] else [nearest(first), first]), [last, nearest(last)]
        if found.alive[last]:
            tips.append((f"Nothing leads back to {place(run)}. Film a move from the first pose to the second.", way_in))
        elif not way_in:
            tips.append(
                (f"Nothing leads on from {place(run)}. Film a move from the first pose to the second.", way_out)
            )
        else:
            remedy = "Film it again on the same spot, beginning and ending in this pose."
            tips.append((f"{place(run)} is cut off from the rest. {remedy}", way_in[:1]))
    exits = np.bincount(graph.jumps.take_off[found.usable], minlength=len(library))
    hub = int(np.convolve(exits, np.ones(round(library.fps)), "same").argmax())
    if unbroken := longest(found.shown & (exits == 0), _PREDICTABLE):
        places = ", ".join(map(place, sorted(unbroken, key=lambda run: run.start)))
        tips.append((f"No jump leaves {places}. For more variety, pass through this pose every few seconds.", [hub]))
    return tips


def _stretches(chosen: np.ndarray, shot: np.ndarray) -> list[slice]:
    return [run for run in runs(np.where(chosen, shot, -1)) if chosen[run.start]]
