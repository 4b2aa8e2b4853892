"""The cheapest path through a stretch of time, by dynamic programming.

A state is a place in the footage, to a fraction of a frame, and a speed. From one output frame to the next the speed
changes by at most one step, and the place advances by the new speed. A jump leaves from a real frame at speed 1, and
gives control back, at speed 1 again, once its transition and a few real frames have played.
"""

from dataclasses import dataclass

import numpy as np

from ..compiled import kernel

_FAR = np.float32(np.inf)
_JUMPED = 3
_BLOCK = 24  # nodes


@dataclass(frozen=True)
class Lattice:
    """Places are counted in 1/`division` frames, and speeds in the same unit per output frame."""

    division: int
    slowest: int
    fastest: int

    @property
    def speeds(self) -> np.ndarray:
        return np.arange(self.slowest, self.fastest + 1) / self.division


STEADY = Lattice(1, 1, 1)
RETIMED = Lattice(7, 5, 10)  # 0.71× to 1.43×, in steps of 0.14×


@dataclass(frozen=True, eq=False)
class Problem:
    """Over T output frames, N nodes, S speeds and J jumps. An infinite cost forbids."""

    lattice: Lattice
    shot: np.ndarray  # [N]
    node_costs: np.ndarray  # [T, N]; between two nodes it is interpolated
    speed_costs: np.ndarray  # [T, S]: of arriving at frame t with this speed
    off_frame_cost: float  # of a place between two nodes
    change_cost: float  # of a change of speed
    take_off: np.ndarray  # [J] nodes
    resume: np.ndarray  # [J] nodes
    duration: np.ndarray  # [J]: frames from the one that shows `take_off` to the one that shows `resume`
    jump_costs: np.ndarray  # [T, J]: of leaving after frame t, the frames before `resume` included
    start: tuple[int, int] | None  # the place and the speed of frame 0; None for any real frame, at speed 1
    end_costs: np.ndarray  # [N]: of being at or just before this node in the last frame
    overrun_cost: float  # of a jump that is still under way in the last frame
    end_on_frame: bool = False  # the last frame must be a real one, at speed 1


@dataclass(frozen=True, eq=False)
class Solution:
    cost: float
    places: np.ndarray  # [T]; -1 while a jump is under way
    speeds: np.ndarray  # [T]
    jumps: list[tuple[int, int]]  # (the frame after which it leaves, the jump), in order


