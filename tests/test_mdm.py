"""The Motion Diffusion Model: its windows, the shipped weights, and training it."""

import argparse
import os
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from test_bvh import human

from vmg.errors import UserError
from vmg.mdm.data import draw_windows, film
from vmg.mdm.defaults import FINE_TUNING, SHIPPED
from vmg.mdm.features import describe
from vmg.mdm.fit import train_mdm
from vmg.mdm.sampling import MotionDiffusion
from vmg.mdm.takes import captured_take, tracked_take
from vmg.mdm.window import TAPS, mirrored, window_times
from vmg.progress import silent
from vmg.tracking import skeleton
from vmg.training import command
from vmg.transitions.inbetween import Gap, cubic, linear

LEGS = list(range(skeleton.HIPS[0], skeleton.COUNT))
QUICK = replace(FINE_TUNING, steps=3, batch_size=8, validation_batches=1, cpu=True)


def exercise(frames, fps=30.0, hertz=1.0):
    """[frames, 33, 3] pixels of someone who sways and swings both arms, with a torso of 100."""
    beat = np.sin(2 * np.pi * hertz * np.arange(frames) / fps)
    poses = np.ones((frames, skeleton.COUNT, 3))
    poses[:, skeleton.HEAD, :2] = 0, -135
    for side, x in enumerate((1, -1)):
        for pair, y in [(skeleton.HIPS, 0), (skeleton.KNEES, 85), (skeleton.ANKLES, 165), (skeleton.HEELS, 172)]:
            poses[:, pair[side], :2] = 20 * x, y
        poses[:, skeleton.TOES[side], :2] = 25 * x, 180
        joint = poses[:, skeleton.SHOULDERS[side], :2] = np.array([32 * x, -100])
        for landmarks, angle in [([skeleton.ELBOWS[side]], 0.8 + 0.5 * beat), (skeleton.HANDS[side], 1.1 + 0.7 * beat)]:
            joint = joint + 55 * np.stack([x * np.sin(angle), np.cos(angle)], 1)
            poses[:, landmarks, :2] = joint[:, None]
    poses[..., 0] += beat[:, None] * (165 - poses[..., 1]) * 0.04
    return poses + np.array([320, 240, 0])


def cut(poses, start=20, count=12, context=16, fps=30.0):
    return Gap(poses[max(start - context, 0) : start], poses[start + count :][:context], count, fps)


def error(method, poses, truth=None, count=12, **options):
    truth = poses if truth is None else truth
    misses = [method(cut(poses, at, count, **options)) - truth[at : at + count, :, :2] for at in range(20, 50, 4)]
    return np.linalg.norm(misses, axis=-1).mean()


@pytest.fixture(scope="module")
def model():
    return MotionDiffusion()


def test_shipped_weights_are_small():
    assert SHIPPED.stat().st_size <= 5_000_000


@pytest.mark.parametrize(("fps", "count"), [(15, 6), (25, 8), (30, 12), (60, 24), (120, 48)])
def test_beats_straight_lines_at_any_frame_rate(model, fps, count):
    poses = exercise(140, fps)
    assert error(model, poses, count=count, fps=fps) < 0.5 * error(linear, poses, count=count, fps=fps)


def test_jitter_hurts_it_less_than_cubic(model):
    truth = exercise(80)
    noisy = truth + np.random.default_rng(0).normal(size=truth.shape) * (1, 1, 0)
    assert error(model, noisy, truth) < 0.8 * error(cubic, noisy, truth)


@pytest.mark.parametrize("count", [0, 1, 2, 24, 70])
@pytest.mark.parametrize("context", [1, 2, 5, 40])
def test_any_gap_and_context_give_poses_near_the_real_ones(model, count, context):
    poses = exercise(160, hertz=0.2)
    filled = model(cut(poses, 40, count, context))
    assert filled.shape == (count, skeleton.COUNT, 2)
    assert (np.abs(filled - poses[40 : 40 + count, :, :2]) < 2 + count).all()


def test_a_still_person_stays_still(model):
    poses = exercise(60, hertz=0)
    np.testing.assert_allclose(model(cut(poses)), poses[:12, :, :2], atol=0.1)


@pytest.mark.parametrize("nonsense", [0.0, 1e4, np.nan])
def test_hidden_legs_do_not_disturb_the_rest(model, nonsense):
    poses = exercise(80)
    poses[:, LEGS, 2] = 0.05
    wild = poses.copy()
    wild[:, LEGS, :2] = nonsense * np.random.default_rng(0).random((80, len(LEGS), 2))
    filled = model(cut(wild))
    np.testing.assert_array_equal(filled[:, : LEGS[0]], model(cut(poses))[:, : LEGS[0]])
    np.testing.assert_array_equal(filled[:, LEGS], linear(cut(wild))[:, LEGS])
    assert error(model, poses) < 0.6 * error(linear, poses)


def test_nobody_visible_gives_straight_lines(model):
    gap = cut(exercise(60) * (1, 1, 0))
    np.testing.assert_array_equal(model(gap), linear(gap))


def test_size_and_place_in_the_picture_do_not_matter(model):
    poses = exercise(60)
    moved = model(cut(poses * (4, 4, 1) + (900, -50, 0)))
    np.testing.assert_allclose((moved - (900, -50)) / 4, model(cut(poses)), atol=0.02)


