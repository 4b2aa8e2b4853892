"""The dynamic programme against every path there is."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.peers import plain_dp
from vmg.search.solver import RETIMED, STEADY, Lattice, Problem, solve


def random_problem(seed, lattice, nodes, frames, jumps):
    random = np.random.default_rng(seed)

    def costs(*shape):
        return np.where(random.random(shape) < 0.3 / frames, np.inf, random.normal(size=shape))

    start = int(random.integers(nodes)) * lattice.division, int(random.integers(lattice.slowest, lattice.fastest + 1))
    return Problem(
        lattice,
        np.cumsum(random.random(nodes) < 1.2 / nodes),
        costs(frames, nodes),
        random.normal(size=(frames, len(lattice.speeds))),
        0.2,
        0.1,
        *random.integers(nodes, size=(2, jumps)),
        random.integers(1, 4, size=jumps),
        costs(frames, jumps),
        start if random.random() < 0.5 else None,
        costs(nodes),
        random.choice([0, 2, np.inf]),
        bool(random.random() < 0.3),
    )


def all_paths(problem):
    """Each path's places and jumps, with its cost."""
    lattice, count, unit = problem.lattice, len(problem.node_costs), problem.lattice.division

    def walk(places, jumps, speed, cost):
        frame, low, high = len(places) - 1, places[-1] // unit, -(-places[-1] // unit)
        share = places[-1] / unit - low
        row = problem.node_costs[frame]
        cost += (1 - share) * row[low] + share * row[high] + problem.off_frame_cost if share else row[low]
        if frame == count - 1:
            if not problem.end_on_frame or (share == 0 and speed == unit):
                yield (places, jumps), cost + problem.end_costs[high]
            return
        for new in {speed - 1, speed, speed + 1} & set(range(lattice.slowest, lattice.fastest + 1)):
            ahead = -(-(places[-1] + new) // unit)
            if ahead < len(problem.shot) and problem.shot[ahead] == problem.shot[low]:
                step = problem.speed_costs[frame + 1, new - lattice.slowest] + problem.change_cost * (new != speed)
                yield from walk((*places, places[-1] + new), jumps, new, cost + step)
        for jump in np.flatnonzero(problem.take_off * unit == places[-1]) if speed == unit else ():
            inside, taken = (*places, *[-1] * (problem.duration[jump] - 1)), (*jumps, (frame, jump))
            paid = cost + problem.jump_costs[frame, jump]
            if len(inside) >= count:
                yield (inside[:count], taken), paid + problem.overrun_cost
            else:
                yield from walk((*inside, problem.resume[jump] * unit), taken, unit, paid)

    for place, speed in [problem.start] if problem.start else [(n * unit, unit) for n in range(len(problem.shot))]:
        yield from walk((place,), (), speed, 0.0)


@settings(max_examples=300)
@given(
    st.integers(0, 10**6),
    st.sampled_from([STEADY, Lattice(2, 1, 3), RETIMED]),
    st.integers(2, 9),
    st.integers(1, 6),
    st.integers(0, 4),
)
def test_finds_the_cheapest_of_all_paths(seed, lattice, nodes, frames, jumps):
    problem = random_problem(seed, lattice, nodes, frames, jumps)
    paths, found = dict(all_paths(problem)), solve(problem)
    cheapest = min(paths.values(), default=np.inf)
    assert (found is None) == np.isinf(cheapest)
    if found:
        assert found.cost == pytest.approx(cheapest, abs=1e-4)
        assert paths[tuple(found.places), tuple(found.jumps)] == pytest.approx(cheapest, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_the_plain_programme_on_longer_footage(seed):
    problem = replace(random_problem(seed, RETIMED, 110, 40, 12), overrun_cost=3.0, start=(7 * 20, 7))
    ours, plain = solve(problem), plain_dp.solve(problem)
    assert (ours and ours.cost) == (plain and pytest.approx(plain.cost, abs=1e-3))
