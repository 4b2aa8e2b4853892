"""What the views show, the graph's export, and the routes that serve them."""

import gc
import io
import os
import urllib.error
import urllib.request
import wave
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import cv2
import networkx as nx
import numpy as np
import pytest
from host import PACK, workflow

from vmg.errors import UserError
from vmg.graph.export import to_networkx, write_graphml
from vmg.graph.graph import MotionGraph
from vmg.graph.jumps import NO_JUMPS, Jumps
from vmg.media.audio import Sound
from vmg.search.path import MotionPath
from vmg.search.rules.ban import BanRule
from vmg.search.rules.keyframes import KeyframeRule
from vmg.search.rules.music import MusicRule
from vmg.views import shelf
from vmg.views.connections import graph_view
from vmg.views.footage import frame_of, library_view
from vmg.views.pictures import picture
from vmg.views.timeline import excerpt, timeline_view
from vmg.views.uploads import Uploads


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).astype(int)


def renamed(clip, name):
    return replace(clip, video=replace(clip.video, path=Path(name)))


def test_a_clip_is_parted_into_trimmed_lost_and_cut(library):
    clip = replace(library.clips[0], frames=range(24, 1499), shots=(range(24, 99), range(99, 199), range(249, 1449)))
    view = library_view(replace(library, clips=(clip,)))
    assert view["trimmed"] == [[0, 0, 1], [0, 60, 62.88]]
    assert (view["lost"], view["cuts"]) == ([[0, 8, 10], [0, 58, 60]], [[0, 4]])


def test_the_skeleton_is_drawn_on_the_person(library):
    (clip,) = library.clips
    plain, drawn = decoded(picture(clip, 20)), decoded(picture(clip, 20, skeleton=True))
    green = np.argwhere((drawn - plain)[..., 1] > 100)[:, ::-1] * clip.video.format.height / len(plain)
    limbs = clip.poses[499, [11, 12, 13, 14, 23, 24, 25, 26], :2]
    assert np.linalg.norm(green[:, None] - limbs, axis=-1).min(axis=0).max() < 4
    assert decoded(picture(clip, 1e9, box=(0.5, 0, 1, 0.5))).shape[:2] == pytest.approx(
        np.divide(plain.shape[:2], 2), abs=2
    )


@pytest.mark.parametrize("name", ["take 2 (wide).mp4", "a, b; c=d>e@f.mp4", "舞.mov", "'quoted'.mp4"])
def test_any_clip_can_be_named_in_a_ban_and_a_pin(library, name):
    (clip,) = library.clips
    two = replace(library, clips=(clip, renamed(clip, name)), clip=(np.arange(len(library)) >= 500).astype(int))
    prefix = frame_of(two)["clips"][1]["prefix"]
    ((take_off, landing),) = BanRule.parse(f"{prefix}30>{prefix}40").jumps
    assert (take_off.node(two), landing.node(two)) == (750, 1000)
    assert [cue.choices[0][0] for cue in KeyframeRule.parse(f"1={prefix}30; 2={prefix}40").cues(two)] == [750, 1000]


def test_advice_names_what_is_out_of_reach_and_the_poses_to_join(library):
    graph = MotionGraph(library, Jumps(np.array([600]), np.array([400]), np.array([8]), np.array([0.5])))
    view = graph_view(graph)
    assert (view["jumps"], view["in_play"]) == ([[0, 24, 0, 16, 0.5]], [[0, 16, 24.04]])
    on, back = view["advice"]
    assert "leads on from 24.0-62.8 s" in on["text"] and on["poses"][0][1] == 62.84 and 16 <= on["poses"][1][1] <= 24
    assert "leads back to 0.0-16.0 s" in back["text"] and 16 <= back["poses"][0][1] <= 24 and back["poses"][1][1] == 0
    assert "returning to the same pose" in graph_view(MotionGraph(library, NO_JUMPS))["advice"][0]["text"]


