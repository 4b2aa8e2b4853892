"""Jumps, and which frames they keep within reach of each other."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components


@dataclass(frozen=True, eq=False)
class Jumps:
    """One entry per jump: the last real frame, the next real one, the frames to synthesise between, and how hard."""

    take_off: np.ndarray
    landing: np.ndarray
    length: np.ndarray
    cost: np.ndarray  # 0 for a perfect match; about 1 where the morph begins to show

    def __len__(self) -> int:
        return len(self.cost)

    def __getitem__(self, which: np.ndarray) -> "Jumps":
        return Jumps(*(getattr(self, field.name)[which] for field in fields(self)))

    def __add__(self, other: "Jumps") -> "Jumps":
        return Jumps(*(np.r_[getattr(self, field.name), getattr(other, field.name)] for field in fields(self)))


NO_JUMPS = Jumps(np.zeros(0, int), np.zeros(0, int), np.zeros(0, int), np.zeros(0))


def adjacency(shot: np.ndarray, jumps: Jumps, hold: int | np.ndarray) -> csr_array:
    """The frames that each step takes, when `hold` frames must play after a landing before the next jump."""
    held = can_hold(shot, jumps, hold)
    jumps, hold = jumps[held], np.broadcast_to(hold, len(held))[held]
    played = np.flatnonzero(shot[1:] == shot[:-1])
    start, end = np.r_[played, jumps.take_off], np.r_[played + 1, jumps.landing + hold]
    frames = np.r_[np.ones(len(played)), jumps.length + 1 + hold]
    order = np.argsort(frames)
    once = order[np.unique(start[order] * len(shot) + end[order], return_index=True)[1]]
    return csr_array((frames[once], (start[once].astype("i4"), end[once].astype("i4"))), shape=(len(shot),) * 2)


def can_hold(shot: np.ndarray, jumps: Jumps, hold: int | np.ndarray) -> np.ndarray:
    return np.r_[shot, -1][np.minimum(jumps.landing + hold, len(shot))] == shot[jumps.landing]


@dataclass(frozen=True, eq=False)
class Reach:
    core: np.ndarray  # per node: in the largest set of frames that all lead to each other
    alive: np.ndarray  # per node: leads to the core, so a path that is here can go on for ever
    usable: np.ndarray  # per jump: does not lead to a dead end
    shown: np.ndarray  # per node: can be seen again and again


def reach(shot: np.ndarray, jumps: Jumps, hold: int) -> Reach:
    steps = adjacency(shot, jumps, hold)
    labels = connected_components(steps, connection="strong")[1]
    sizes = np.bincount(labels)
    core, alive = (labels == sizes.argmax()) & (sizes.max() > 1), np.zeros(len(shot), bool)
    if core.any():
        alive[breadth_first_order(steps.T, core.argmax(), return_predecessors=False)] = True
    usable = can_hold(shot, jumps, hold)
    usable[usable] = alive[jumps.landing[usable] + hold]
    shown = core.copy()
    shown[(jumps.landing[usable & core[jumps.take_off], None] + np.arange(hold)).ravel()] = True
    return Reach(core, alive, usable, shown)
