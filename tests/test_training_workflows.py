"""The headless training workflows and the music options, on the real host."""

import json
import shutil

import pytest
from host import PACK, workflow
from test_bvh import human

from vmg.cli import main
from vmg.errors import UserError
from vmg.media.video import probe


def queue(host, name, *assignments):
    changes = [part for assignment in assignments for part in ("--set", assignment)]
    return main(["queue", str(PACK / "workflows" / "train" / f"{name}.json"), "--server", host.server, *changes])


def offered(host, node, field):
    return host.call(f"object_info/{node}")[node]["input"]["required"][field][1]["options"]


def guides(host, *assignments):
    """The poses of a short result whose jumps the diffusion model guides."""
    nodes = workflow("api/seamless-loop", "RuleSearch.seconds=6", "PoseInterp.method=diffusion", *assignments)
    nodes = {key: node for key, node in nodes.items() if node["class_type"] not in ("SaveVideo", "PreviewAny")}
    (poser,) = (key for key, node in nodes.items() if node["class_type"] == "VMG_PoseInterp")
    nodes["shown"] = {"class_type": "PreviewAny", "inputs": {"source": [poser, 1]}}
    return host.run(nodes)["shown"]["text"]


def test_motion_diffusion_trains_on_footage_and_pose_interp_uses_it(host, dancer, capsys):
    shutil.copy(dancer, host.input / "lesson.avi")
    settings = ["name=from footage", "steps=4", "batch_size=4", "learning_rate=0.01"]
    changes = ["LoadVideoLibrary.footage=lesson.avi", *(f"TrainMotionDiffusion.{each}" for each in settings)]
    assert queue(host, "motion-diffusion", *changes) == 0
    (output,) = (shown for shown in json.loads(capsys.readouterr().out).values() if "text" in shown)
    assert output["text"][0].startswith("step 4: pose") and output["images"]
    assert (host.base / "models/vmg_motion_diffusion/from footage.checkpoint.safetensors").exists()
    names = offered(host, "VMG_PoseInterp", "weights")
    assert [name for name in names if "footage" in name] == ["from footage.safetensors"]
    assert guides(host, "PoseInterp.weights=from footage.safetensors") != guides(host)


def test_motion_diffusion_trains_on_motion_capture(host, capsys):
    assert queue(host, "motion-diffusion-mocap") == 1
    assert "There is no file or folder “my-takes/”" in capsys.readouterr().err
    (host.input / "takes").mkdir()
    (host.input / "takes" / "nod.bvh").write_text(human(frames=200, head_turns=60))
    settings = ["mocap=takes", "name=captured", "steps=2", "batch_size=4"]
    assert queue(host, "motion-diffusion-mocap", *(f"TrainMotionDiffusion.{each}" for each in settings)) == 0
    assert "captured.safetensors" in offered(host, "VMG_PoseInterp", "weights")


def test_an_embedding_trains_and_its_template_uses_it(host, dancer, capsys):
    shutil.copy(dancer, host.input / "lesson.avi")
    assert queue(host, "embedding", "LoadVideoLibrary.footage=lesson.avi", "TrainEmbedding.steps=5") == 0
    assert "Held-out retrieval" in capsys.readouterr().out
    assert offered(host, "VMG_EmbeddingRule", "model")[1:] == ["my-embedding.safetensors"]
    changes = ["EmbeddingRule.model=my-embedding.safetensors", "Sample.seconds=2", "RenderVideo.draft=true"]
    assert len(probe(host.saved(host.run(workflow("api/learned-embedding", *changes))))) == 50


def test_own_beats_from_a_file_are_read_again_when_it_changes(host):
    changes = ["MusicRule.beats_file=beats.txt", "MusicRule.pace=double", "Sample.seconds=2", "RenderVideo.draft=true"]
    nodes = workflow("api/music-to-dance", *changes)
    (host.input / "beats.txt").write_text("0.3\n1.5")
    assert len(probe(host.saved(host.run(nodes)))) == 50
    (host.input / "beats.txt").write_text("0.3\nlater")
    with pytest.raises(UserError, match="Line 2 of the beats"):
        host.run(nodes)