def test_the_graph_exports_whole(graph, tmp_path):
    write_graphml(graph, tmp_path / "graph.graphml")
    for network in (to_networkx(graph), nx.read_graphml(tmp_path / "graph.graphml", int, force_multigraph=True)):
        jumps = [
            (a, b, edge["frames"] - 1, edge["cost"])
            for a, b, edge in network.edges(data=True)
            if edge["kind"] == "jump"
        ]
        own = graph.jumps
        assert sorted(jumps) == sorted(zip(own.take_off, own.landing, own.length, own.cost, strict=True))
        assert network.nodes[250] == {"clip": "dancer.avi", "seconds": 10, "shot": 0, "in_play": True}
        assert set(np.flatnonzero(graph.reach().core)) <= max(nx.strongly_connected_components(network), key=len)


def test_a_timeline_has_the_sound_the_beats_and_the_tags_where_they_play(library, tmp_path):
    samples = np.zeros((2, 24000), np.float32)
    samples[1, 8100] = -0.5
    sound = Sound(samples, 8000)
    path = MotionPath(replace(library, names="11-12 = Wave"), np.arange(250.0, 350), (), sound)
    view = timeline_view(path, path.report(), [MusicRule(sound, beats=np.array([0.5, 1.0, 9.0]))])
    assert view["peaks"] == [0] * 25 + [100] + [0] * 49 and view["beats"] == [0.5, 1]
    assert view["tags"] == [{"name": "wave", "first": 25, "last": 49}] and view["frames"] == path.report()["frames"]
    with wave.open(io.BytesIO(excerpt(sound, 1))) as file:
        assert np.flatnonzero(np.frombuffer(file.readframes(10**6), np.int16)).tolist() == [100]

    (tmp_path / "clip.csv").write_text("wave,soon,later")
    path = MotionPath(replace(library, clips=(renamed(library.clips[0], tmp_path / "clip.mp4"),)), np.arange(9.0), ())
    assert "clip.csv" in timeline_view(path, path.report(), ())["notes"][0]


def test_a_view_lasts_as_long_as_its_value_or_until_the_next(library):
    kept = replace(library)
    tickets = [shelf.publish("test", [(value or replace(library), {"n": 1})])[0] for value in (kept, None, None)]
    gc.collect()
    assert [shelf.find(ticket) is not None for ticket in tickets] == [True, False, True]
    assert shelf.find(tickets[0]) == (kept, b'{"n":1}')


def sent(uploads, name, content):
    ticket = uploads.begin(name, len(content))
    uploads.write(ticket, 0, content)
    return ticket, name


def test_uploads_never_replace_a_file_and_are_not_kept_twice(tmp_path):
    uploads = Uploads(tmp_path)
    (tmp_path / "a.mp4").write_bytes(b"mine")
    assert [uploads.finish([sent(uploads, "a.mp4", content)]) for content in (b"new!", b"mine")] == [
        "a (2).mp4",
        "a.mp4",
    ]
    (tmp_path / "clips").mkdir()
    assert uploads.finish([sent(uploads, "b.MOV", b"1"), sent(uploads, "b.MOV", b"2")]) == "clips (2)/"
    files = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"a.mp4": b"mine", "a (2).mp4": b"new!", "clips (2)/b.MOV": b"1", "clips (2)/b (2).MOV": b"2"}


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("../../up.mp4", "_.._up.mp4"),
        ("C:\\clips\\what?.mp4", "C__clips_what_.mp4"),
        (".hidden.mp4", "hidden.mp4"),
        ("con.mp4", "_con.mp4"),
        ("我的 舞.MOV", "我的 舞.MOV"),
        ("舞" * 200 + ".mp4", "舞" * 53 + ".mp4"),
    ],
)
def test_an_upload_stays_in_the_folder_under_a_name_that_every_system_takes(tmp_path, name, stored):
    uploads = Uploads(tmp_path / "input")
    assert uploads.finish([sent(uploads, name, b"x")]) == stored
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / "input" / stored]


def test_an_unfinished_upload_is_no_video_and_is_swept_up(tmp_path):
    uploads = Uploads(tmp_path)
    ticket = uploads.begin("a.mp4", 8)
    for _ in range(2):
        uploads.write(ticket, 0, b"half")
    for offset, piece in [(5, b"gap"), (4, b"too long"), (-1, b"x")]:
        with pytest.raises(UserError, match="does not fit"):
            uploads.write(ticket, offset, piece)
    with pytest.raises(UserError, match="Only a part"):
        uploads.finish([sent(uploads, "whole.mp4", b"x"), (ticket, "a.mp4")])
    parts = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.suffix for path in parts} == {".part"}
    os.utime(parts[0], (0, 0))
    uploads.begin("b.mp4", 1)
    assert [part.exists() for part in parts] == [False, True]


