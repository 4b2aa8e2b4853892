"""PSNR, MOVIE, LPIPS and FVD, against independent implementations and closed forms."""

import json
import warnings
from dataclasses import replace

import lpips
import numpy as np
import pytest
import scipy.linalg
import torch
import torchvision
from safetensors import safe_open
from skimage.metrics import peak_signal_noise_ratio

from vmg import assets
from vmg.errors import UserError
from vmg.files import digest
from vmg.metrics.frames import ArrayFrames, FileFrames
from vmg.metrics.fvd import CLIP_FRAMES, FEWEST_CLIPS, frechet_distance, fvd
from vmg.metrics.networks import I3D, VGG, Networks
from vmg.metrics.perceptual import lpips_distances
from vmg.metrics.pixels import Pair, squared_errors
from vmg.metrics.score import Request, score
from vmg.metrics.subject import Subject

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def noise(seed, count=5, height=20, width=30):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width, 3), np.uint8)


def scored(real, generated, *measures, networks=None):
    return score(Request([ArrayFrames(generated)], [ArrayFrames(real)], measures=measures), networks)


def test_psnr_matches_scikit_image():
    real, generated = noise(0), noise(1)
    scores = scored(real, generated, "psnr")
    assert scores.numbers["psnr"] == pytest.approx(peak_signal_noise_ratio(real, generated))
    assert scores.per_frame["psnr"] == pytest.approx(list(map(peak_signal_noise_ratio, real, generated)))


@pytest.mark.parametrize(("offsets", "expected"), [([3, 3, 3, 3], 9), ([3, -3, 3, -3], 9 + 36), ([3], 9)])
def test_movie_adds_flicker_to_error(offsets, expected):
    real = noise(0, len(offsets)).clip(3, 252)
    generated = (real + np.reshape(offsets, (-1, 1, 1, 1))).astype(np.uint8)
    assert scored(real, generated, "movie").numbers["movie"] == pytest.approx(expected)


def test_identical_videos_give_strict_json_even_when_one_is_a_float_tensor():
    real = noise(0)
    text = scored(real, torch.from_numpy(real) / 255, "psnr", "movie").to_json()
    content = json.loads(text, parse_constant=pytest.fail)
    assert (content["version"], content["psnr"], content["movie"], content["lpips"]) == (1, 100, 0, None)


def test_the_box_leaves_out_the_background():
    real = noise(0, 3, 100, 100) // 2
    generated = real + 50
    generated[:, 34:66, 34:66] = real[:, 34:66, 34:66] + 2
    poses = np.full((3, 33, 3), 40.0)
    poses[:, 0], poses[:, 23:25, 1] = 60, 60  # a square of 20 pixels, which is also the torso's length
    frames = ArrayFrames(real)
    assert squared_errors(Pair(frames, ArrayFrames(generated), Subject(frames, poses)))[1:].tolist() == [[4, 0]] * 2


@pytest.mark.parametrize(("other", "message"), [(noise(1, 6), "5 frames.* 6"), (noise(1, width=32), "30×20.*32×20")])
def test_mismatched_videos_are_refused(other, message):
    with pytest.raises(UserError, match=message):
        scored(noise(0), other, "psnr")


def test_sets_are_paired_by_name():
    real = [ArrayFrames(noise(0), name="a.mp4"), ArrayFrames(noise(1), name="b.mp4")]
    same = [ArrayFrames(noise(1), name="b.mkv"), ArrayFrames(noise(0), name="a.mkv")]
    assert score(Request(same, real, measures=["psnr"])).numbers == {"psnr": 100}
    assert "name" in score(Request([ArrayFrames(noise(0))], real, measures=["psnr"])).unavailable["psnr"]


@pytest.fixture(scope="module")
def vgg():
    try:
        return Networks().load(VGG)
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def dancing(dancer):
    images = np.array([image[::8, ::8] for image in FileFrames(dancer).rgb([200, 200, 200, 200, 201, 240])])
    return Pair(ArrayFrames(images[:3]), ArrayFrames(images[3:]))


