"""Killed jobs, full disks, a damaged or shared cache, and sources that change under a job."""

import gc
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import psutil
import pytest
from footage import Cancelled, cancel_at, lumas, small, streams
from host import workflow

from vmg.cli import main
from vmg.client import assign
from vmg.errors import UserError
from vmg.files import replacing
from vmg.graph.graph import build_graph
from vmg.library.load import load_library
from vmg.media.decode import Reader
from vmg.media.encode import write_video
from vmg.media.video import Format, probe
from vmg.parallel import patiently
from vmg.search.path import MotionPath
from vmg.transitions.render import render

_DYING = """
import os, sys
def dying(stage):
    return lambda name, done, total: name.startswith(stage) and done > total / 2 and os._exit(9)
"""


def killed(script, *arguments):
    """Run a script that ends as a killed process does, with no clearing up."""
    done = subprocess.run([sys.executable, "-c", _DYING + script, *arguments], capture_output=True, text=True)
    assert done.returncode == 9, done.stderr


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def clip(dancer, tmp_path):
    return small(dancer, tmp_path / "clip.mkv", range(50))


def straight(library):
    return MotionPath(library, np.arange(float(len(library))), ())


def test_killed_while_analysing_and_then_while_rendering(clip, empty_cache, tmp_path):
    script = """
import numpy, pathlib
from vmg.library.load import load_library
from vmg.search.path import MotionPath
from vmg.transitions.render import render
clip, output, stage = sys.argv[1:]
library = load_library([pathlib.Path(clip)], progress=dying(stage))
render(MotionPath(library, numpy.arange(50.0), ()), pathlib.Path(output), progress=dying(stage))
"""
    (output := tmp_path / "results" / "out.mkv").parent.mkdir()
    output.write_bytes(b"earlier")
    killed(script, clip, output, "Analysing")
    assert names(empty_cache) and not list(empty_cache.glob("*.vmg"))
    killed(script, clip, output, "Rendering")
    assert len(names(empty_cache)) == 1 and len(names(output.parent)) > 1 and output.read_bytes() == b"earlier"
    render(straight(load_library([clip], progress=cancel_at("Analysing", 1))), output)
    assert names(output.parent) == ["out.mkv"] and np.array_equal(lumas(output), lumas(clip))


def test_killed_while_writing_a_checkpoint(tmp_path):
    import torch

    from vmg.training import checkpoint

    script = """
import pathlib, safetensors.torch, torch
from vmg.training import checkpoint
def half(tensors, path, metadata):
    path.with_name(".tmp1234").write_bytes(b"half")  # where safetensors writes first
    os._exit(9)
safetensors.torch.save_file = half
checkpoint.write(pathlib.Path(sys.argv[1]), "test", {"a": torch.zeros(1)}, {})
"""
    checkpoint.write(file := tmp_path / "run.safetensors", "test", {"a": torch.ones(1)}, {})
    killed(script, file)
    assert checkpoint.read(file, "test")[0]["a"] == 1 and len(names(tmp_path)) > 1
    checkpoint.write(file, "test", {"a": torch.ones(2)}, {})
    assert names(tmp_path) == [file.name]


def test_a_living_writers_file_is_not_swept_up(tmp_path):
    with replacing(tmp_path / "slow.txt") as slow:
        slow.write_text("slow")
        with replacing(tmp_path / "quick.txt") as quick:
            quick.write_text("quick")
    assert names(tmp_path) == ["quick.txt", "slow.txt"]


