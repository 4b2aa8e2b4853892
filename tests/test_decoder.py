"""ReferenceDecoder. A VAE that only blurs, or a tiny one with random weights, stands in where the real one is slow."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from diffusers import AutoencoderKL
from footage import cut
from torch.nn import functional

from vmg.cli import main
from vmg.decoder.clips import clips_in, identity, stretches
from vmg.decoder.decode import Decoder, check_same_latents
from vmg.decoder.defaults import Recipe
from vmg.decoder.fit import train_decoder
from vmg.decoder.network import Injector, load_injector
from vmg.decoder.references import around, fitted, parse_positions
from vmg.decoder.task import _patch
from vmg.decoder.vae import Vae, load_vae
from vmg.errors import UserError
from vmg.flow import grid
from vmg.training import checkpoint
from vmg.training.settings import Settings

gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


class Blurring:
    def encode(self, images):
        return functional.avg_pool2d(images.movedim(-1, 1), 4)

    def decode(self, latents):
        return functional.interpolate(latents, scale_factor=4, mode="bicubic").movedim(1, -1).clamp(0, 1)


class BlurringVideo(Blurring):
    """Latents [B, C, T, h, w], each but the first of which stands for two frames."""

    def encode(self, images):
        return super().encode(images[::2]).movedim(0, 1)[None]

    def decode(self, latents):
        return super().decode(latents[0].movedim(1, 0)).repeat_interleave(2, 0)[None, 1:]


def tiny_vae(progress=None):
    torch.manual_seed(0)
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
    return Vae(AutoencoderKL(**blocks, block_out_channels=[4, 8, 8, 16], norm_num_groups=2))


def texture(seed, side=128):
    noise = np.random.default_rng(seed).normal(size=(side, side, 3)).astype(np.float32)
    return torch.from_numpy(0.5 + cv2.GaussianBlur(noise, (0, 0), 3) + 0.03 * noise).clamp(0, 1)


def panning(count=5, side=64):
    return torch.stack([texture(0)[:side, 3 * frame : 3 * frame + side] for frame in range(count)])


def gain(result, plain, truth):
    return float(10 * torch.log10((plain - truth).square().mean() / (result - truth).square().mean()))


def plain_and_restored(truth, references, positions=None):
    latents = Blurring().encode(truth)
    return Blurring().decode(latents), Decoder(Blurring()).decode(latents, references, positions)


def test_detail_follows_the_movement():
    truth = panning()
    plain, result = plain_and_restored(truth, truth[[0, -1]])
    assert gain(result[1:-1], plain[1:-1], truth[1:-1]) > 3


def test_what_only_a_reference_shows_leaves_no_ghost():
    truth = texture(0, 64)[None]
    reference = truth.clone()
    reference[:, 20:44, 20:44] = 0.8 + 0.2 * (torch.arange(24) % 2)[:, None]
    plain, result = plain_and_restored(truth, reference)
    assert (result - plain)[:, 22:42, 22:42].abs().mean() < 0.1 * (reference - plain)[:, 22:42, 22:42].std()
    assert gain(result[:, :8], plain[:, :8], truth[:, :8]) > 10


def test_an_unrelated_reference_does_little_harm():
    truth = texture(0, 64)[None]
    plain, result = plain_and_restored(truth, texture(1, 64)[None])
    assert gain(result, plain, truth) > -0.3


def test_a_frame_in_other_light_keeps_its_light_and_gains_detail():
    reference = texture(0, 64)[None]
    plain, result = plain_and_restored(reference - 0.1, reference)
    assert abs(result.mean() - plain.mean()) < 0.002 and gain(result, plain, reference - 0.1) > 10


def test_each_frame_takes_from_the_references_beside_it():
    truth = torch.stack([texture(seed, 32) for seed in range(4)])
    plain, result = plain_and_restored(truth, truth.flip(0), [3, 2, 1, 0])
    assert gain(result, plain, truth) > 20
    assert [around(frame, [9, 2, 5]) for frame in (0, 3, 5, 12)] == [[1], [1, 2], [2, 0], [0]]


def test_the_references_of_a_transition_come_back_unchanged():
    truth = panning()
    result = Decoder(Blurring()).between(Blurring().encode(truth), truth[[0, -1]], [0, 4])
    assert result[[0, -1]].equal(truth[[0, -1]])
    assert result[1:-1].equal(plain_and_restored(truth, truth[[0, -1]])[1][1:-1])


def test_a_video_vae_gives_all_its_frames():
    truth, codec = texture(0, 32).expand(5, -1, -1, -1), BlurringVideo()
    latents = codec.encode(truth)
    assert gain(Decoder(codec).decode(latents, truth[:1]), codec.decode(latents)[0], truth) > 20


def test_references_are_cropped_as_the_host_crops_them_or_else_scaled():
    image = torch.rand(70, 67, 4)
    assert np.array_equal(fitted(image, 64, 64, 8), image[3:67, 1:65, :3])
    wide = torch.zeros(128, 256, 3)
    wide[:, 64:192] = 1
    assert fitted(wide, 64, 64, 8).min() == 1 and fitted(wide, 400, 300, 8).shape == (300, 400, 3)


def test_mistakes_are_named():
    truth = panning()
    assert parse_positions("[ -1，4; 9]\n") == [-1, 4, 9] and parse_positions(" ") is None
    with pytest.raises(UserError, match=r"“1\.5” is not a frame number"):
        parse_positions("0, 1.5")
    with pytest.raises(UserError, match=r"2 reference image\(s\) and 1 position"):
        plain_and_restored(truth, truth[:2], [0])
    with pytest.raises(UserError, match="at least one"):
        plain_and_restored(truth, truth[:0])
    with pytest.raises(UserError, match="not Stable Diffusion"):
        check_same_latents(Blurring(), truth, Blurring().encode(truth).flip(1) - 0.5)


def test_running_out_of_memory_is_explained():
    class Greedy(Blurring):
        def decode(self, latents):
            raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 9 GiB")

    with pytest.raises(UserError, match=r"too little memory.*smaller size"):
        Decoder(Greedy()).decode(torch.zeros(1, 3, 8, 8), panning(1))


def test_cancelling_stops_inside_the_vae_and_leaves_it_as_it_was():
    def cancel(stage, done, total):
        raise KeyboardInterrupt

    vae, finished = tiny_vae(), []
    vae.network.decoder.register_forward_hook(lambda *_: finished.append(True))
    with pytest.raises(KeyboardInterrupt):
        Decoder(vae, Injector(4, vae.channels), cancel).decode(torch.zeros(1, 4, 8, 8), panning(1))
    assert not finished and vae.decode(torch.zeros(1, 4, 8, 8)).shape == (1, 64, 64, 3)


def awake(vae):
    injector = Injector(4, vae.channels)
    torch.nn.init.normal_(injector.head.weight, std=0.1)
    return injector


def test_training_starts_from_exactly_the_untrained_result():
    vae, truth = tiny_vae(), panning(3, 32)
    arguments = vae.encode(truth), truth[[0, -1]]
    assert Decoder(vae, Injector(4, vae.channels)).decode(*arguments).equal(Decoder(vae).decode(*arguments))


def test_the_trained_decoder_sees_encoder_features_and_the_next_frame_only():
    vae, truth = tiny_vae(), panning(4, 32)
    injector, latents = awake(vae), vae.encode(truth)
    result = Decoder(vae, injector).decode(latents, truth[:1])
    other = Decoder(vae, injector).decode(torch.cat([latents[:3], -latents[3:]]), truth[:1])
    assert [a.equal(b) for a, b in zip(result, other, strict=True)] == [True, True, False, False]
    for layer in injector.injected:
        torch.nn.init.zeros_(layer.weight)
        result, before = Decoder(vae, injector).decode(latents, truth[:1]), result
        assert not result.equal(before)


@pytest.mark.parametrize("size", [48, 640])
def test_a_windows_poses_lie_on_its_person(library, size):
    examples = stretches(library.clips, 14)
    frames = [frame for stretch in examples for frame in stretch.frames]
    assert len(set(frames)) == len(frames) == len(library.clips[0].video) and identity(examples) != identity(
        examples[1:]
    )
    window = examples[3].draw(14, size, np.random.default_rng(0))
    assert window.frames.shape == (14, size, size, 3) and 0 < window.poses[..., :2].min() < size
    x, y = window.poses[7, [11, 12, 23, 24], :2].mean(0).astype(int)
    assert window.frames[7, y, x, 2] < 60 < window.frames[7, 0, 0, 2]  # a black costume before a blue screen


def test_footage_without_a_person_is_left_out(dancer, short_dance, tmp_path):
    empty = cut(dancer, tmp_path / "wall.mkv", range(15), lambda picture, index: np.full((64, 96, 3), 128, np.uint8))
    clips, notes = clips_in([tmp_path, short_dance])
    assert len(clips) == 1 and notes == ["Left out: No person could be followed in wall.mkv."]
    with pytest.raises(UserError, match="nothing to learn from"):
        clips_in([empty])


def trained(output, library, samples, progress=lambda *_: None, **changes):
    settings = replace(Settings(12, 1, 2e-3, validation=0.3, validation_batches=2, report_every=2, cpu=True), **changes)
    return train_decoder(output, library.clips, Recipe(32, 8, samples), settings, progress, vae=tiny_vae)


def test_training_lowers_the_held_out_loss_and_resumes_exactly(library, tmp_path):
    def cancel(stage, done, total):
        if (stage, done) == ("Training", 5):
            raise KeyboardInterrupt

    whole = trained(tmp_path / "whole.safetensors", library, 5)
    assert whole.history[-1].validation["mse"] < whole.history[0].validation["mse"]
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "parts.safetensors", library, 5, cancel)
    parts = trained(tmp_path / "parts.safetensors", library, 5)
    assert parts.history == whole.history
    assert load_injector(parts.weights).head.weight.equal(load_injector(whole.weights).head.weight)


def test_a_part_of_a_sample_still_points_at_the_same_place_in_its_reference():
    places = torch.from_numpy(grid(128, 128)).movedim(-1, 0)[None]
    view = {"truth": places, "encoder 0": functional.avg_pool2d(places, 8), "source": (places + 3.5) / 64 - 1}
    (part,) = _patch([view], 128, np.random.default_rng(0))
    assert part["truth"].shape == (1, 2, 64, 64) and part["truth"].min() > 0
    assert part["encoder 0"].equal(functional.avg_pool2d(part["truth"], 8))
    found = functional.grid_sample(part["truth"], part["source"].movedim(1, -1), align_corners=False)
    torch.testing.assert_close(found[..., :60, :60], part["truth"][..., :60, :60] + 3)


def test_the_command_trains_beside_the_real_vae(short_dance, tmp_path, capsys):
    output = tmp_path / "decoder.safetensors"
    start = ["train", "decoder", "--footage", str(short_dance), "-o", str(output), "--cpu"]
    assert main([*start, "--size", "100"]) == 1 and "multiple of 8" in capsys.readouterr().err
    assert main([*start, "--size=32", "--width=4", "--steps=1", "--batch-size=1", "--validation=0"]) == 0
    assert "perceptual" in capsys.readouterr().err and load_injector(output).head.weight.any()
    assert checkpoint.read(output, "reference decoder weights")[1]["learning_rate"] == 1e-5


@gpu
@pytest.mark.parametrize("precision", ["no", "fp16", "bf16"])
def test_training_on_a_gpu(library, tmp_path, precision):
    result = trained(tmp_path / "decoder.safetensors", library, 0, cpu=False, precision=precision)
    assert result.history[-1].validation["mse"] < result.history[0].validation["mse"]


@gpu
def test_a_gpu_decodes_as_the_cpu_does():
    vae, truth = load_vae(), panning(3)
    injector, arguments = awake(vae), (vae.encode(truth), truth[[0, -1]])
    expected = Decoder(vae, injector).decode(*arguments)
    assert (Decoder(vae.cuda(), injector.cuda()).decode(*arguments) - expected).abs().mean() < 0.002
