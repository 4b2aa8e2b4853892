"""HMInterp's network, its files, its skeletons and its transitions. The weights are random, and the VAE a stand-in."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from diffusers.models.attention_processor import AttnProcessor
from torch.nn import functional

from vmg import assets
from vmg.errors import UserError
from vmg.hminterp import skeletons, weights
from vmg.hminterp.crop import Crop
from vmg.hminterp.defaults import GAP, PAPER, REAL, RELEASE, SMALL, WINDOW, Sampling
from vmg.hminterp.hands import Hands
from vmg.hminterp.latents import drawn_frames, finish
from vmg.hminterp.network import HMInterp
from vmg.hminterp.sampler import passes, sample
from vmg.hminterp.transitions import costs, hard_transitions, with_latents
from vmg.media.decode import Reader
from vmg.search.path import MotionPath, Transition
from vmg.tracking import skeleton
from vmg.transitions.playback import pictures
from vmg.transitions.stored import morphed, shown

# Of the sorted [name, shape] pairs of the authors' architecture at full size: 1,974 tensors.
AUTHORS = "5b66fe102e750f4451d7b7ae1f83978d66046ca5cd1ce02e3675d319e1aca634"


class Pooling:
    """A VAE that keeps each block's mean colour."""

    def to(self, device):
        return self

    def encode(self, images):
        return functional.avg_pool2d(images.movedim(-1, 1), 8)[:, [0, 1, 2, 0]] * 10 - 5

    def decode(self, latents, *references):
        return functional.interpolate(latents[:, :3] / 10 + 0.5, scale_factor=8, mode="bilinear").movedim(1, -1)


def small(config=SMALL):
    torch.manual_seed(0)
    network = HMInterp(config).eval()
    torch.nn.init.normal_(network.pose_guider.conv_out.weight)  # it begins at zero
    return network


def window(height=4, width=3):
    """Latents, those of the real frames, the picture and the skeletons."""
    random = torch.Generator().manual_seed(1)
    latents = torch.randn(1, WINDOW, 4, height, width, generator=random)
    drawn = torch.rand(1, GAP + 1, 3, 8 * height, 8 * width, generator=random)
    return latents, latents[:, REAL], drawn[:, 0], drawn[:, 1:]


@torch.no_grad()
def velocity(network, latents, *given):
    return network(latents, torch.tensor(500), network.conditions(*given))


def as_the_authors_name_them(network):
    tensors = {}
    for name, tensor in network.state_dict().items():
        names = [name]
        if ".motion_modules." in name:
            head, _, tail = name.partition(".motion_modules.")
            name = f"{head}.motion_modules.{tail[0]}.temporal_transformer{tail[1:]}".replace("norm3", "ff_norm")
            for i in (0, 1):
                name = name.replace(f"attn{i + 1}", f"attention_blocks.{i}").replace(f"norm{i + 1}", f"norms.{i}")
            names = [name.replace("pos_embed", f"attention_blocks.{i}.pos_encoder") for i in (0, 1)]
        tensors |= dict.fromkeys(names, tensor)
    return {name: tensor for name, tensor in tensors.items() if not name.startswith("image_encoder.")}


