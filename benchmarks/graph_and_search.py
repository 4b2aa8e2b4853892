"""Building the graph beside a NumPy loop over all pairs, and searching it beside a plain Python DP."""

import os
import tempfile
from functools import partial
from unittest.mock import patch

import numpy as np

from vmg.graph.graph import MotionGraph, build_graph
from vmg.library.load import load_library
from vmg.media.audio import read_sound
from vmg.search import search as searching
from vmg.search.planner import Planner
from vmg.search.rules.music import MusicRule

from .peers import plain_dp
from .shared import sample, songs, timed


def pairwise_edges(joints: np.ndarray) -> int:
    """As in TANGO: 45 joints in 55 must be within their own local step, in position and in velocity."""
    velocity = np.gradient(joints, axis=0)
    step, change = (np.linalg.norm(np.gradient(values, axis=0), axis=-1) for values in (joints, velocity))
    needed, edges = joints.shape[1] * 45 / 55, 0
    for one in range(len(joints)):
        for other in range(len(joints)):
            near = np.sum(np.linalg.norm(joints[one] - joints[other], axis=-1) <= step[one])
            alike = np.sum(np.linalg.norm(velocity[one] - velocity[other], axis=-1) <= change[one])
            edges += bool(near >= needed and alike >= needed)
    return edges


def main() -> None:
    library = load_library([sample("dancer")])

    def uncached() -> MotionGraph:
        with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, VMG_CACHE=empty):
            return build_graph(library)

    ours, graph = timed(uncached, runs=3)
    plain, _ = timed(partial(pairwise_edges, library.world))
    print(f"Graph, verified: {ours:.2f} s, pairwise loop {plain:.1f} s: {plain / ours:.0f}×")

    search = partial(searching.search, graph, [MusicRule(read_sound(songs()[-1]))], seconds=30)
    ours, path = timed(search, runs=5)
    with patch.object(searching, "Planner", partial(Planner, solver=plain_dp.solve)):
        plain, plain_path = timed(search)
    same = np.isclose(path.positions, plain_path.positions, atol=0.5, equal_nan=True).mean()
    print(f"Search, 30 s: {ours:.3f} s, plain DP {plain:.1f} s: {plain / ours:.0f}×; {same:.0%} of the frames agree")


if __name__ == "__main__":
    main()
