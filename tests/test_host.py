"""Workflows on a real ComfyUI."""

import json
import shutil
import time

import numpy as np
import psutil
import pytest
from footage import cut, ffmpeg, lumas, streams
from host import PACK, workflow

from vmg.cli import main
from vmg.errors import UserError


def node(nodes, kind):
    return next(key for key, value in nodes.items() if value["class_type"] in (kind, f"VMG_{kind}"))


def text(link):
    return {"class_type": "PreviewAny", "inputs": {"source": link}}


def loading(footage="(the video input)", **nodes):
    inputs = {"footage": footage, "trim_start": 0, "trim_end": 0, "person": 0}
    inputs |= {"video": ["video", 0]} if "video" in nodes else {}
    return nodes | {"load": {"class_type": "VMG_LoadVideoLibrary", "inputs": inputs}, "text": text(["load", 1])}


def summary(host, nodes):
    return host.run(nodes)["text"]["text"][0]


def cached(host):
    (entry,) = host.call("history?max_items=1").values()
    return set(dict(entry["status"]["messages"])["execution_cached"]["nodes"])


def test_every_input_and_output_has_a_tooltip(host):
    ours = {name: info for name, info in host.call("object_info").items() if name.startswith("VMG_")}
    assert {"VMG_LoadVideoLibrary", "VMG_RenderVideo", "VMG_Metrics"} <= set(ours)
    for name, info in ours.items():
        inputs = [spec[1] for group in ("required", "optional") for spec in info["input"].get(group, {}).values()]
        assert info["category"] == "Video Motion Graphs" and info["description"], name
        assert all(spec.get("tooltip") for spec in inputs) and all(info["output_tooltips"]), name
    assert {"music-to-dance", "seamless-loop"} <= set(host.call("workflow_templates")["Video-Motion-Graphs"])


def test_music_to_dance_and_then_only_another_song(host, capsys):
    template = str(PACK / "workflows" / "api" / "music-to-dance.json")
    assert main(["queue", template, "--server", host.server, "--set", "Sample.seconds=6"]) == 0
    expected = {"size": (518, 496), "fps": 25, "frames": 150, "rate": 44100, "channels": 1}
    assert streams(host.saved(json.loads(capsys.readouterr().out))) == expected | {"sound": pytest.approx(6, abs=0.03)}

    ffmpeg("-f", "lavfi", "-i", "anullsrc=r=48000:d=2", host.input / "silence.wav")
    nodes = workflow("api/music-to-dance", "Sample.seconds=6", "RenderVideo.draft=true")
    nodes["song"] = {"class_type": "LoadAudio", "inputs": {"audio": "silence.wav"}}
    nodes[node(nodes, "MusicRule")]["inputs"]["audio"] = ["song", 0]
    found = streams(host.saved(host.run(nodes)))
    assert (found["frames"], found["rate"], found["channels"]) == (50, 48000, 2) and found["size"][0] < 300
    assert {node(nodes, "LoadVideoLibrary"), node(nodes, "BuildMotionGraph")} <= cached(host)


def test_a_loop_closes_and_its_side_outputs_work_with_the_hosts_nodes(host):
    nodes = workflow("api/seamless-loop", "RuleSearch.seconds=4", "PoseInterp.method=diffusion")
    poses, drawn = (
        node(nodes, "PoseInterp"),
        {f"draw_{part}": True for part in ("body", "hands", "face", "feet", "head")},
    )
    drawn |= {"stick_width": 4, "face_point_size": 3, "score_threshold": 0.3, "keypoints": [poses, 1]}
    nodes["drawn"] = {"class_type": "SDPoseDrawKeypoints", "inputs": drawn}
    nodes["count"] = {"class_type": "GetImageSize", "inputs": {"image": ["drawn", 0]}}
    nodes["skeletons"] = {"class_type": "PreviewImage", "inputs": {"images": [poses, 2]}}
    nodes |= {"frames": text(["count", 2]), "report": text([node(nodes, "RuleSearch"), 1])}
    outputs = host.run(nodes)
    frames = lumas(host.saved(outputs)).astype(np.int16)
    steps = np.abs(frames - np.roll(frames, 1, axis=0)).mean(axis=(1, 2))
    assert len(frames) == 100 and steps[0] < 1.5 * steps[1:].max()
    assert outputs["frames"]["text"] == ["100"] and outputs["skeletons"]["images"]
    assert None in json.loads(outputs["report"]["text"][0])["frames"]


