"""The ways to one frame: how soon it can be reached, and from where in exactly so many frames."""

from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..graph.jumps import Jumps, adjacency, can_hold


class Routes:
    """A jump leads `holds` frames past its landing: the shortest shot, unless the target comes sooner (`final`)."""

    def __init__(self, shot: np.ndarray, jumps: Jumps, hold: int, target: int | None) -> None:
        """With no target, any frame will do."""
        whole = jumps[can_hold(shot, jumps, hold)]
        rest = np.full(len(jumps), -1) if target is None else target - jumps.landing
        short = (rest >= 0) & (rest < hold) & (shot[jumps.landing] == shot[target or 0])
        self.shot, self.target, self.jumps = shot, target, whole + jumps[short]
        self.holds = np.r_[np.full(len(whole), hold), rest[short]]
        self.final = self.holds < hold
        self.resume, self.duration = self.jumps.landing + self.holds, self.jumps.length + 1 + self.holds
        self._open: list[np.ndarray] = []

    @cached_property
    def distances(self) -> np.ndarray:
        """Per node: the fewest frames to the target."""
        return dijkstra(adjacency(self.shot, self.jumps, self.holds).T, indices=self.target)

    def from_node(self, node: int) -> np.ndarray:
        """Per node: the fewest frames to it."""
        return dijkstra(adjacency(self.shot, self.jumps, self.holds), indices=node)

    def survey(self, starts: np.ndarray, longest: int, fares: np.ndarray, tolls: np.ndarray, priced: int) -> np.ndarray:
        """For each length up to `longest`, the cost of the cheapest way from one of `starts`; infinite if none.

        These are shortest paths in the graph unrolled over time, with a fare for each jump and a toll for each node.
        Beyond `priced` frames only the difference between finite and infinite counts.
        """
        depth, passed = int(self.duration.max(initial=0)) + 1, np.cumsum(tolls)
        fares = fares + passed[self.resume] - passed[self.jumps.landing]
        onward = np.where(np.diff(self.shot) == 0, tolls[1:], np.inf)
        recent, costs = np.full((depth + 1, len(self.shot)), np.inf), np.full(longest + 1, np.inf)
        recent[0, slice(None) if self.target is None else self.target] = 0
        self._open, unchanged = [], 0
        for length in range(longest + 1):
            row = recent[length % len(recent)]
            if length:
                row[:-1], row[-1] = recent[(length - 1) % len(recent), 1:] + onward, np.inf
                offers = recent[(length - self.duration) % len(recent), self.resume] + fares
                offers[self.final & (self.duration != length)] = np.inf
                np.minimum.at(row, self.jumps.take_off, offers)
            costs[length] = row[starts].min(initial=np.inf)
            self._open.append(np.packbits(row < np.inf))
            unchanged = unchanged + 1 if length > priced and (self._open[-1] == self._open[-2]).all() else 0
            if unchanged > depth:  # so it stays for ever
                costs[length:] = costs[length]
                break
        return costs

    def open(self, length: int) -> np.ndarray:
        """Per node: whether a way of exactly this length leads to the target. Survey first."""
        return np.unpackbits(self._open[min(length, len(self._open) - 1)], count=len(self.shot)).view(bool)