def test_the_seed_decides_the_sample(model):
    gap = cut(exercise(60))
    np.testing.assert_array_equal(model(gap), MotionDiffusion()(gap))
    assert not np.array_equal(model(gap), MotionDiffusion(seed=1)(gap))


def test_the_network_cannot_see_into_the_gap():
    window = torch.tensor(exercise(60)[None, window_times(12) + 20]).float()
    blanked = window.clone()
    blanked[:, len(TAPS) : -len(TAPS)] = torch.nan
    fps = torch.tensor([30.0])
    torch.testing.assert_close(vars(describe(blanked, fps)), vars(describe(window, fps)), rtol=0, atol=0)


@pytest.mark.parametrize("count", [1, 5, 12])
def test_amplitudes_hold_a_short_gap_exactly(count):
    context = describe(torch.tensor(exercise(60)[None, window_times(count) + 20]).float(), torch.tensor([30.0]))
    detours = torch.randn(1, count, skeleton.COUNT, 2, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(context.pixels(context.amplitudes(detours), count), detours, atol=1e-4, rtol=0)


def test_mirroring_swaps_sides():
    poses = np.random.default_rng(0).random((skeleton.COUNT, 3))
    for left, right in (skeleton.EYES, skeleton.EARS, skeleton.MOUTH, skeleton.THUMBS, skeleton.TOES):
        np.testing.assert_array_equal(mirrored(poses)[[left, right]], poses[[right, left]] * (-1, 1, 1))


def test_frames_without_a_person_are_hidden_in_training():
    poses = exercise(40)
    poses[10:20] = np.nan
    windows, _ = draw_windows([tracked_take(poses, 30)], 32, np.random.default_rng(0))
    seen = windows[..., 0, 2] > 0
    assert np.isfinite(windows).all()
    assert 0 < seen.mean() < 0.75
    assert (np.abs(windows[seen][..., 1]) > 0.5).all()


def test_fine_tuning_on_footage_helps_with_that_movement(model, tmp_path):
    poses = exercise(300, hertz=2.6)
    settings = replace(QUICK, steps=40, batch_size=16, learning_rate=2e-3)
    with torch.inference_mode():
        result = train_mdm(tmp_path / "mine.safetensors", footage=[(poses, 30.0)], settings=settings)
    assert result.history[-1].validation
    assert error(MotionDiffusion(result.weights), poses) < 0.7 * error(model, poses)


def test_the_command_trains_from_bvh(tmp_path, capsys):
    (tmp_path / "take.bvh").write_text(human(frames=140, head_turns=80))
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    options = "--from-scratch --steps 2 --batch-size 4 --validation-batches 1 --precision bf16 --cpu"
    output = tmp_path / "out" / "new.safetensors"
    command.run(parser.parse_args(["mdm", "--mocap", str(tmp_path), "-o", str(output), *options.split()]), silent)
    assert "step 2: pose" in capsys.readouterr().err
    assert {file.name for file in output.parent.iterdir()} == {
        output.name,
        "new.checkpoint.safetensors",
        "new.loss.png",
    }
    assert np.isfinite(MotionDiffusion(output)(cut(exercise(60)))).all()


@pytest.mark.parametrize("footage", [[], [(exercise(5), 30.0)], [(exercise(99) * np.nan, 30.0)]])
def test_too_little_data_is_explained(tmp_path, footage):
    with pytest.raises(UserError, match="Nothing to train on"):
        train_mdm(tmp_path / "mine.safetensors", footage=footage, settings=QUICK)


def test_the_command_line_loads_without_torch():
    script = "import sys, vmg.training.command, vmg.mdm.fit; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1]).returncode == 0


@pytest.mark.skipif("VMG_TEST_DATA" not in os.environ, reason="needs motion capture in VMG_TEST_DATA")
def test_beats_cubic_on_a_take_kept_out_of_training(model, tmp_path):
    with tarfile.open(Path(os.environ["VMG_TEST_DATA"], "mocap", "cmu.tar.xz")) as archive:
        (member,) = (member for member in archive if member.name.endswith("salsa_05.bvh"))
        (tmp_path / "take.bvh").write_bytes(archive.extractfile(member).read())
    clips = film(captured_take(tmp_path / "take.bvh").points[:400].reshape(5, 80, -1, 3), np.random.default_rng(0))
    assert sum(error(model, poses) for poses in clips) < 0.85 * sum(error(cubic, poses) for poses in clips)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
class TestOnGpu:
    def test_sampling_agrees_with_the_cpu(self, model):
        gap = cut(exercise(60))
        np.testing.assert_allclose(MotionDiffusion(device="cuda")(gap), model(gap), atol=0.1)

    @pytest.mark.parametrize("precision", ["no", "fp16", "bf16"])
    def test_training_keeps_the_model_good(self, tmp_path, precision):
        poses, settings = exercise(300), replace(QUICK, steps=20, cpu=False, precision=precision)
        result = train_mdm(tmp_path / "mine.safetensors", footage=[(poses, 30.0)], settings=settings)
        assert error(MotionDiffusion(result.weights), poses) < 0.5 * error(linear, poses)
