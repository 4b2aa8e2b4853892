"""Footage and lists as people really have them, from end to end."""

import json
import subprocess
import sys
from fractions import Fraction

import cv2
import numpy as np
import pytest
from footage import Cancelled, cancel_at, cut, ffmpeg, lumas, small, streams
from host import COMFYUI, PACK, workflow

from vmg.actions.labels import labels_beside, read_labels, tags_edition
from vmg.actions.script import Step, read_script
from vmg.cli import main
from vmg.errors import UserError
from vmg.graph.graph import build_graph
from vmg.hearing.beat_list import parse_beats
from vmg.library.load import load_library
from vmg.media.colour import Colour, exposed
from vmg.media.decode import Reader
from vmg.media.encode import write_png, write_video
from vmg.media.video import Format
from vmg.music import listen
from vmg.sample import beat_track
from vmg.search.moments import Moment
from vmg.search.rules.keyframes import KeyframeRule
from vmg.search.search import search


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dolby-vision-rotated.mov", "too short"),
        ("hlg-10bit.mp4", "too short"),
        ("no-duration.webm", "No person"),
        ("non-square-pixels.mp4", "No person"),
        ("person.gif", "too short"),  # and not that the camera moves, as flow on its plain wall suggests
        ("rotated-mirrored.mp4", "too short"),
    ],
)
def test_odd_files_say_what_to_film(data, tmp_path, capsys, name, message):
    assert main(["make", str(data / "odd-files" / name), "-o", str(tmp_path / "out.mp4")]) == 1
    last = capsys.readouterr().err.splitlines()[-1]
    assert message in last and "Film" in last


@pytest.mark.parametrize("fps", [16, 24, Fraction(30000, 1001), 60])
def test_the_sources_rate_is_kept_and_each_frame_is_the_one_reported(dancer, tmp_path, fps):
    source, output, report = tmp_path / "late.mkv", tmp_path / "out.mkv", tmp_path / "report.json"
    even = small(dancer, tmp_path / "even.mov", range(round(2 * fps)), fps)
    ffmpeg("-i", even, "-c", "copy", "-output_ts_offset", 3.3, source)
    assert (
        main([*map(str, ["make", source, "--keyframes", "0=0.5", "--seconds", 1, "-o", output, "--report", report])])
        == 0
    )
    shown = [round(time * fps) for _, time in json.loads(report.read_text())["frames"]]
    assert float(streams(output)["fps"]) == pytest.approx(float(fps), rel=1e-4) and shown[0] == round(fps / 2)
    assert np.array_equal(lumas(output), lumas(even)[shown])


def test_a_cartoon_says_what_to_film(tmp_path):
    def drawn(index):
        image, hand = np.full((240, 240, 3), 250, np.uint8), (170, 60 + 2 * index)
        cv2.polylines(
            image, np.array([[(120, 70), (120, 150), (90, 220)], [(150, 220), (120, 150), (120, 90)]]), 0, 0, 3
        )
        cv2.polylines(
            cv2.circle(image, (120, 50), 20, (255, 200, 0), -1), np.array([[(70, 120), (120, 90), hand]]), 0, 0, 3
        )
        return Colour().from_rgb(image)

    write_video(tmp_path / "a.mp4", Format(240, 240, Fraction(25)), map(drawn, range(40)))
    with pytest.raises(UserError, match="Film a real person"):
        load_library([tmp_path / "a.mp4"])


@pytest.mark.parametrize(
    "change", [lambda picture: exposed(picture, 1.7), lambda picture: cv2.resize(picture[60:, 30:-32], (258, 248))]
)
def test_clips_that_are_exposed_or_framed_differently_are_not_joined(dancer, tmp_path, change):
    first = small(dancer, tmp_path / "a.mkv", range(75))
    cut(first, tmp_path / "b.mkv", range(75), lambda picture, _: change(picture))
    graph = build_graph(load_library([tmp_path]))
    clip = graph.library.clip
    assert len(graph.jumps) and (clip[graph.jumps.take_off] == clip[graph.jumps.landing]).all()
    assert "No way leads both to and from" in graph.describe()


@pytest.mark.parametrize("stage", ["Reading", "Smoothing", "Comparing poses", "Checking jumps", "Searching"])
def test_every_step_can_be_cancelled(short_dance, stage, request):
    with pytest.raises(Cancelled):
        progress = cancel_at(stage, 1)
        library = load_library([short_dance], progress=progress)
        request.getfixturevalue("empty_cache")  # of checked jumps; the library keeps to its own entry
        search(build_graph(library, progress=progress), progress=progress)


def test_jumps_are_checked_once_for_any_strictness_but_again_for_a_trim(dancer, graph):
    again = build_graph(load_library([dancer]), progress=cancel_at("Comparing poses", 1))
    assert np.array_equal(again.jumps.cost, graph.jumps.cost)
    assert len(build_graph(graph.library, 0.1, cancel_at("Comparing poses", 1)).jumps) > len(graph.jumps)
    with pytest.raises(Cancelled):
        build_graph(load_library([dancer], trim_start=1.23), progress=cancel_at("Comparing poses", 1))


