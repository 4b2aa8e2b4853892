"""Transitions drawn by the host's models: interpolation networks, and video generators."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from footage import lumas
from host import COMFYUI, workflow
from test_host import node, text

from vmg.errors import UserError
from vmg.search.path import MotionPath, Transition
from vmg.transitions.engine import cross_fade, hard_cut
from vmg.transitions.exchange import inserted, slots
from vmg.transitions.interp_model import interpolated
from vmg.transitions.render import render
from vmg.transitions.stored import context, shown


@pytest.fixture(scope="module")
def path(library):
    """Two jumps, of which the first is between unlike poses and the second outlasts the result."""
    positions = np.r_[600 + np.arange(8) * 6 / 7, [np.nan] * 4, 640, 641, [np.nan] * 2]
    return MotionPath(library, positions, (Transition(8, 4, 606, 640), Transition(14, 3, 641, 650)))


def first_jump(path):
    return np.array(list(shown(path, path.transitions[0])), int)


def test_a_network_gets_both_streams_and_each_frames_share(path):
    def fade(one, other, share):
        assert one.shape[2] % 64 == one.shape[3] % 64 == 0
        return torch.lerp(one, other, share)

    def fails(*images):
        raise AssertionError("stored transitions are not drawn again")

    made = interpolated(interpolated(path, fade), fails)
    assert np.abs(first_jump(made) - first_jump(replace(path, engine=cross_fade))).max() <= 1
    late = first_jump(interpolated(path, lambda one, other, share: other))[-1]
    assert np.abs(late - first_jump(replace(path, engine=hard_cut))[-1]).mean() < 0.5


@pytest.mark.parametrize("real", [1, 2, 5, 9])
def test_clips_have_lengths_and_sizes_that_wan_takes(path, real):
    for length in range(3, 12):
        (slot,) = slots(replace(path, transitions=(Transition(8, length, 606, 640),)), real, 640)
        assert len(slot) % 4 == slot.before % 4 == 1 and min(slot.before, slot.after) >= real and slot.gap >= length
        assert not np.remainder(slot.crop.size, 64).any() and np.prod(slot.crop.size) == pytest.approx(640**2, rel=0.15)


@pytest.mark.parametrize("real", [1, 5])
def test_inserting_the_exported_frames_gives_an_identical_video(path, real, tmp_path):
    exported = slots(path, real, 384)
    clips = [slot.clips() for slot in exported]
    (back,) = inserted([path], exported, [frames / np.float32(255) for frames, _ in clips])
    render(path, tmp_path / "before.mkv")
    render(back, tmp_path / "after.mkv")
    assert all(t.frames for t in back.transitions) and np.array_equal(first_jump(back), first_jump(path))
    assert np.array_equal(lumas(tmp_path / "before.mkv"), lumas(tmp_path / "after.mkv"))

    slot, (frames, control) = exported[0], clips[0]
    before, after = context(path, slot.transition)
    assert len(frames) == len(control) == len(slot) and 0.002 < control[slot.generated].any(-1).mean() < 0.1
    assert np.array_equal(control[slot.before - 1], slot.crop.rgb(before[0]))
    assert np.array_equal(control[-slot.after], slot.crop.rgb(after[0]))


@pytest.mark.parametrize(("real", "repeats"), [(5, 1), (1, 3)])
def test_other_frames_are_taken_at_any_size_and_the_room_is_kept(path, real, repeats):
    other = replace(path, engine=hard_cut)
    frames = slots(other, real, 384, count=1)[0].clips()[0]
    frames = np.concatenate([frames[:1], frames[1:-1].repeat(repeats, 0), frames[-1:]])
    larger = np.array([cv2.resize(frame, None, fx=1.5, fy=1.5) for frame in frames])
    (back,) = inserted([path], slots(path, real, 384, count=1), [larger])
    made, wanted, old = map(first_jump, (back, other, path))
    assert np.abs(made - wanted).mean() < 0.7 * np.abs(old - wanted).mean()
    assert np.array_equal(made[:, :, :40], old[:, :, :40]) and back.transitions[1].frames is None


def test_clips_that_do_not_fit_are_refused(path):
    exported = slots(path, 5, 384, first=2)
    length, (width, height) = len(exported[0]), exported[0].crop.size
    for shapes, message in [
        ([(length + 4, height, width)], "Trim Video Latent"),
        ([(length, height, 2 * width)], "width and height"),
        ([(length, height, width)] * 2, "2 clip"),
    ]:
        with pytest.raises(UserError, match=message):
            inserted([path], exported, [np.zeros((*shape, 3), np.uint8) for shape in shapes])


def test_rife_and_film_run_under_the_host(host):
    weights = host.base / "models" / "frame_interpolation" / "zeros.safetensors"
    weights.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([sys.executable, Path(__file__).with_name("host_networks.py"), weights], cwd=COMFYUI, check=True)
    nodes = workflow("api/seamless-loop", "RuleSearch.seconds=3", "RenderVideo.draft=true")
    morphed = lumas(host.saved(host.run(nodes))).astype(int)
    nodes["rife"] = {"class_type": "FrameInterpolationModelLoader", "inputs": {"model_name": weights.name}}
    nodes[node(nodes, "HMInterpVFI")]["inputs"]["interp_model"] = ["rife", 0]
    assert 0 < np.abs(lumas(host.saved(host.run(nodes))) - morphed).mean((1, 2)).max() < 3


def wan_template(*assignments):
    """With the generator, whose models are too large to test with, left out: the exported frames go straight back."""
    nodes = workflow("api/wan-transitions", "ExportTransitions.size=384", *assignments)
    export = node(nodes, "ExportTransitions")
    nodes[node(nodes, "InsertTransitions")]["inputs"]["images"] = [export, 5]
    nodes[node(nodes, "VAELoader")]["inputs"]["vae_name"] = "pixel_space"
    for prompt in (key for key, value in nodes.items() if value["class_type"] == "CLIPTextEncode"):
        nodes[prompt] = {"class_type": "LotusConditioning", "inputs": {}}
    return nodes, export


def test_the_wan_template_passes_every_transition_of_every_take_through_the_hosts_nodes(host):
    nodes, export = wan_template("RuleSearch.seconds=3", "RuleSearch.takes=2", "RenderVideo.draft=true")
    vace = node(nodes, "WanVaceToVideo")
    shared = {name: link for name, link in nodes[vace]["inputs"].items() if not name.startswith(("control", "str"))}
    ends = {"start_image": [export, 3], "end_image": [export, 4]}
    nodes["ends"] = {"class_type": "WanFirstLastFrameToVideo", "inputs": shared | ends}
    nodes |= {"vace ran": text([vace, 3]), "ends ran": text(["ends", 2])}
    outputs, save = host.run(nodes), node(nodes, "SaveVideo")
    count = int(outputs[export]["text"][0].split()[0])
    assert len(outputs["vace ran"]["text"]) == len(outputs["ends ran"]["text"]) == count >= 2

    nodes[node(nodes, "RenderVideo")]["inputs"]["path"] = [node(nodes, "PoseInterp"), 0]
    takes = [run[save]["images"] for run in (outputs, host.run(nodes))]
    for files in zip(*takes, strict=True):
        one, other = (lumas(host.saved({save: {"images": [file]}})).astype(int) for file in files)
        assert np.abs(one - other).mean() < 0.5  # a draft draws the morph at its own size
    assert len(takes[0]) == 2


def test_with_nothing_to_export_the_generator_is_not_run(host):
    nodes, _ = wan_template("RuleSearch.seconds=3", "ExportTransitions.first=99", "RenderVideo.draft=true")
    nodes[node(nodes, "InsertTransitions")]["inputs"]["images"] = ["never", 0]
    nodes["never"] = {"class_type": "VAEDecode", "inputs": {"samples": [node(nodes, "WanVaceToVideo"), 2]}}
    nodes["never"]["inputs"]["vae"] = [node(nodes, "VAELoader"), 0]
    assert len(lumas(host.saved(host.run(nodes)))) == 75
