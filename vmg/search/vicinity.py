"""The part of a long library that one window of the search looks at.

Only a window's first jump is kept, so every first jump is offered, and later ones as far as they look promising.
"""

import numpy as np

from ..graph.jumps import Jumps

_VISIT = 20  # nodes that a run counts as at the least, so that going over known ground ends too
_OPENING = 5  # with no start given, one part in so many goes to the places at which to begin


def vicinity(
    shot: np.ndarray,
    jumps: Jumps,
    holds: np.ndarray,
    fastest: float,
    start: int | None,
    frames: int,
    tolls: np.ndarray,
    fares: np.ndarray,
    ends: np.ndarray,
    size: int,
) -> np.ndarray:
    """A mask of about `size` nodes, or more if the first jumps need them, that `frames` frames from `start` can show.

    `holds` are the frames that each jump plays after landing, and `fastest` is the highest speed. Playing on costs a
    node's toll in each frame and `ends` in the last, and a jump costs its fare.
    """
    stops, order = np.cumsum(np.bincount(shot))[shot], np.argsort(jumps.take_off)
    take_off, resume, duration = (
        each[order] for each in (jumps.take_off, jumps.landing + holds, jumps.length + 1 + holds)
    )
    passed, fares, chosen = np.r_[0, np.cumsum(tolls)], fares[order], np.zeros(len(shot), bool)

    def outlook(nodes: np.ndarray, left: np.ndarray | int) -> np.ndarray:
        stop = np.minimum(nodes + np.maximum(left, 1), stops[nodes])
        return (passed[stop] - passed[nodes]) / (stop - nodes) * frames + ends[stop - 1]

    if start is None:
        every = np.arange(0, len(shot), max(frames // 4, 1))
        nodes = every[np.argsort(outlook(every, frames))[: size // frames // _OPENING + 1]]
    else:
        nodes = np.array([start])
    left, paid, most = np.full(len(nodes), frames), np.zeros(len(nodes)), np.full(len(jumps), -1)
    depth = count = 0
    while len(nodes):
        onward = []
        for index in np.argsort(paid + outlook(nodes, left)):
            if count >= size and depth > (start is not None):
                return chosen
            node = nodes[index]
            stop = min(node + int(left[index] * fastest) + 3, stops[node])
            count += max(int(np.count_nonzero(~chosen[node:stop])), _VISIT)
            chosen[node:stop] = True
            found = np.arange(*np.searchsorted(take_off, [node, stop]))
            spare = left[index] - duration[found] - ((take_off[found] - node) / fastest).astype(int)
            chosen[resume[found[spare < 0]]] = True  # these outlast the window
            found, spare = found[sooner := spare > most[found]], spare[sooner]
            most[found] = spare
            onward.append((resume[found], spare, paid[index] + fares[found]))
        nodes, left, paid = map(np.concatenate, zip(*onward, strict=True))
        depth += 1
    return chosen