def test_a_song_is_listened_to_once(empty_cache, monkeypatch):
    first = listen(beat_track(4, 120))
    monkeypatch.setattr("vmg.music.spectrum", None)
    assert len(first.beats) > 5 and np.array_equal(first.beats, listen(beat_track(4, 120)).beats)


@pytest.mark.parametrize(
    "text",
    [
        "tag,start,end\nwave,1.5,4\nbow,5,7\nTotal,6.5,11",
        "tag;start;end;duration\n;(s);(s);(s)\nwave;1,5;4;2,5\nbow;5;7;2\nSumme;;;4,5",
        "```csv\nMy tags\nwave,1.5E+00,\uff14\nbow,5,7\n```",
    ],
)
def test_tags_with_a_spreadsheets_extra_rows(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert [(tag.tag, tag.start, tag.end) for tag in read_labels(tmp_path / "a.csv")] == [
        ("wave", 1.5, 4),
        ("bow", 5, 7),
    ]


def test_a_gesture_may_be_called_total(tmp_path):
    (tmp_path / "a.csv").write_text("wave,1,2\nbow,3,4\ntotal,8,9")
    assert read_labels(tmp_path / "a.csv")[-1].tag == "total"


def test_a_tag_file_at_any_depth_is_watched_once_its_clip_is_used(tmp_path):
    (folder := tmp_path.joinpath(*"abcde")).mkdir(parents=True)
    editions = [tags_edition()]
    for text in ("wave,1,2", "wave,1,25"):
        labels_beside(folder / "clip.mp4")
        assert tags_edition() == editions[-1]
        (folder / "clip.csv").write_text(text)
        editions.append(tags_edition())
    assert len(set(editions)) == 3


def test_pasted_lists():
    assert parse_beats("time\n0.5\n1.5\n2.5\nTotal 4.5").tolist() == [0.5, 1.5, 2.5]
    assert read_script("\ufeff# my dance\n1. wave\t2s\n2) bow\n- spin") == (
        Step("wave", None, 2),
        Step("bow"),
        Step("spin"),
    )
    for text in ("\ufeff# opening\n0\t3,2\r\n1:04\t#2@17,5", "- 0 -> 3.2\n- 64 → #2@17.5", "0 = 3.2\n64. = #2@17.5"):
        keys = KeyframeRule.parse(text).keyframes
        assert [(key.at, key.shows) for key in keys] == [(0, Moment("", 3.2)), (64, Moment("#2", 17.5))]


def test_a_clip_is_found_by_its_number_and_under_either_spelling_of_an_accent(dancer, tmp_path):
    library = load_library([small(dancer, tmp_path / name, range(50)) for name in ("a.mkv", "cafe\u0301.mkv")])
    assert Moment("#2", 1).node(library) == Moment("Caf\u00e9", 1).node(library) == 75


def test_a_picture_is_a_keyframe_on_the_host(host, library):
    with Reader(library.clips[0].video) as reader:
        write_png(host.input / "pose.png", reader.format.colour.to_rgb(reader[700]))
    nodes = workflow("api/keyframes", "KeyframeRule.keyframes=1=image 1", "RuleSearch.seconds=2")
    nodes = {key: node for key, node in nodes.items() if node["class_type"] not in ("SaveVideo", "PreviewAny")}
    rule, found = (
        next(k for k in nodes if nodes[k]["class_type"] == f"VMG_{n}") for n in ("KeyframeRule", "RuleSearch")
    )
    nodes[rule]["inputs"]["images"] = ["picture", 0]
    nodes["picture"] = {"class_type": "LoadImage", "inputs": {"image": "pose.png"}}
    nodes["report"] = {"class_type": "PreviewAny", "inputs": {"source": [found, 1]}}
    assert json.loads(host.run(nodes)["report"]["text"][0])["frames"][25][1] == pytest.approx(28, abs=0.15)


def test_importing_the_pack_is_light_and_changes_nothing(tmp_path):
    script = """
import asyncio, importlib.util, logging, os, sys, warnings
pack, base = sys.argv[1:]
sys.argv[1:] = "--cpu", "--base-directory", base
import comfy.options
comfy.options.enable_args_parsing()
import utils.install_util, comfy.model_management, comfy_api.latest, server, torch
def state():
    settings = torch.get_num_threads(), torch.get_default_dtype(), logging.root.level, len(logging.root.handlers)
    return dict(os.environ), sys.path[:], warnings.filters[:], os.getcwd(), settings
before, modules = state(), set(sys.modules)
spec = importlib.util.spec_from_file_location("pack", pack)
sys.modules["pack"] = module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
for node in asyncio.run(asyncio.run(module.comfy_entrypoint()).get_node_list()):
    node.define_schema()
assert state() == before
print(*{name.partition(".")[0] for name in set(sys.modules) - modules} - sys.stdlib_module_names)
"""
    arguments = [sys.executable, "-c", script, PACK / "__init__.py", tmp_path]
    imported = subprocess.check_output(arguments, cwd=COMFYUI, text=True).split()
    assert "pack" in imported and set(imported) <= {"pack", "platformdirs", "filelock", "tqdm"}
