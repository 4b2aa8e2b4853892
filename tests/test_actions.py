"""Tags, segments and descriptions, and the rules that ask for them."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from host import workflow
from paths import check, plays_whole
from scipy.spatial.transform import Rotation

from vmg.actions.body import measure, tracked_body
from vmg.actions.describe import describe, movements
from vmg.actions.labels import read_labels, typed_labels
from vmg.actions.meaning import Candidate, Encoder, matches
from vmg.actions.script import Step, read_script
from vmg.actions.segment import segment
from vmg.actions.sheet import entries, pictures
from vmg.actions.tags import frame_actions, named, segments, tagged
from vmg.cli import main
from vmg.errors import UserError
from vmg.library.load import load_library
from vmg.search.rules.action import ActionRule
from vmg.search.rules.text import TextRule
from vmg.search.search import search
from vmg.tracking import skeleton


def puppet(action, fps=30, seconds=2.5):
    """A figure that faces +z with its left at +x, and does one thing from rest to rest."""
    time = np.arange(round(seconds * fps)) / fps
    amount = np.clip(3 * np.sin(np.pi * time / seconds) - 1, 0, 1)
    points = np.zeros((len(time), skeleton.COUNT, 3))
    points[:, skeleton.NOSE] = 0, 1.35, 0.2
    for index, (side, sign) in enumerate([("left", 1), ("right", -1)]):
        angle = 2.6 * amount * (side in action or "both" in action)
        angle += 0.3 * amount * np.sin(18 * time) * ("wave" in action) * (angle > 0)
        arm = np.column_stack([sign * np.sin(angle), -np.cos(angle), 0 * angle])
        for joints, reach in [("SHOULDERS", 0), ("ELBOWS", 0.55), ("WRISTS", 1.1), ("INDEXES", 1.25)]:
            points[:, getattr(skeleton, joints)[index]] = (0.35 * sign, 1, 0) + reach * arm
        bend = 1.2 * amount * (action == "crouch")
        points[:, skeleton.HIPS[index]] = 0.2 * sign, 0, 0
        points[:, skeleton.KNEES[index]] = np.c_[0 * bend + 0.2 * sign, -0.85 * np.cos(bend), 0.85 * np.sin(bend)]
        points[:, skeleton.ANKLES[index]] = np.c_[0 * bend + 0.2 * sign, -1.7 * np.cos(bend), 0 * bend]
    return points - points[:, [skeleton.ANKLES[0]]] * [0, 1, 0]


@pytest.fixture
def clip(dancer, library, tmp_path):
    """The dancer under another name, where tag files can go."""
    return shutil.copy(dancer, tmp_path / "Big_Wave 02.avi")


@pytest.mark.parametrize(("fps", "scale", "heading"), [(30, 1, 0), (24, 50, 2.5), (60, 0.5, -1.5)])
def test_the_same_action_gets_the_same_letter_and_words(fps, scale, heading):
    script = ["raise left", "crouch", "wave right", "raise left", "raise both", "crouch", "crouch", "raise right"]
    turn = Rotation.from_rotvec([0, heading, 0]).as_matrix()
    body = measure(scale * np.vstack([puppet(action, fps) for action in script]) @ turn.T, fps)
    parts = segment([body])
    assert "".join(part.letter for part in parts) == "ABCADBBE"
    assert [part.frames.start / fps for part in parts] == pytest.approx(2.5 * np.arange(8), abs=0.4)
    assert [describe(body[part.frames]) for part in parts[:5]] == [
        *("raises the left arm", "crouches", "waves the right hand", "raises the left arm", "raises both arms")
    ]
    assert describe(body).startswith("crouches 3 times")


@pytest.mark.parametrize("seconds", [0.1, 1, 30])
def test_stillness_is_one_letter(seconds):
    body = measure(puppet("", seconds=seconds), 30)
    parts = segment([body])
    assert {part.letter for part in parts} == {"A"} and sum(len(part.frames) for part in parts) == len(body)
    assert describe(body) == "keeps still"


@pytest.mark.parametrize(("name", "count"), [("squats", 5), ("barbell-squats", 2)])
def test_real_squats_are_parted_and_counted(data, name, count):
    library = load_library([data / "footage" / f"{name}.mp4"])
    assert [action.tags[0] for action in segments(library)] == ["a"] * count
    assert {move.kind: move.count for move in movements(tracked_body(library, library.shots[0]))}["crouch"] == count


def test_scripts():
    assert read_script("wave 2s, bow at 0:12;look at me for 1,5 seconds and then take 2 x2\nA1,B 500ms @3.5.") == (
        *(Step("wave", None, 2), Step("bow", 12), Step("look at me", None, 1.5)),
        *(Step("take 2"), Step("take 2"), Step("A1"), Step("B", 3.5, 0.5)),
    )
    for mistake in (" , ", "wave 0s", "wave -2s", "bow at 1:75", "wave x0"):
        with pytest.raises(UserError):
            read_script(mistake)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "tag,start,end\nwave,1.5,4\n"),
        ("a.csv", "\ufeffMy tags;;\r\n\r\nStart (s);End Time;Label;Notes\r\n1,5;0:04;Wave ;good\r\n;;\r\n"),
        ("a.csv", "1.5\t4.0\twave"),
        ("a.csv", "wave, 1.5, 4"),
        ("a.csv", "name,start,duration\nwave,1.5,2.5s"),
        ("a.json", '{"version": 1, "tags": [{"tag": "wave", "start": 1.5, "end": "0:04"}]}'),
        ("a.json", '{"wave": [1.5, 4]}'),
    ],
)
def test_tag_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [(label.tag, label.start, label.end) for label in read_labels(tmp_path / name)] == [("wave", 1.5, 4)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"tag,start,end\nwave,4,2", "line 2.*not after"),
        ("a.csv", b"tag,start,end\nwave,1,5,4", "4 values for 3"),
        ("a.csv", b"tag,start,end\nwave,soon,4", "line 2.*not a time"),
        ("a.csv", b"caf\xe9,1,2", "UTF-8"),
        ("a.json", b'{"version": 2, "tags": []}', "newer"),
        ("a.json", b'{"fps": 25}', "rename it"),
    ],
)
def test_mistakes_in_tag_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_labels(tmp_path / name)


def test_typed_names():
    text = "# mine\nA = Wave, B2: bow\nC, D = spin\nE =\n0:12-0:15 jump\nkick = 3 to 4.5\ntake 2.mp4 1-2 = 挥手"
    assert [(n.tag, n.segment or (n.clip, n.start, n.end)) for n in typed_labels(text)] == [
        *(("wave", "a"), ("bow", "b2"), ("spin", "c"), ("spin", "d")),
        *(("jump", ("", 12, 15)), ("kick", ("", 3, 4.5)), ("挥手", ("take 2.mp4", 1, 2))),
    ]


def test_a_clip_has_its_own_name_until_it_has_other_tags(clip):
    library = load_library([clip])
    tags = tagged(library)
    (run,) = tags["big wave"]
    assert set(tags) == {"big wave 02", "big wave"} and 25 < run.start < 100 and run.stop < len(library)

    clip.with_suffix(".csv").write_text("bow,14,16")
    assert tagged(library) == {"bow": (range(350, 400),)}
    owner, position = frame_actions(named(library), len(library))
    assert (owner[[349, 350, 399, 400]] == [-1, 0, 0, -1]).all() and (position[[350, 399]] == [0, 1]).all()

    library = replace(load_library([clip], trim_start=4), names="B1 = opening")
    assert tagged(library)["bow"] == (range(250, 300),)
    listed = entries(library)
    assert {"B1 = opening", "bow"} <= {entry.title for entry in listed}
    assert np.stack(pictures(library, listed)).shape == (len(listed), 240, 576, 3)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("Z = wave", "no segment Z.*A1"),
        ("90-95 = wave", "after the end"),
        ("wave", "Line 1"),
        ("x.mp4 = a b", "dancer"),
    ],
)
def test_mistaken_names(library, names, message):
    with pytest.raises(UserError, match=message):
        tagged(replace(library, names=names))


def test_actions_play_whole_and_the_gaps_idle(graph):
    library = replace(graph.library, names="23-29 = open\n14-19 = turn\n51-59 = flourish")
    graph, tags = replace(graph, library=library), tagged(library)
    path = search(graph, [ActionRule(read_script("Open, turn at 0:50"))], seconds=56)
    check(path, graph)
    assert [plays_whole(path, played, tags[played.name.lower()][0]) for played in path.cues] == [True, True]
    assert path.cues[1].frames.start == 1250
    gap = path.positions[path.cues[0].frames.stop : 1250]
    gap = gap[np.isfinite(gap)].astype(int)
    assert not np.isin(gap, tags["flourish"][0]).any() and np.median(library.motion[gap]) < np.median(library.motion)

    with pytest.raises(UserError, match=r"“trun”.*mean “turn”.*flourish, open, turn.*A, B"):
        search(graph, [ActionRule(read_script("trun"))])


def test_meaning_sides_and_what_is_absent():
    shown = [movements(measure(puppet(action), 30)) for action in ("raise left", "raise both", "crouch")]
    candidates = [*(Candidate((), moves) for moves in shown), Candidate(("bow",), ())]
    clauses = ["lifts her left arm", "puts both hands in the air", "squats", "bends over politely"]
    found = matches([*clauses, "raises the right arm", "jumps", "eats a sandwich"], candidates, Encoder())
    assert found == [[0], [1], [2], [3], [], [], []]


def test_text_finds_movements_in_untagged_footage(library):
    raised, bent = (cue.choices[0] for cue in TextRule(read_script("raises both arms, then bows")).cues(library))
    heights = library.poses[raised, :, 1]
    assert (heights[:, skeleton.WRISTS].max(1) < heights[:, skeleton.NOSE]).any() and len(bent) < 3 * library.fps
    with pytest.raises(UserError, match=r"Nothing in the footage matches “jumps”.*raises both arms"):
        TextRule(read_script("jumps")).cues(library)


def test_the_command_line(clip, tmp_path, capsys):
    clip.with_suffix(".json").write_text('[{"tag": "bow", "start": 14.5, "end": 16}]')
    make = ["make", str(clip), "--draft", "-o", str(tmp_path / "out.mp4"), "--report", str(tmp_path / "report.json")]
    assert main([*make, "--actions", "bow", "--text", "bends over politely"]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert [cue["name"] for cue in report["cues"]] == ["bow", "bends over politely"]
    assert report["frames"][0][1] == pytest.approx(14.5, abs=0.05)
    clip.with_suffix(".json").write_text("[")
    assert main([*make, "--actions", "bow"]) != 0 and "Cannot read tags" in capsys.readouterr().err


def ends(host, nodes):
    """The source times of the first and last frames that a workflow picks, without rendering it."""
    kept = {k: node for k, node in nodes.items() if node["class_type"] != "SaveVideo"}
    search_node = next(k for k, node in kept.items() if node["class_type"] == "VMG_RuleSearch")
    outputs = host.run(kept | {"report": {"class_type": "PreviewAny", "inputs": {"source": [search_node, 1]}}})
    frames = json.loads(outputs["report"]["text"][0])["frames"]
    return [frames[0][1], frames[-1][1]]


@pytest.mark.parametrize(
    ("template", "short"), [("action-to-motion", "ActionRule.actions=reach"), ("text-to-motion", "TextRule.text=bows")]
)
def test_templates(host, template, short):
    outputs = host.run(workflow(f"api/{template}", short, "RenderVideo.draft=true"))
    assert host.saved(outputs).stat().st_size > 10_000
    views = [host.call(f"vmg/views/{ticket}") for output in outputs.values() for ticket in output.get("vmg_view", ())]
    assert max(len(view.get("segments", ())) for view in views) > 5


def test_the_host_notices_an_edited_tag_file(host, dancer):
    clip = shutil.copy(dancer, host.input / "tagged.avi")
    settings = "LoadVideoLibrary.footage=tagged.avi", "NameActions.names=", "ActionRule.actions=bow"
    for start in (14, 55):
        clip.with_suffix(".csv").write_text(f"bow,{start},{start + 2}")
        assert ends(host, workflow("api/action-to-motion", *settings)) == pytest.approx([start, start + 2], abs=0.1)
