"""Never show some of the footage, or never take some jumps."""

import re
from dataclasses import dataclass

import numpy as np

from ... import limits, timecode
from ...errors import UserError
from ...graph.graph import MotionGraph
from ...library.library import Library
from ...typed import unlisted
from ..moments import Moment, source_times, split_clip
from .rule import Costs


@dataclass(frozen=True)
class BanRule:
    ranges: tuple[tuple[str, float, float], ...] = ()  # a clip's name, and seconds in it
    jumps: tuple[tuple[Moment, Moment], ...] = ()
    sound = None

    @classmethod
    def parse(cls, text: str) -> "BanRule":
        """Such as `12-15, walk.mp4@0:03-0:04, 20.4>31`: two ranges, and the jump from 20.4 s to 31 s."""
        ranges, jumps = [], []
        items = filter(None, (item.strip(" \t,") for item in re.split(r"[;\n]|,\s", unlisted(text))))
        for item in limits.checked_items(list(items), "bans"):
            if len(ends := re.split(r"-?>|→", item, maxsplit=1)) == 2:
                jumps.append((Moment.parse(ends[0]), Moment.parse(ends[1])))
            else:
                clip, times = split_clip(item)
                ranges.append((clip, *timecode.span(times)))
        return cls(tuple(ranges), tuple(jumps))

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        return Costs.none(library, times)

    def restricted(self, graph: MotionGraph) -> MotionGraph:
        library, banned = graph.library, np.zeros(len(graph.library), bool)
        for clip, start, end in self.ranges:
            nodes, times = source_times(library, clip)
            if start > times[-1] + 1:
                raise UserError(f"The ban from {start:g} s comes after its clip's end, at {times[-1]:.1f} s. Move it.")
            banned[nodes[(times >= start - 1e-6) & (times <= end + 1e-6)]] = True
        pairs = [(take_off.node(library), landing.node(library)) for take_off, landing in self.jumps]
        every = graph.jumps + graph.extra + graph.hard
        for pair, (take_off, landing) in zip(pairs, self.jumps, strict=True):
            at_edges = pair[0] + 1 == library.shot_stop[pair[0]] or pair[1] == library.shot_start[pair[1]]
            if not at_edges and not graph.like(every, *pair).any() and graph.banned is None:
                raise UserError(
                    f"No jump leads from {take_off.seconds:g} s to {landing.seconds:g} s. Give the times in the "
                    "footage that the report lists under transitions, as from>to."
                )
        return graph.without(banned, pairs) if self.ranges or self.jumps else graph
