"""What every path must satisfy, and rules made to order."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vmg.defaults import MIN_SHOT
from vmg.search.rules.rule import Costs


@dataclass(frozen=True)
class Asks:
    wanted: tuple
    sound = None

    def costs(self, library, times):
        return Costs.none(library, times)

    def cues(self, library):
        return self.wanted


@dataclass(frozen=True)
class Pulse:
    """Like music, but quick to compute: be still, and slow, twice a second."""

    sound = None

    def costs(self, library, times):
        pulse = np.cos(4 * np.pi * times)
        return Costs(3 * pulse[:, None], np.log(library.motion[:, None] + 0.05), 4 * pulse)


def check(path, graph, min_shot=MIN_SHOT, known_jumps=True):
    positions, shot = path.positions, graph.shot
    hidden = np.zeros(len(path), bool)
    jumps = graph.jumps + graph.extra + graph.hard
    for t in path.transitions:
        hidden[t.start : t.stop] = True
        assert t.start == 0 or positions[t.start - 1] == t.take_off
        assert t.stop >= len(path) or positions[t.stop] == t.landing
        assert (shot[t.outgoing] == shot[t.take_off]).all() and (shot[t.incoming] == shot[t.landing]).all()
        assert not known_jumps or ((jumps.take_off == t.take_off) & (jumps.landing == t.landing)).any()
    assert np.array_equal(np.isnan(positions), hidden)
    for one, other in pairwise(path.transitions):
        assert other.start - one.stop >= max(min_shot * graph.library.fps - 1e-6, 1)

    if path.loop:
        positions = np.r_[positions, positions[:2]]
    speeds = np.diff(positions)
    played = ~np.isnan(speeds)
    assert (shot[positions[:-1][played].astype(int)] == shot[np.ceil(positions[1:][played]).astype(int)]).all()
    speeds[~played] = 1  # as inside a transition
    assert ((speeds >= 0.67) & (speeds <= 1.5)).all()
    assert (np.abs(np.diff(speeds)) <= 0.15).all()


def variety(path):
    real = path.positions[~np.isnan(path.positions)]
    return len(np.unique(real.round())) / len(real)


def plays_whole(path, played, run):
    shown = path.positions[played.frames.start : played.frames.stop]
    return (shown[0], shown[-1]) == (run[0], run[-1]) and not np.isnan(shown).any()
