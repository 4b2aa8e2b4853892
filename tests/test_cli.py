import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from footage import ffmpeg, streams
from host import PACK

from vmg.cli import main
from vmg.media.audio import read_sound
from vmg.metrics.beats import beat_scores
from vmg.metrics.frames import FileFrames
from vmg.metrics.subject import Subject


def test_footage_and_a_song_give_a_dance_on_the_beat(dancer, library, tmp_path):
    song, output, report = tmp_path / "歌 1.flac", tmp_path / "new folder" / "out.mp4", tmp_path / "report.json"
    clicks = r"aevalsrc=sin(900*t)*exp(-30*mod(t\,0.5)):s=48000:d=12.3"
    ffmpeg("-f", "lavfi", "-i", clicks, "-ac", 2, song)
    arguments = ["make", dancer, "--music", song, "-o", output, "--report", report, "--seed", "1"]
    done = subprocess.run([sys.executable, "-m", "vmg", *arguments], capture_output=True, text=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "Rendering" in done.stderr and "connects well" in done.stderr
    expected = {"size": (518, 496), "fps": 25, "frames": 308, "rate": 48000, "channels": 2}
    assert streams(output) == expected | {"sound": pytest.approx(12.3, abs=0.03)}
    heard, played = read_sound(output).samples[0], read_sound(song).samples[0]
    assert np.corrcoef(heard[: len(played)], played)[0, 1] > 0.99

    written = json.loads(report.read_text("utf-8"))
    assert (written["fps"], written["clips"], len(written["frames"])) == (25, ["dancer.avi"], 308)
    assert set(written["seconds"]) == {"analyse", "graph", "search", "render"}
    scores = beat_scores(Subject.track(FileFrames(output)), np.arange(0.5, 12, 0.5))
    assert scores.score > 0.5 and scores.score > scores.off_beat + 0.25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("make missing.mp4 -o out.mp4", "no file or folder"),
        ("make a.mkv -o out.gif", "End its name with .mp4"),
        ("make a.mkv -o a.mkv", "would be lost"),
        ("make . -o a.mkv", "would be lost"),
        ("make a.mkv -o out.mp4 --report a.mkv", "would be lost"),
        ("make a.mkv -o a.mkv/out.mp4", "Cannot write"),
        ("make a.mkv -o out.mp4 --music a.mkv", "no sound"),
        ("make a.mkv -o out.mp4 --seconds 99999", "length"),
        ("make a.mkv -o out.mp4 --strictness 3", "between 0 and 1"),
        ("index text.mp4", "cannot be read"),
        ("fetch nothing", "Choose from"),
        ("queue text.mp4", "not valid JSON"),
        ("queue editor.json", "not in API format"),
        ("queue api.json --set Nothing.seed=1", "No node is called"),
        ("queue api.json --set RuleSearch.seed=x", "takes a value like 0"),
    ],
)
def test_a_mistake_is_one_message_before_any_long_step(short_dance, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    os.link(short_dance, "a.mkv")
    shutil.copy(PACK / "workflows" / "seamless-loop.json", "editor.json")
    shutil.copy(PACK / "workflows" / "api" / "seamless-loop.json", "api.json")
    (tmp_path / "text.mp4").write_text("no video")
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "out.mp4").exists()


def test_the_command_starts_without_heavy_imports():
    script = "import sys, vmg.cli; print({'torch', 'numba', 'librosa', 'cv2', 'scipy', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_compiled_kernels_work_under_any_name_and_after_a_move(tmp_path):
    def run(folder, name):
        script = f"import importlib, numpy as n; m = importlib.import_module('{name}.media.hdr');"
        script += "p = n.full((2, 2), 512, 'u2'); print(m.tone_mapped(p, p[:1, :1], p[:1, :1], False, 18).max())"
        return subprocess.check_output([sys.executable, "-c", script], cwd=folder)

    shutil.copytree(PACK / "vmg", tmp_path / "one" / "vmg", ignore=shutil.ignore_patterns("__pycache__"))
    results = {run(tmp_path, "one.vmg"), run(tmp_path / "one", "vmg"), run(tmp_path, "one.vmg")}
    (tmp_path / "one").rename(tmp_path / "two")
    assert results == {run(tmp_path, "two.vmg")}
