"""Signs in every order, keyframes on the dancer, and the beam search against dynamic programming."""

import time
from collections.abc import Callable
from itertools import permutations
from typing import TypeVar

import numpy as np

from vmg.errors import UserError
from vmg.graph.graph import MotionGraph, build_graph
from vmg.library.library import at
from vmg.library.load import load_library
from vmg.media.audio import Sound
from vmg.sample import beat_track
from vmg.search.path import MotionPath
from vmg.search.prices import CHANGE, OFF_FRAME, RETIMING, History, Prices, Settings
from vmg.search.rules.keyframes import KeyframeRule
from vmg.search.rules.music import MusicRule
from vmg.search.rules.rule import Costs
from vmg.search.search import search
from vmg.search.stream import Stream

from .shared import data, sample
from .synthetic import synthetic_graph

T = TypeVar("T")


def _cpu(action: Callable[[], T]) -> tuple[float, T]:
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def signs(signer: str) -> None:
    from vmg.actions.script import read_script
    from vmg.search.rules.action import ActionRule

    graph = build_graph(load_library([data(f"footage/signs/{signer}")]))
    library, names = graph.library, [clip.video.path.stem for clip in graph.library.clips]
    runs = dict(zip(names, ActionRule(read_script(", ".join(names))).cues(library), strict=True))
    for kind, orders in ("orders", list(permutations(names))), ("repeats", [(name,) * 3 for name in names]):
        right = 0
        for order in orders:
            path = search(graph, [ActionRule(read_script(", ".join(order)))])
            shots = np.split(path.positions, [edge for t in path.transitions for edge in (t.start, t.stop)])[::2]
            right += len(shots) == len(order) and all(
                np.isin(runs[name].choices[0], shot).all() for name, shot in zip(order, shots, strict=True)
            )
        print(f"{signer}: {right} of {len(orders)} {kind} have each sign whole, and one transition between two")


def keyframes(graph: MotionGraph) -> None:
    random = np.random.default_rng(0)
    for seconds in (4, 10, 30):
        exact = refused = 0
        for start, end in random.integers(len(graph.library), size=(30, 2)) / graph.library.fps:
            try:
                frames = search(graph, [KeyframeRule.parse(f"0={start}, {seconds}={end}")]).report()["frames"]
                exact += np.allclose([frames[0][1], frames[round(seconds * graph.library.fps)][1]], [start, end])
            except UserError:
                refused += 1
        print(f"30 random pairs of the dancer's frames {seconds} s apart: {exact} exact, {refused} refused")


def path_cost(graph: MotionGraph, costs: Costs, path: MotionPath, seed: int) -> float:
    """Per second: what both solvers pay at repetition 0, the choice of a beginning aside."""
    fps, history, jumps = graph.library.fps, History(len(graph.library)), graph.jumps[graph.reach().usable]
    prices, shown = Prices(graph.library, len(jumps), Settings(0.6, 0, 1, seed)), path.positions.copy()
    fares, total = prices.of_jumps(jumps, history), 0.0
    for t in path.transitions:
        inside = shown[t.start : t.stop]
        inside[:] = np.r_[t.outgoing[: t.length // 2], t.incoming[t.length // 2 :]][: len(inside)]
        total += fares[(jumps.take_off == t.take_off) & (jumps.landing == t.landing)].min()
    speeds = np.nan_to_num(np.diff(path.positions, prepend=np.nan), nan=1)
    slow = 0 if costs.slow is None else costs.slow
    frames = (costs.wants * at(costs.traits, shown)).sum(1) + OFF_FRAME * (shown % 1 > 0)
    frames += slow * np.log(speeds) + RETIMING * np.log(speeds) ** 2
    total += frames.sum() / fps + at(prices.of_nodes(history, 0), shown).sum()
    return (total + CHANGE * (np.abs(np.diff(speeds)) > 0.01).sum()) * fps / len(path)


def beam(name: str, graph: MotionGraph, song: Sound) -> None:
    rule = MusicRule(song)
    costs = rule.costs(graph.library, np.arange(len(search(graph, [rule], solver="beam"))) / graph.library.fps)
    results: dict[str, list[tuple[float, float]]] = {"dp": [], "beam": [], "no rule": []}
    for seed in range(3):
        for solver in results:
            options = {"rules": []} if solver == "no rule" else {"rules": [rule], "solver": solver}
            seconds, path = _cpu(lambda: search(graph, seconds=song.duration, seed=seed, repetition=0, **options))  # noqa: B023
            results[solver].append((song.duration / seconds, path_cost(graph, costs, path, seed)))
    (_, best), (_, found), (_, none) = means = [np.mean(rows, axis=0) for rows in results.values()]
    for solver, (speed, cost) in zip(results, means, strict=True):
        print(f"{name}, {solver}: {speed:.0f}x real time, cost {cost:.3f} per second")
    print(f"{name}: the gap is {found - best:.3f}, {(found - best) / (none - best):.0%} of what DP gains over no rule")

    stream = Stream(graph, retime=True)
    seconds = _cpu(lambda: [stream.push(costs[np.array([frame])]) for frame in range(len(costs.wants))])[0]
    print(f"{name}, a stream given one frame's costs at a time: {song.duration / seconds:.0f}x real time")
    stream, pieces = Stream(graph, retime=True, repetition=0), np.array_split(song.samples, 4 * song.duration, axis=1)
    seconds = _cpu(lambda: [stream.hear(Sound(piece, song.rate), MusicRule) for piece in pieces])[0]
    stream.finish()
    heard = path_cost(graph, costs, stream.path(), 0)
    print(f"{name}, a stream that hears 0.25 s at a time: {song.duration / seconds:.0f}x real time, cost {heard:.3f}")


def main() -> None:
    dancer, song = build_graph(load_library([sample("dancer")])), beat_track(30, 112)
    beam("synthetic 10 minutes", synthetic_graph(0, 600, 2500), song)
    beam("dancer", dancer, song)
    keyframes(dancer)
    signs("signer-a")
    signs("signer-b")


if __name__ == "__main__":
    main()