def test_the_full_size_network_has_the_released_names_and_shapes():
    with torch.device("meta"):
        network = HMInterp(RELEASE)
    tensors = as_the_authors_name_them(network)
    shapes = sorted((name, list(tensor.shape)) for name, tensor in tensors.items())
    assert hashlib.sha256(json.dumps(shapes).encode()).hexdigest() == AUTHORS
    for name, state in ((weights.AUTHORS, tensors), (weights.CLIP, network.image_encoder.state_dict())):
        overhead = assets.manifest()[name].size - 4 * sum(tensor.numel() for tensor in state.values())
        assert 0 < overhead < 600 * len(state)  # what torch.save adds for each tensor


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A small network, and files like the published ones that hold its weights."""
    network = small()
    theirs = as_the_authors_name_them(network)
    unet = {k.removeprefix("denoising_unet."): t for k, t in theirs.items() if k.startswith("denoising_unet.")}
    files = {
        weights.AUTHORS: theirs,
        weights.CLIP: network.image_encoder.state_dict() | {"vision_model.embeddings.position_ids": torch.arange(17)},
        weights.SD: {name: tensor for name, tensor in unet.items() if "motion_modules" not in name},
        weights.ANIMATEDIFF: {name: tensor for name, tensor in unet.items() if "motion_modules" in name},
    }
    paths = {name: tmp_path / name.replace("/", "-") for name in files}
    for name, tensors in files.items():
        torch.save(tensors, paths[name])
    monkeypatch.setattr(assets, "require", lambda name, progress: paths[name])
    monkeypatch.setattr(weights, "RELEASE", SMALL)
    return network, paths[weights.AUTHORS]


def test_a_checkpoint_in_the_authors_format_loads_strictly(published):
    network, file = published
    assert torch.equal(velocity(weights.load(), *window()), velocity(network, *window()))
    assert {tensor.dtype for tensor in weights.load(file, torch.float16).state_dict().values()} == {torch.float16}
    tensors, other = torch.load(file), file.with_name("other.bin")
    missing = {name: tensor for name, tensor in tensors.items() if name != "seed_guider.conv_in.bias"}
    for wrong in (missing, tensors | {"more": torch.ones(1)}, tensors | {"seed_guider.conv_in.bias": torch.ones(1)}):
        torch.save(wrong, other)
        with pytest.raises(UserError, match=r"other\.bin is not an HMInterp model: 1 tensor"):
            weights.load(other)
    torch.save({"a function": print}, other)
    with pytest.raises(UserError, match="more than tensors"):
        weights.load(other)
    other.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(UserError, match="damaged"):
        weights.load(other)


def test_training_begins_with_two_separate_copies_of_sd_and_no_effect_of_poses(published):
    network = weights.initial(replace(SMALL, pretrained=True))
    for name, tensor in published[0].denoising_unet.state_dict().items():
        assert torch.equal(network.denoising_unet.state_dict()[name], tensor)
    one, other = network.reference_unet.conv_in.weight, network.denoising_unet.conv_in.weight
    assert torch.equal(one, other) and one.data_ptr() != other.data_ptr()
    assert not network.pose_guider.conv_out.weight.any()


def test_the_huge_files_are_only_fetched_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("VMG_MODELS", str(tmp_path))
    with pytest.raises(UserError, match=r"8\.7 GB.*vmg fetch hminterp"):
        weights.load()
    with pytest.raises(UserError, match="vmg fetch stable-diffusion-v1-5"):
        weights.initial(PAPER)


def test_temporal_layers_normalise_each_frame_alone():
    norm, video = small().denoising_unet.mid_block.motion_modules[0].norm, torch.randn(2, 64, 5, 3, 3)
    expected = torch.stack([functional.group_norm(frame, 8, eps=1e-6) for frame in video.unbind(2)], dim=2)
    torch.testing.assert_close(norm(video), expected)


def test_the_attention_shortcuts_equal_plain_attention():
    block, plain = small().denoising_unet.mid_block.attentions[0].transformer_blocks[0], AttnProcessor()
    states, reference, token = torch.randn(3, 6, 64), torch.randn(1, 6, 64), torch.randn(3, 1, SMALL.token)
    bank, both = {block.attn1.processor.name: reference}, torch.cat([states, reference.expand(3, -1, -1)], dim=1)
    torch.testing.assert_close(block.attn1(states, bank=bank), plain(block.attn1, states, both))
    torch.testing.assert_close(
        block.attn2(states, token, bank=bank).expand(3, 6, 64), plain(block.attn2, states, token)
    )


def test_windows_in_a_batch_do_not_see_each_other():
    network, one = small(), window()
    other = [each.flip(-1) for each in one]
    both = velocity(network, *map(torch.cat, zip(one, other, strict=True)))
    torch.testing.assert_close(both, torch.cat([velocity(network, *each) for each in (one, other)]), atol=1e-4, rtol=0)


def test_each_switch_takes_out_its_own_part():
    latents, real, picture, drawn = window()
    whole = velocity(small(), *window())
    assert not torch.equal(velocity(small(), latents, real, 1 - picture, drawn), whole)
    assert not torch.equal(velocity(small(), latents, real, picture, 1 - drawn), whole)
    blind = small(replace(SMALL, clip=False, pose=False))
    assert torch.equal(velocity(blind, *window()), velocity(blind, latents, real, 1 - picture, 1 - drawn))
    alone = weights.without(small(), reference=True)
    alone.reference_unet = None
    assert not torch.equal(velocity(alone, *window()), whole)


def test_sampling_runs_the_reference_once_and_only_the_steps_asked_for():
    network, calls, sampling = small(), [], Sampling(steps=4, denoise=0.5)
    network.reference_unet.register_forward_hook(lambda *_: calls.append("reference"))
    network.denoising_unet.register_forward_hook(lambda _, given, result: calls.append(int(given[1])))
    sample(network, *window(), sampling, torch.Generator())
    assert calls == ["reference", 499, 499, 249, 249] and passes(sampling) == 4
    latents, *given = window()
    for denoise in (0.5, 1):
        sampling = Sampling(denoise=denoise, steps=2, guidance=1)
        results = [sample(network, start, *given, sampling, torch.Generator()) for start in (latents, -latents)]
        assert torch.equal(*results) == (denoise == 1)


def test_sampling_takes_its_inputs_to_the_networks_device_and_precision():
    result = sample(small().to("meta", torch.float16), *window(), Sampling(steps=2), torch.Generator())
    assert (result.device.type, result.dtype, result.shape) == ("meta", torch.float32, window()[0].shape)


def test_skeletons_have_dwposes_colours_and_fade_with_confidence():
    body = np.zeros((18, 3))
    body[[1, 2, 5, 6]] = (100, 50, 1), (40, 50, 1), (160, 50, 0.5), (160, 150, 0.2)
    hand = np.column_stack([np.full(21, 100), np.r_[100, np.full(20, 180)], np.ones(21)])
    picture = skeletons.draw(body, [hand], 200, 200)
    assert picture[50, 70].tolist() == [153, 0, 0]  # neck to right shoulder
    assert picture[50, 130].tolist() == [114, 37, 0]
    assert picture[50, 100].tolist() == [255, 85, 0]  # the neck
    assert not picture[100, 160].any()  # to an unseen elbow
    assert picture[100, 100].tolist() == [0, 0, 255] and picture[140, 100].tolist() == [204, 0, 255]


def test_fingers_are_found_at_the_wrists(data):
    from vmg.library.load import load_library

    (clip,), hands, near = load_library([data / "footage" / "talker-gestures.mp4"]).clips, Hands(), []
    with Reader(clip.video) as reader:
        for frame in np.linspace(clip.shots[0][0], clip.shots[0][-1], 8).astype(int):
            pose = clip.poses[frame]
            for hand in hands(reader.format.colour.to_rgb(reader[frame]), pose):
                away = np.linalg.norm(pose[skeleton.WRISTS, :2] - hand[0, :2], axis=1).min()
                near.append(away < 0.15 * skeleton.torso_length(pose[:, :2]))
    assert len(near) >= 10 and np.mean(near) > 0.8


def jumping(library, length, take_off=300, landing=700):
    positions = np.r_[np.arange(take_off - 4, take_off + 1), np.full(length, np.nan), np.arange(landing, landing + 5)]
    return MotionPath(library, positions, (Transition.within(library.shot, 5, length, take_off, landing),))


def drawn(path, network=None, vae=None, **sampling):
    network, sampling = network or small(), Sampling(**{"steps": 2, "guidance": 1} | sampling)
    return with_latents(path, path.transitions, SMALL, lambda memory: network, lambda: vae or Pooling(), sampling)


def test_pasting_restores_colour_and_detail_and_leaves_the_surroundings(library):
    with Reader(library.clips[0].video) as reader:
        plate, moved = reader[300], reader[700]
    poses = library.poses[[300], :, :2]
    crop = Crop.around(poses, library.format, 128)
    cover = crop.cover([library.mask(300)], poses)
    left, top, right, bottom = skeleton.person_box(poses, library.format.width, library.format.height)

    def error(picture, truth):
        return np.abs(picture.astype(int) - truth)[top:bottom, left:right].mean()

    tinted = (crop.rgb(plate) * 0.9 + (16, 8, 2)).astype(np.uint8)
    assert error(crop.pasted(plate, tinted, cover), plate) < 1  # the tint alone is 7 levels, and scaling 1
    black = crop.pasted(plate, np.zeros_like(tinted), cover)
    changed = (black != plate).any(2)
    assert changed[tuple(poses[0, skeleton.HIPS].mean(0).astype(int)[::-1])]
    changed[crop.box[1] : crop.box[3], crop.box[0] : crop.box[2]] &= cover == 0
    assert not changed.any()
    assert error(crop.pasted(moved, crop.rgb(plate), np.ones_like(cover)), plate) < error(moved, plate) / 2


@pytest.mark.parametrize("length", [3, 8, 16])
def test_latents_become_frames_that_follow_what_was_drawn(library, length):
    """With almost no noise added, the model gives back the morph that it started from."""
    path = drawn(jumping(library, length, landing=301 + length), steps=1000, denoise=0.001, resolution=128)
    with pytest.raises(UserError, match="Reference Decoder"):
        next(pictures(path, range(len(path))))
    done = finish(path, Pooling().decode)
    frames, truth = (np.array([*way(done, done.transitions[0])], int) for way in (shown, morphed))
    assert len(frames) == length and 0 < np.abs(frames - truth).mean((1, 2, 3)).max() < 2.5
    assert finish(done, None) is done and not hard_transitions(done, [9.0], 0)
    (t,) = path.transitions
    late = finish(replace(path, transitions=(replace(t, length=2),)), Pooling().decode)
    assert np.array_equal([*shown(late, late.transitions[0])], frames[-2:])


def test_the_drawn_frames_are_spread_over_any_gap():
    assert drawn_frames(8) == list(range(8))
    assert set(drawn_frames(3)) == {0, 1, 2}
    assert np.diff([-1, *drawn_frames(16), 16]).max() == 2


def test_only_hard_jumps_are_chosen(library):
    easy, hard = jumping(library, 8, landing=309), jumping(library, 8)
    assert not hard_transitions(easy, costs(easy), Sampling().threshold)
    assert hard_transitions(hard, costs(hard), Sampling().threshold) == [*hard.transitions]


def test_a_seed_gives_the_same_latents_again(library):
    path = jumping(library, 2)
    one, again, other = (drawn(path, seed=seed).transitions[0].latents.samples for seed in (1, 1, 2))
    assert torch.equal(one, again) and not torch.equal(one, other)


def test_failures_name_their_remedy(library):
    def exhausted(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    path, network, vae = jumping(library, 2), small(), Pooling()
    vae.encode = lambda images: torch.zeros(1, 16, 8, 8)
    with pytest.raises(UserError, match=r"not Stable Diffusion 1\.5's"):
        drawn(path, vae=vae)
    network.denoising_unet.conv_out.bias.data[:] = torch.inf
    with pytest.raises(UserError, match="overflowed"):
        drawn(path, network)
    network.denoising_unet.register_forward_hook(exhausted)
    with pytest.raises(UserError, match=r"too little memory for HMInterp\. Lower the resolution from 64"):
        drawn(path, network)