def ask(host, method, route, body=None, **query):
    request = urllib.request.Request(f"{host.server}/api/vmg/{route}?{urlencode(query)}", body, method=method)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def test_the_upload_routes_refuse_bad_requests(host):
    for name, size, reason in [
        ("a.py", 1, b"not a video"),
        ("a.mp4", 0, b"empty"),
        ("a.mp4", 1e17, b"no room"),
        ("a.mp4", "nan", b"number"),
    ]:
        status, said = ask(host, "POST", "uploads", name=name, size=size)
        assert status == 400 and reason in said
    ticket = ask(host, "POST", "uploads", name="big.mp4", size=20 << 20)[1].decode().strip('"')
    assert ask(host, "PUT", f"uploads/{ticket}", bytes((16 << 20) + 1), offset=0)[0] == 413
    (mine := host.input / "mine-1.part").write_bytes(b"x")
    assert ask(host, "DELETE", "uploads/..%2Fmine-1")[0] == 400 and mine.exists()
    for body in (b"", b"\xff", urlencode({"../mine-1": "a.mp4"}).encode(), urlencode({ticket: "big.mp4"}).encode()):
        assert ask(host, "POST", "uploads/finish", body)[0] == 400
    assert ask(host, "DELETE", f"uploads/{ticket}")[0] == 200
    assert not [*host.input.glob(".vmg-uploads/*"), *host.input.glob("big*")]


def test_the_view_routes_serve_a_cached_job_and_refuse_bad_requests(host):
    nodes = workflow("api/music-to-dance", "Sample.seconds=2", "RenderVideo.draft=true")
    first, again = (
        {nodes[key]["class_type"]: out.get("vmg_view") for key, out in host.run(nodes).items()} for _ in "12"
    )
    assert first == again
    graph, path = (f"views/{first[node][0]}" for node in ("VMG_BuildMotionGraph", "VMG_RuleSearch"))
    assert len(nx.parse_graphml(ask(host, "GET", f"{graph}/graphml")[1])) == 1572
    assert ask(host, "GET", f"{path}/sound", time=-5)[1].startswith(b"RIFF")
    assert decoded(ask(host, "GET", f"{path}/picture", time=1e300, left=9, right=-9)[1]).shape[1] == 1
    for route, query in [
        (f"{path}/graphml", {}),
        (f"{graph}/sound", {}),
        *((f"{path}/picture", query) for query in ({"clip": 1}, {"clip": -1}, {"time": "inf"}, {"top": "x"})),
    ]:
        assert ask(host, "GET", route, **query)[0] == 400
    assert ask(host, "GET", "views/unknown/picture")[0] == 404


def test_every_node_has_a_help_page(host):
    ours = {name for name in host.call("object_info") if name.startswith("VMG_")}
    assert ours == {page.stem for page in (PACK / "js" / "docs").glob("*.md")}
    for name in ours:
        with urllib.request.urlopen(f"{host.server}/extensions/Video-Motion-Graphs/docs/{name}.md") as page:
            assert len(page.read()) > 100, name


def test_the_templates_that_score_and_train_show_their_figures(host):
    def figures(name, *changes):
        outputs = host.run(workflow(f"api/{name}", *changes)).values()
        (shown,) = (output for output in outputs if any(file["type"] == "temp" for file in output.get("images", ())))
        return shown

    shown = figures("score-a-result", "Sample.seconds=2", "RenderVideo.draft=true", "Metrics.measures=variety")
    assert shown["vmg_table"][0]["rows"][0][0] == "variety"
    assert "step 2" in figures("train-embedding", "TrainEmbedding.steps=2", "TrainEmbedding.name=shown")["text"][0]
    (host.base / "models" / "vmg_embeddings" / "shown.safetensors").unlink()