def test_lpips_matches_the_package_loaded_its_own_way(vgg, dancing, monkeypatch):
    trunk = torch.nn.Module()
    trunk.features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"])
    with safe_open(assets.models_folder() / VGG, "pt") as stored:
        trunk.load_state_dict({key: stored.get_tensor(key) for key in trunk.state_dict()})
    monkeypatch.setattr(torchvision.models, "vgg16", lambda pretrained: trunk)
    theirs = lpips.LPIPS(net="vgg", verbose=False)
    expected = [theirs(*map(lpips.im2tensor, images)).item() for *images, _ in dancing.images("", lambda *_: None)]
    distances = lpips_distances([dancing], Networks(provide=lambda name, build: vgg))
    assert distances == pytest.approx(expected, abs=1e-5)
    assert 0 == distances[0] < distances[1] < distances[2]


def test_lpips_refuses_tiny_pictures(vgg, dancing):
    with pytest.raises(UserError, match="16×16"):
        lpips_distances([dancing], Networks(provide=lambda name, build: vgg), side=12)


@needs_gpu
def test_lpips_on_a_gpu_matches_the_cpu(vgg, dancing):
    on_cpu = lpips_distances([dancing], Networks())
    assert lpips_distances([dancing], Networks("cuda")) == pytest.approx(on_cpu, abs=2e-3)


def test_frechet_distance_of_a_scaled_and_shifted_set_has_a_closed_form():
    first = np.random.default_rng(0).normal(size=(20, 400))  # fewer samples than features
    first -= first.mean(axis=0)
    expected = 400 * 0.5**2 + (3 - 1) ** 2 * first.var(axis=0, ddof=1).sum()
    assert frechet_distance(first, 3 * first + 0.5) == pytest.approx(expected)
    assert frechet_distance(first, first) == pytest.approx(0, abs=1e-9)


def test_frechet_distance_matches_the_matrix_square_root():
    random = np.random.default_rng(0)
    first, second = (random.normal(size=(count, 8)) @ random.normal(size=(8, 8)) for count in (90, 70))
    a, b = np.cov(first.T), np.cov(second.T)
    expected = ((first.mean(0) - second.mean(0)) ** 2).sum() + np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b).real)
    assert frechet_distance(first, second) == pytest.approx(expected)


class MeanColour(torch.nn.Module):
    """Has I3D's signature, to test what surrounds it."""

    def forward(self, x: torch.Tensor, rescale: bool, resize: bool, return_features: bool):
        assert list(x.shape[1:]) == [3, 16, 224, 224] and return_features and not rescale and not resize
        return x.mean([2, 3, 4])


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("VMG_MODELS", str(tmp_path))
    for name in (VGG, I3D):
        monkeypatch.setitem(assets.manifest(), name, replace(assets.manifest()[name], url=(tmp_path / "no").as_uri()))
    return tmp_path


@pytest.fixture
def stand_in(no_models):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.jit.script(MeanColour()).save(no_models / I3D)
    return no_models / I3D


def flat_clips(clips=FEWEST_CLIPS):
    return noise(0, clips, 1, 1).repeat(CLIP_FRAMES, axis=0) // 2


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_clips_reach_a_torchscript_network_scaled_as_i3d_expects(stand_in, monkeypatch, device):
    monkeypatch.setitem(assets.manifest(), I3D, replace(assets.manifest()[I3D], sha256=digest(stand_in)))
    real = flat_clips()
    halves = [ArrayFrames(half + np.uint8([51, 0, 0])) for half in np.split(real, 2)]
    assert fvd([ArrayFrames(real)], halves, Networks(device)) == pytest.approx((51 / 127.5) ** 2, abs=1e-4)


def test_another_network_in_place_of_i3d_is_never_loaded(stand_in, monkeypatch):
    monkeypatch.setattr(torch.jit, "load", lambda *_, **__: pytest.fail("loaded an unverified file"))
    scores = scored(flat_clips(), flat_clips(), "fvd")
    assert not scores.numbers and "damaged" in scores.unavailable["fvd"]


def test_fvd_refuses_too_few_clips(no_models):
    with pytest.raises(UserError, match="64 real and 63 generated"):
        fvd([ArrayFrames(flat_clips())], [ArrayFrames(flat_clips()[:-1])], Networks())


def test_a_missing_model_costs_only_its_own_score(no_models):
    scores = scored(noise(0), noise(1), "psnr", "lpips")
    assert list(scores.numbers) == ["psnr"] and f"{VGG} is missing" in scores.unavailable["lpips"]
