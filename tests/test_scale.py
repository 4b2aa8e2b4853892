"""Long footage, long results, many clips and several processes."""

import os
import shutil
import socket
import subprocess
import sys
import tracemalloc

import numpy as np
import psutil
import pytest
from footage import small
from paths import Asks, Pulse, check, variety

from benchmarks.synthetic import synthetic_graph
from vmg.cli import main
from vmg.graph.candidates import candidates
from vmg.library.corpus import share
from vmg.library.load import load_library
from vmg.progress import silent
from vmg.search import planner
from vmg.search.cues import Cue
from vmg.search.path import MotionPath
from vmg.search.search import search
from vmg.transitions.render import render


@pytest.fixture(scope="module")
def hour():
    return synthetic_graph(0, 3600, 12_000, shots=40)


def peak(action):
    """The most bytes that Python and NumPy held for it."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_window_sees_little_of_an_hour(hour, monkeypatch):
    sizes, problem = [], planner.Problem
    monkeypatch.setattr(planner, "Problem", lambda *parts: sizes.append(len(parts[1])) or problem(*parts))
    path = search(hour, [Pulse()], 40)
    check(path, hour)
    assert len(path) == 1200 and variety(path) > 0.8 and max(sizes) < 12_000


def test_keyframes_and_loops_in_an_hour(hour):
    first, second = np.flatnonzero(hour.reach().core)[[5000, 80_000]]
    cues = [Cue((range(node, node + 1),), "key", at, strict=True) for node, at in ((first, 0), (second, 15))]
    path = search(hour, [Asks(cues)], 16)
    check(path, hour)
    assert path.positions[[0, 450]].tolist() == [first, second]
    check(search(hour, [], 14, loop=True), hour)


def test_seeing_little_costs_little(monkeypatch):
    graph = synthetic_graph(1, 500, 1500)
    costs = Pulse().costs(graph.library, np.arange(600) / 30)

    def cost():
        positions = search(graph, [Pulse()], 20).positions
        return np.nanmean(costs.wants[:, 0] * np.interp(positions, np.arange(15_000), costs.traits[:, 0]))

    near = cost()
    monkeypatch.setattr(planner, "WHOLE", 15_000)
    assert near < 0.85 * cost() < 0


def test_a_long_rest_does_not_use_up_the_checks():
    library = synthetic_graph(2, 400, 1).library
    library.poses[:3000, :, :2] = library.poses[0, :, :2] + 0.05 * (library.poses[:3000, :, :2] - 250)
    library.poses[7500:], library.world[7500:] = (
        library.poses[3000:7500] + np.array([0.6, 0, 0]),
        library.world[3000:7500],
    )
    library.world[:3000] = 0
    pairs = candidates(library, 6, 1000, silent)[0]
    assert len(np.unique(pairs[pairs[:, 0] > 3000, 0] // 45)) > 80


def test_rendering_ten_times_as_much_takes_no_more_memory(short_dance, tmp_path):
    library = load_library([short_dance])
    short, long = (
        peak(lambda count=count: render(MotionPath(library, np.arange(count) % 300.0, ()), tmp_path / "a.mkv", True))
        for count in (60, 600)
    )
    assert long < short + 3e6  # a frame takes 0.2 MB


def test_adding_a_clip_analyses_only_that_clip(dancer, tmp_path, empty_cache):
    (folder := tmp_path / "clips").mkdir()
    for index, name in enumerate("ba"):
        small(dancer, folder / f"{name}.mkv", range(50 * index, 50 * index + 40))
        stages = set()
        load_library([folder], progress=lambda stage, *_, stages=stages: stages.add(stage))
        assert {stage for stage in stages if stage.startswith("Analysing")} == {f"Analysing {name}.mkv"}


def test_hundreds_of_clips_hold_no_file_open(dancer, tmp_path):
    first = small(dancer, tmp_path / "0.mkv", range(20))
    for index in range(1, 300):
        shutil.copy(first, tmp_path / f"{index}.mkv")
    process, most = psutil.Process(), []
    before = len(process.open_files())
    library = load_library([tmp_path])
    assert len(library.clips) == 300 and all(library.thumbnail(node).size for node in range(0, 6000, 20))
    every_clip = MotionPath(library, np.arange(0.0, 6000, 20), ())
    render(
        every_clip,
        tmp_path / "out" / "a.mp4",
        True,
        lambda _, done, __: done % 50 or most.append(len(process.open_files())),
    )
    assert max(most) <= before + 6


def test_shares_are_even_and_cover_everything_once(tmp_path):
    files = [tmp_path / f"{size}.mp4" for size in (90, 10, 40, 50, 30, 20, 60)]
    for file in files:
        file.write_bytes(bytes(int(file.stem)))
    shares = [share(files, rank, 3) for rank in range(3)]
    assert sorted(file for own in shares for file in own) == sorted(files)
    assert [sum(int(file.stem) for file in own) for own in shares] == [110, 100, 90]


def test_two_processes_index_a_corpus_into_one_cache(dancer, tmp_path, empty_cache, capsys):
    (folder := tmp_path / "corpus").mkdir()
    for index in range(3):
        small(dancer, folder / f"{index}.mkv", range(50 * index, 50 * index + 25))
    (folder / "broken.mp4").write_text("no video")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = f"--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1 --main_process_port {port}"
    command = [sys.executable, "-m", "accelerate.commands.launch", *launch.split(), "-m", "vmg", "index", folder]
    done = subprocess.run(command, env={**os.environ, "USE_LIBUV": "0"}, capture_output=True, errors="replace")
    assert done.returncode == 0 and "Process 1 of 2" in done.stderr and "Process 2 of 2" in done.stderr, done.stderr
    assert [done.stderr.count(f"Analysing {index}.mkv") for index in range(3)] == [1, 1, 1]
    assert done.stderr.count("Left out: broken.mp4") == 1 and len(list(empty_cache.iterdir())) == 3
    assert main(["index", str(folder)]) == 0 and "Analysing" not in capsys.readouterr().err
