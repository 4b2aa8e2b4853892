"""The motion graph for other tools."""

from pathlib import Path
from typing import BinaryIO

import networkx as nx
import numpy as np

from ..actions.tags import source_times
from .graph import MotionGraph

VERSION = 1


def to_networkx(graph: MotionGraph) -> nx.MultiDiGraph:
    """Each frame is a node. An edge's `frames` is how far it moves the result on, and its `cost` how hard it is."""
    library, jumps = graph.library, graph.jumps
    network = nx.MultiDiGraph(version=VERSION, fps=library.fps)
    names = [clip.video.path.name for clip in library.clips]
    columns = library.clip, source_times(library).round(6), graph.shot, graph.reach().shown
    for node, (clip, seconds, shot, in_play) in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        network.add_node(node, clip=names[clip], seconds=seconds, shot=shot, in_play=in_play)
    for node in np.flatnonzero(np.diff(graph.shot) == 0).tolist():
        network.add_edge(node, node + 1, f"play {node}", kind="play", frames=1, cost=0.0)
    for index in range(len(jumps)):
        details = {"kind": "jump", "frames": int(jumps.length[index]) + 1, "cost": float(jumps.cost[index])}
        network.add_edge(int(jumps.take_off[index]), int(jumps.landing[index]), f"jump {index}", **details)
    return network


def write_graphml(graph: MotionGraph, file: Path | BinaryIO) -> None:
    nx.write_graphml(to_networkx(graph), file, named_key_ids=True)
