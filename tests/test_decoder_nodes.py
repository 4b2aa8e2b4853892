"""ReferenceDecoder and its training on the real host, with the real VAE at a tiny size."""

import shutil

import cv2
import numpy as np
import pytest
import safetensors.torch
from host import workflow

from vmg import assets
from vmg.decoder.clips import stretches
from vmg.decoder.vae import NAME
from vmg.errors import UserError
from vmg.media.encode import write_png


def node(kind, **inputs):
    return {"class_type": kind, "inputs": inputs}


@pytest.fixture(scope="module")
def truth(host, library):
    """The dancer's next frame after the one in `reference.png`. Their size is one that the VAE must crop."""
    (host.base / "models/vae").mkdir(parents=True, exist_ok=True)
    weights = assets.require(f"{NAME}/diffusion_pytorch_model.safetensors")
    (host.base / "models/vae/real.safetensors").symlink_to(weights)
    reference, frame = stretches(library.clips, 2)[3].draw(2, 68, np.random.default_rng(0)).frames[:, :, 8:-8]
    write_png(host.input / "reference.png", reference)
    write_png(host.input / "frame.png", frame)
    return frame[2:-2, 2:-2]


def decoding(vae="real.safetensors", **changes):
    inputs = {"samples": ["latent", 0], "references": ["reference", 0], "vae": ["vae", 0], "weights": "(untrained)"}
    return {
        "vae": node("VAELoader", vae_name=vae),
        "frame": node("LoadImage", image="frame.png"),
        "reference": node("LoadImage", image="reference.png"),
        "latent": node("VAEEncode", pixels=["frame", 0], vae=["vae", 0]),
        "decoder": node("VMG_ReferenceDecoder", **{k: v for k, v in (inputs | changes).items() if v is not None}),
        "saved": node("SaveImage", images=["decoder", 1], filename_prefix="decoded"),
    }


def error(host, nodes, truth):
    picture = cv2.imread(str(host.saved(host.run(nodes))))[..., ::-1]
    return np.square(picture.astype(float) - truth).mean()


def test_any_latent_gains_the_detail_of_a_reference(host, truth):
    plain = decoding() | {"decoder": node("VAEDecode", samples=["latent", 0], vae=["vae", 0])}
    plain["saved"]["inputs"]["images"] = ["decoder", 0]
    assert error(host, decoding(), truth) < 0.5 * error(host, plain, truth)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"samples": None}, "Connect either a path"),
        ({"references": None}, "Samples need references"),
        ({"positions": "0, 4"}, "1 reference image"),
        ({"samples": ["other", 0]}, "do not fit this VAE"),
    ],
)
def test_mistakes_are_named(host, truth, changes, message):
    other = node("EmptyHunyuanLatentVideo", width=32, height=32, length=5, batch_size=1)
    with pytest.raises(UserError, match=message):
        host.run(decoding(**changes) | {"other": other})


def test_the_workflows_train_weights_that_the_node_uses_with_their_own_vae_only(host, truth, short_dance):
    with pytest.raises(UserError, match="There is no file or folder “my-clips/”"):
        host.run(workflow("train/decoder"))
    (host.input / "decoder clips").mkdir()
    shutil.copy(short_dance, host.input / "decoder clips")
    changes = ["footage=decoder clips", "size=32", "samples=1", "steps=2"]
    (output,) = host.run(workflow("train/decoder-small", *(f"TrainReferenceDecoder.{c}" for c in changes))).values()
    assert output["text"][0].startswith("step 2: mse")
    weights = "my-decoder-small.safetensors"
    untrained, trained = error(host, decoding(), truth), error(host, decoding(weights=weights), truth)
    assert trained != untrained and trained < 1.5 * untrained

    tensors = safetensors.torch.load_file(host.base / "models/vae/real.safetensors")
    tensors["quant_conv.weight"] = -tensors["quant_conv.weight"]
    safetensors.torch.save_file(tensors, host.base / "models/vae/other.safetensors")
    with pytest.raises(UserError, match="not Stable Diffusion"):
        host.run(decoding("other.safetensors", weights=weights))