def solve(problem: Problem) -> Solution | None:
    """None if every path is forbidden."""
    lattice, count = problem.lattice, len(problem.node_costs)
    division, level = lattice.division, lattice.division - lattice.slowest
    # Shots lie in one row, with enough forbidden room before each that no speed can cross it.
    gap = -(-lattice.fastest // division)
    shifts = gap * np.cumsum(np.diff(problem.shot, prepend=-1) != 0)
    slots = np.arange(len(shifts)) + shifts
    values = np.full((len(lattice.speeds), (slots[-1] + 1) * division), _FAR)
    if problem.start is None:
        values[level, slots * division] = 0
    else:
        place, speed = problem.start
        values[speed - lattice.slowest, place + shifts[place // division] * division] = 0
    take_off, resume = slots[problem.take_off] * division, slots[problem.resume] * division
    values, choices, offers = _forward(
        values,
        slots,
        np.ascontiguousarray(problem.node_costs, np.float32),
        np.ascontiguousarray(problem.speed_costs, np.float32),
        np.ascontiguousarray(problem.jump_costs, np.float32),
        np.float32(problem.off_frame_cost),
        np.float32(problem.change_cost),
        take_off,
        resume,
        problem.duration.astype(np.int64),
        division,
        lattice.slowest,
    )
    ends = np.full((slots[-1] + 1, division), _FAR)
    ends[slots, 0] = problem.end_costs
    if problem.end_on_frame:
        values[np.arange(len(values)) != level] = _FAR
    else:
        ends[slots - 1, 1:] = problem.end_costs[:, None]
    values += ends.ravel()
    row, place = map(int, np.unravel_index(values.argmin(), values.shape))
    cost, frame, jumps = float(values[row, place]), count - 1, []
    overruns = offers[count:] + problem.overrun_cost
    if overruns.min(initial=_FAR) < cost:
        late, jump = map(int, np.unravel_index(overruns.argmin(), overruns.shape))
        cost, frame = float(overruns[late, jump]), count + late - int(problem.duration[jump])
        row, place, jumps = level, int(take_off[jump]), [(frame, jump)]
    if not np.isfinite(cost):
        return None

    places, speeds = np.full(count, -1), np.full(count, division)
    while frame >= 0:
        places[frame], speeds[frame] = place, row + lattice.slowest
        choice = int(choices[frame, row, place])
        if choice == _JUMPED:
            jump = int(np.where(resume == place, offers[frame], _FAR).argmin())
            frame, place = frame - int(problem.duration[jump]), int(take_off[jump])
            jumps.append((frame, jump))
        else:
            frame, row, place = frame - 1, row + choice - 1, place - row - lattice.slowest
    played = places >= 0
    places[played] -= shifts[np.searchsorted(slots, places[played] // division)] * division
    return Solution(cost, places, speeds, jumps[::-1])


@kernel
def _forward(
    values: np.ndarray,
    slots: np.ndarray,
    node_costs: np.ndarray,
    speed_costs: np.ndarray,
    jump_costs: np.ndarray,
    off_frame_cost: np.float32,
    change_cost: np.float32,
    take_off: np.ndarray,
    resume: np.ndarray,
    duration: np.ndarray,
    division: int,
    slowest: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last frame's values; how each state was reached; and what each jump offered on arriving at each frame."""
    count, (rows, width), level = len(node_costs), values.shape, division - slowest
    choices = np.empty((count, rows, width), np.int8)
    offers = np.full((count + (duration.max() if len(duration) else 0), len(duration)), _FAR)
    here, spare, nowhere = np.full(width, _FAR), np.full(values.shape, _FAR), np.full(width, _FAR)
    block, fastest = _BLOCK * division, slowest + rows - 1
    reached = np.zeros(-(-width // block) + 1, np.bool_)  # blocks of nodes that no path has come to are skipped
    for index in range(len(reached) - 1):
        reached[index] = values[:, index * block : (index + 1) * block].min() < _FAR
    for frame in range(count):
        for index in range(len(reached) - 2):
            if reached[index] and not reached[index + 1]:
                reached[index + 1] = values[:, (index + 1) * block - fastest : (index + 1) * block].min() < _FAR
        for jump in range(len(resume)):
            if offers[frame, jump] < _FAR:
                reached[resume[jump] // block] = True
        first = 0
        for index in range(len(reached)):
            if not reached[index]:
                low, high, first = first * block, min(index * block, width), index + 1
                if low >= high:
                    continue
                nodes = np.searchsorted(slots, low // division), np.searchsorted(slots, high // division)
                _spread(node_costs[frame], slots, nodes, division, off_frame_cost, here)
                for row in range(rows):
                    if frame == 0:
                        spare[row, low:high], choices[0, row, low:high] = values[row, low:high] + here[low:high], 1
                        continue
                    start = max(low, slowest + row)
                    source = start - slowest - row
                    _advance(
                        values[row - 1, source:] if row else nowhere,
                        values[row, source:],
                        values[row + 1, source:] if row < rows - 1 else nowhere,
                        change_cost,
                        speed_costs[frame, row],
                        here[start:high],
                        spare[row, start:high],
                        choices[frame, row, start:high],
                    )
        values, spare = spare, values
        for jump in range(len(resume)):
            arrival = offers[frame, jump] + here[resume[jump]]
            if arrival < values[level, resume[jump]]:
                values[level, resume[jump]], choices[frame, level, resume[jump]] = arrival, _JUMPED
        for jump in range(len(resume) if frame < count - 1 else 0):
            offers[frame + duration[jump], jump] = values[level, take_off[jump]] + jump_costs[frame, jump]
    return values, choices, offers


@kernel
def _spread(
    costs: np.ndarray,
    slots: np.ndarray,
    nodes: tuple[np.intp, np.intp],
    division: int,
    off_frame_cost: np.float32,
    here: np.ndarray,
) -> None:
    """The cost of every place from the first of two nodes up to the second, from those of the nodes."""
    step = np.float32(1 / division)
    for node in range(*nodes):
        place, cost = np.uint64(slots[node] * division), costs[node]
        here[place] = cost
        if node + 1 < len(slots) and slots[node + 1] == slots[node] + 1:
            following, share = costs[node + 1], np.float32(0)
            for part in range(1, division):
                share += step
                here[place + np.uint64(part)] = (np.float32(1) - share) * cost + share * following + off_frame_cost


@kernel
def _advance(
    slower: np.ndarray,
    same: np.ndarray,
    faster: np.ndarray,
    change_cost: np.float32,
    speed_cost: np.float32,
    costs: np.ndarray,
    found: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Branch-free, so that it compiles to vector instructions."""
    for place in range(len(found)):
        below, kept, above = slower[place], same[place], faster[place]
        changed = (above if above < below else below) + change_cost
        chosen[place] = (2 if above < below else 0) if changed < kept else 1
        found[place] = (changed if changed < kept else kept) + costs[place] + speed_cost