@pytest.fixture
def room():
    """Sets the size at which the system refuses to let a file grow."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size=before[0]: resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_named_and_loses_nothing(clip, empty_cache, tmp_path, room):
    (output := tmp_path / "results" / "out.mkv").parent.mkdir()
    output.write_bytes(b"earlier")
    room(50_000)
    with pytest.raises(UserError, match=r"cache.*is full.*VMG_CACHE"):
        load_library([clip])
    room()
    assert not names(empty_cache)
    path = straight(load_library([clip]))
    room(50_000)
    with pytest.raises(UserError, match=r"no room for out\.mkv.*Free some space"):
        render(path, output)
    room()
    assert names(output.parent) == ["out.mkv"] and output.read_bytes() == b"earlier"


def _scrambled(entry):
    content = entry.read_bytes()
    entry.write_bytes(content[:3000] + content[3000:9000][::-1] + content[9000:])


@pytest.mark.parametrize("fault", [_scrambled, lambda e: os.truncate(e, 9000), lambda e: shutil.rmtree(e.parents[1])])
def test_a_cache_entry_that_breaks_during_a_job_is_mended(clip, empty_cache, fault):
    library = load_library([clip])
    before = np.array([library.thumbnail(node) for node in range(50)])
    fault(*empty_cache.iterdir())
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(before, list(pool.map(library.thumbnail, range(50))))
    assert np.array_equal(library.poses, load_library([clip], progress=cancel_at("Analysing", 1)).poses)


def test_mending_before_a_graph_can_be_cancelled(clip, empty_cache):
    library = load_library([clip])
    shutil.rmtree(empty_cache)
    with pytest.raises(Cancelled):
        build_graph(library, progress=cancel_at("Analysing"))


def test_two_jobs_analyse_one_clip_into_one_cache_at_once(clip, empty_cache):
    together, waited = threading.Barrier(2, timeout=120), threading.local()

    def progress(stage, done, total):
        if stage.startswith("Analysing") and done > 20 and not hasattr(waited, "once"):
            waited.once = together.wait()

    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: load_library([clip], progress=progress), range(2))
    assert np.array_equal(one.poses, other.poses) and np.array_equal(one.thumbnail(49), other.thumbnail(49))
    assert len(names(empty_cache)) == 1


def test_a_source_that_moves_or_changes_before_the_render(dancer, clip, tmp_path):
    path, output = straight(load_library([clip])), tmp_path / "out.mkv"
    moved = clip.rename(tmp_path / "moved.mkv")
    with pytest.raises(UserError, match="moved or deleted"):
        render(path, output)
    small(dancer, clip, range(300, 350))
    with pytest.raises(UserError, match="has changed"):
        render(path, output)
    assert not output.exists()
    render(straight(load_library([moved], progress=cancel_at("Analysing", 1))), output)
    assert np.array_equal(lumas(output), lumas(moved))


def test_a_source_that_is_overwritten_while_it_is_read(tmp_path):
    format = Format(16, 16, Fraction(25))
    for name, level in (("a.mkv", 60), ("b.mkv", 200)):
        write_video(tmp_path / name, format, [np.full((16, 16, 3), level, np.uint8)] * level)
    with Reader(probe(tmp_path / "a.mkv")) as reader:
        assert reader[0].max() == 60
        shutil.copyfile(tmp_path / "b.mkv", tmp_path / "a.mkv")
        with pytest.raises(UserError, match="has changed"):
            reader[1]


def test_the_same_job_five_times_gives_back_its_memory_files_and_threads(dancer, tmp_path):
    clip = small(dancer, tmp_path / "clip.mkv", range(75))
    process, after = psutil.Process(), []
    for _ in range(5):
        report = ["--report", str(tmp_path / "r.json")]
        assert main(["make", str(clip), "--seconds", "2", "--draft", "-o", str(tmp_path / "o.mp4"), *report]) == 0
        gc.collect()
        after.append((process.memory_info().rss, len(process.open_files()), threading.active_count()))
    assert len(json.loads((tmp_path / "r.json").read_text())["frames"]) == 50
    assert (np.subtract(after[4], after[1]) <= (60e6, 0, 0)).all()


def test_what_cannot_report_progress_can_still_be_cancelled():
    release = threading.Event()
    with pytest.raises(Cancelled):
        patiently(release.wait, lambda: cancel_at("", 1)("", 0, 1))
    release.set()
    assert patiently(lambda: time.sleep(0.01) or 7, lambda: None) == 7


def test_the_host_renders_again_when_its_result_was_deleted_with_the_cache(host):
    nodes = workflow("api/music-to-dance", "Sample.seconds=1", "RenderVideo.draft=true")
    host.run(nodes)
    for held in psutil.Process(host.pid).open_files():
        if Path(held.path).match("scratch/*.lock"):
            shutil.rmtree(held.path.removesuffix(".lock"))
    assign(nodes, "SaveVideo.filename_prefix=after")
    assert streams(host.saved(host.run(nodes)))["frames"] == 25
