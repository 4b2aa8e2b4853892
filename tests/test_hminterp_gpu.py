"""HMInterp on a GPU, against the CPU. The weights are random."""

from dataclasses import replace

import pytest
import torch
from test_hminterp import Pooling, drawn, jumping, small, window

from benchmarks.diffusion_speed import measure
from vmg.decoder.clips import stretches
from vmg.hminterp import weights
from vmg.hminterp.defaults import SMALL, WINDOW, Sampling, Stage
from vmg.hminterp.sampler import sample
from vmg.hminterp.task import HMInterpTask
from vmg.hminterp.windows import Windows
from vmg.training.settings import Settings
from vmg.training.trainer import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 0.01), (torch.float16, 0.02), (torch.bfloat16, 0.1)])
def test_sampling_agrees_with_the_cpu(dtype, error):
    networks = small(), small().to("cuda", dtype)
    expected, found = (sample(each, *window(), Sampling(steps=4), torch.Generator()).cpu() for each in networks)
    assert (found - expected).norm() < error * expected.norm()


def test_a_transition_agrees_with_the_cpu_and_leaves_the_device(library):
    path = jumping(library, 8)
    expected, found = (drawn(path, each).transitions[0].latents.samples for each in (small(), small().cuda().half()))
    assert found.device.type == "cpu" and (found - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("precision", ["no", "fp16", "bf16"])
def test_training_lowers_the_held_out_loss(library, tmp_path, precision):
    config, examples = replace(SMALL, pretrained=True), stretches(library.clips, WINDOW)
    result = train(
        lambda: HMInterpTask(small(config), Stage.SECOND, examples, Windows(config), Pooling()),
        tmp_path / "model.safetensors",
        Settings(30, 2, 2e-3, precision=precision, validation_batches=2, report_every=3),
        whole=True,
    )
    assert result.history[-1].validation["velocity"] < result.history[0].validation["velocity"]
    assert weights.load(result.weights).config == config


def test_the_full_size_model_fits_in_12_gb():
    if torch.cuda.mem_get_info()[0] < 12e9:
        pytest.skip("needs 12 GB of free GPU memory")
    assert measure(Sampling(steps=2), torch.float16)[1] < 12e9