def test_metrics_scores_a_result_by_its_path_and_against_images(host, short_dance):
    shutil.copy(short_dance, host.input / "scored.mkv")
    nodes = workflow("api/seamless-loop", "RuleSearch.seconds=3", "LoadVideoLibrary.footage=scored.mkv")
    video = [node(nodes, "RenderVideo"), 0]
    nodes["images"] = {"class_type": "GetVideoComponents", "inputs": {"video": video}}
    inputs = {"generated": video, "real": ["images", 0], "path": [node(nodes, "RuleSearch"), 0], "fps": 25}
    inputs |= {"person_box": False, "measures": "PSNR, fvd, seams, variety"}
    nodes |= {"metrics": {"class_type": "VMG_Metrics", "inputs": inputs}, "json": text(["metrics", 0])}
    outputs = host.run(nodes)
    scores = json.loads(outputs["json"]["text"][0])
    assert scores["psnr"] > 40 and 0 < scores["variety"] <= 1 and scores["seams"]
    assert scores["fvd"] is None and "fvd" in scores["unavailable"] and outputs["metrics"]["images"]
    assert "fvd: unavailable" in outputs["metrics"]["text"][0]


def test_lpips_runs_under_the_hosts_memory_management(host):
    def image(colour):
        return {"class_type": "EmptyImage", "inputs": {"width": 64, "height": 64, "batch_size": 2, "color": colour}}

    inputs = {"generated": ["a", 0], "real": ["b", 0], "fps": 25, "person_box": False, "measures": "lpips"}
    nodes = {"a": image(0xFF0000), "b": image(0x0000FF), "metrics": {"class_type": "VMG_Metrics", "inputs": inputs}}
    scores = json.loads(summary(host, nodes | {"text": text(["metrics", 0])}))
    if "could not be downloaded" in scores["unavailable"].get("lpips", ""):
        pytest.skip("the VGG weights cannot be had here")
    assert scores["lpips"] > 0.1


def test_footage_comes_from_a_configured_folder_and_is_analysed_again_when_it_changes(host, dancer):
    (folder := host.base / "drive" / "我的 clips").mkdir()
    cut(dancer, folder / "a.MOV", range(50))
    options = host.call("object_info/VMG_LoadVideoLibrary")["VMG_LoadVideoLibrary"]["input"]["required"]["footage"]
    assert {"我的 clips/", "我的 clips/a.MOV"} <= set(options[1]["options"])
    assert summary(host, loading("我的 clips/")).startswith("2.0 s")
    cut(dancer, folder / "a.MOV", range(75))
    assert summary(host, loading("我的 clips/")).startswith("3.0 s")


def test_files_outside_the_hosts_folders_are_refused(host, short_dance):
    shutil.copy(short_dance, host.base / "private.mkv")
    for name in ("../private.mkv", str(host.base / "private.mkv"), "missing.mp4"):
        with pytest.raises(UserError, match="no file or folder"):
            host.run(loading(name))
    with pytest.raises(UserError, match="Choose a video"):
        host.run(loading())


def test_a_video_input_keeps_its_trim_and_may_live_in_memory(host, short_dance):
    shutil.copy(short_dance, host.input / "connected.mkv")
    nodes = {"file": {"class_type": "LoadVideo", "inputs": {"file": "connected.mkv"}}}
    trim = {"video": ["file", 0], "start_time": 1.0, "duration": 2.0, "strict_duration": False}
    trimmed = {"class_type": "Video Slice", "inputs": trim}
    assert summary(host, loading(**nodes, video=trimmed)).startswith("2.0 s")
    nodes |= {"trimmed": trimmed, "parts": {"class_type": "GetVideoComponents", "inputs": {"video": ["trimmed", 0]}}}
    made = {"class_type": "CreateVideo", "inputs": {"images": ["parts", 0], "fps": 16}}
    assert "16 fps" in summary(host, loading(**nodes, video=made))


def test_a_cached_result_survives_the_temp_folder_and_memory_comes_back(host):
    sizes = []
    for seed in range(6):
        nodes = workflow("api/music-to-dance", "Sample.seconds=2", f"RuleSearch.seed={seed}")
        host.run(nodes)
        sizes.append(psutil.Process(host.pid).memory_info().rss)
    assert sizes[-1] - sizes[1] < 150e6
    shutil.rmtree(host.base / "temp", ignore_errors=True)
    nodes[node(nodes, "SaveVideo")]["inputs"]["filename_prefix"] = "again"
    assert streams(host.saved(host.run(nodes)))["frames"] == 50 and node(nodes, "RenderVideo") in cached(host)


def test_cancel_stops_a_render_and_leaves_no_partial_file(host):
    from vmg.library.cache import cache_folder

    job = host.queue(workflow("api/seamless-loop", "RuleSearch.seconds=900", "RuleSearch.loop=false"))
    while not (partial := list(cache_folder().glob("scratch/*/.*partial*"))):
        assert not host.call(f"history/{job}")
        time.sleep(0.1)
    host.call("interrupt", {})
    with pytest.raises(UserError, match="cancelled"):
        host.outputs(job)
    assert not partial[0].exists()
