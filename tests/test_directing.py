"""Keyframes, edits, takes and series through the command and on a real ComfyUI."""

import json

import cv2
import numpy as np
import pytest
from footage import lumas
from host import workflow

from vmg.cli import main
from vmg.errors import UserError
from vmg.media.decode import Reader


@pytest.fixture
def make(dancer, graph, tmp_path, monkeypatch):
    """Runs `vmg make` on the dancer, and gives the report."""
    monkeypatch.setattr("vmg.graph.graph.build_graph", lambda *arguments: graph)
    monkeypatch.chdir(tmp_path)

    def run(name, *options):
        assert not main(["make", str(dancer), "-o", f"{name}.mkv", "--report", f"{name}.json", "--draft", *options])
        return json.loads((tmp_path / f"{name}.json").read_text("utf-8"))

    return run


def test_keyframes_by_time_and_by_picture(make, library, tmp_path):
    with Reader(library.clips[0].video) as reader:
        rgb = reader.format.colour.to_rgb(reader[round(library.frame[130])])
    cv2.imencode(".png", rgb[..., ::-1])[1].tofile(tmp_path / "姿势 1.png")
    frames = make("a", "--keyframes", "0=3,2, 0:02=姿势 1.png")["frames"]
    assert len(frames) == len(lumas(tmp_path / "a.mkv")) == 51
    assert frames[0] == [0, 3.2] and frames[50] == [0, pytest.approx(5.2, abs=0.15)]


def test_a_range_is_replaced_through_a_report(make, tmp_path):
    old = make("a", "--keyframes", "0=42", "--seconds", "4")
    new = make("b", "--edit", "a.json", "--replace", "0:01-end", "--ban", "44.6-50")
    assert new["frames"][:25] == old["frames"][:25] and new["frames"] != old["frames"] and len(new["frames"]) == 100
    assert np.array_equal(lumas(tmp_path / "a.mkv")[:25], lumas(tmp_path / "b.mkv")[:25])


def test_takes_and_a_continuation(make, tmp_path):
    first = make("a", "--seconds", "1", "--takes", "2", "--solver", "beam", "--open-end")
    assert json.loads((tmp_path / "a-2.json").read_text("utf-8"))["frames"] != first["frames"]
    assert len(lumas(tmp_path / "a-2.mkv")) == 25
    assert make("b", "--seconds", "1", "--after", "a.json")["positions"][0] == first["positions"][-1] + 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--keyframes", "0=3, 0.1=40"], "shortest possible time"),
        (["--keyframes", "0=missing.png"], "as a picture"),
        (["--replace", "1-2"], "Give both"),
        (["--ban", "5"], "not a range"),
    ],
)
def test_mistakes_give_one_message(make, dancer, capsys, options, cause):
    assert main(["make", str(dancer), "-o", "a.mkv", *options]) == 1
    assert cause in capsys.readouterr().err


def reports(host, nodes, *kinds):
    """Run the workflow as a draft. Gives the reports of the nodes of these kinds, and then the outputs."""
    for key, node in list(nodes.items()):
        if node["class_type"] == "VMG_RenderVideo":
            node["inputs"]["draft"] = True
        if (kind := node["class_type"].removeprefix("VMG_")) in kinds:
            nodes[kind] = {"class_type": "PreviewAny", "inputs": {"source": [key, 1]}}
    outputs = host.run(nodes)
    return *([json.loads(text) for text in outputs[kind]["text"]] for kind in kinds), outputs


def test_the_keyframes_template(host):
    (report,), outputs = reports(host, workflow("api/keyframes"), "RuleSearch")
    assert [report["frames"][frame] for frame in (0, 150, 300)] == [[0, 40], [0, 4], [0, 11]]
    assert len(lumas(host.saved(outputs))) == 301


def test_the_editing_template(host):
    (old,), (new,), outputs = reports(host, workflow("api/edit-a-result"), "RuleSearch", "ReplaceRange")
    assert new["frames"][:125] == old["frames"][:125] and new["frames"][375:] == old["frames"][375:]
    assert new["frames"] != old["frames"] and len(lumas(host.saved(outputs))) == len(old["frames"])


def test_the_series_template(host):
    def part(number, *more):
        nodes = workflow("api/live-series", "Sample.seconds=2", f"RuleSearch.part={number}", *more)
        return reports(host, nodes, "RuleSearch")[0]

    with pytest.raises(UserError, match=r"Part 1 .* has not been made"):
        part(2)
    (first,), seconds = part(1), part(2, "RuleSearch.takes=2")
    assert len(seconds) == 2
    for second in seconds:
        ending = first["positions"][-1]
        assert second["positions"][0] is None or 0.67 <= second["positions"][0] - ending <= 1.5
        assert second["positions"][0] is not None or second["transitions"][0]["nodes"][0] == ending
