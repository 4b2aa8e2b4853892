"""The search's dynamic programme in plain Python, over a dictionary of the states that can be reached."""

from collections import defaultdict
from math import inf

import numpy as np

from vmg.search.solver import Problem, Solution


def solve(problem: Problem) -> Solution | None:
    division, slowest, fastest = problem.lattice.division, problem.lattice.slowest, problem.lattice.fastest
    count, shot = len(problem.node_costs), [*problem.shot.tolist(), -1, -1, -1]
    exits = defaultdict(list)
    for jump, node in enumerate(problem.take_off.tolist()):
        exits[node * division].append((jump, int(problem.resume[jump]) * division, int(problem.duration[jump])))
    starts = [problem.start] if problem.start else [(node * division, division) for node in range(len(problem.shot))]
    tables: list[dict] = [dict.fromkeys(starts, (0.0, None)), *({} for _ in range(count - 1))]
    best, last = inf, None
    for frame, table in enumerate(tables):
        costs, speed_costs = problem.node_costs[frame].tolist(), problem.speed_costs[(frame + 1) % count].tolist()
        for (place, speed), (value, _) in table.items():
            node, part = divmod(place, division)
            share, here = part / division, (frame, place, speed, None)
            value += (
                (1 - share) * costs[node] + share * costs[node + 1] + problem.off_frame_cost if part else costs[node]
            )
            if frame == count - 1:
                value += problem.end_costs[node + bool(part)]
                if value < best and not (problem.end_on_frame and (part or speed != division)):
                    best, last = value, here
                continue
            for faster in range(max(speed - 1, slowest), min(speed + 1, fastest) + 1):
                state = place + faster, faster
                offer = value + speed_costs[faster - slowest] + problem.change_cost * (faster != speed)
                if shot[-(-state[0] // division)] == shot[node] and offer < tables[frame + 1].get(state, (inf,))[0]:
                    tables[frame + 1][state] = offer, here
            for jump, resume, duration in exits.get(place, ()) if speed == division else ():
                offer = value + float(problem.jump_costs[frame, jump])
                if frame + duration >= count:
                    if offer + problem.overrun_cost < best:
                        best, last = offer + problem.overrun_cost, (frame, place, speed, jump)
                elif offer < tables[frame + duration].get((resume, division), (inf,))[0]:
                    tables[frame + duration][resume, division] = offer, (frame, place, speed, jump)
    if last is None:
        return None
    places, speeds, jumps = np.full(count, -1), np.full(count, division), []
    while last:
        frame, places[last[0]], speeds[last[0]], jump = last
        jumps += [] if jump is None else [(frame, jump)]
        last = tables[frame][last[1:3]][1]
    return Solution(best, places, speeds, jumps[::-1])
