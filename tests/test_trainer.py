"""The shared trainer, on a small regression. Run as a script, this file is one process of `accelerate launch`."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from torch import nn

from vmg.errors import UserError
from vmg.mdm.optimizer import Muon
from vmg.training import checkpoint
from vmg.training.preview import loss_picture
from vmg.training.settings import Report, Settings
from vmg.training.trainer import split, train

SETTINGS = Settings(steps=12, batch_size=8, learning_rate=0.03, report_every=5, validation_batches=2, cpu=True)


class Regression:
    """Has a frozen layer, dropout, noise from torch, two losses and optionally buffers."""

    name = "toy"

    def __init__(self, optimizer=torch.optim.AdamW, norm=nn.BatchNorm1d):
        self.model = nn.Sequential(nn.Linear(2, 8).requires_grad_(False), norm(8), nn.Dropout(0.05), nn.Linear(8, 1))
        self.examples = list(np.random.default_rng(0).normal(size=(40, 2)).astype(np.float32))
        self.description = {"width": 8}
        self.optimizer = optimizer
        self.drawn = {True: set(), False: set()}
        self.dtypes = set()

    def batch(self, examples, size, random):
        inputs = np.stack(examples)[random.integers(len(examples), size=size)]
        self.drawn[torch.is_grad_enabled()] |= set(inputs[:, 0])
        return {"inputs": torch.from_numpy(inputs)}

    def losses(self, batch):
        inputs = batch["inputs"]
        outputs = self.model(inputs + 0.01 * torch.randn_like(inputs))[:, 0]
        self.dtypes.add(outputs.dtype)
        return {"fit": (outputs - inputs.sum(1)).square().mean(), "size": 0.01 * outputs.float().abs().mean()}


class Cancelled(BaseException):
    pass


def cancel_at(step):
    def progress(stage, done, total):
        if done == step:
            raise Cancelled

    return progress


def weights(path):
    return checkpoint.read(path, "toy weights")[0]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "toy.safetensors"


def test_learns_and_reports_each_loss(output):
    reports, steps = [], []
    settings = replace(SETTINGS, steps=100, report_every=30)
    result = train(Regression, output, settings, lambda stage, done, total: steps.append(done), reports.append)
    assert steps == list(range(101))
    assert [history[-1].step for history in reports] == [30, 60, 90, 100]
    assert reports[-1] == result.history
    first, last = result.history[0], result.history[-1]
    assert last.training.keys() == last.validation.keys() == {"fit", "size"}
    assert last.training["fit"] < 0.7 * first.training["fit"]
    assert last.validation["fit"] < 0.2


def test_validation_examples_are_never_trained_on(output):
    task = Regression()
    train(lambda: task, output, SETTINGS)
    assert len(task.drawn[False]) == 4
    assert task.drawn[True].isdisjoint(task.drawn[False])


def test_a_single_example_is_trained_on():
    assert split(["only"], 0.5, seed=0) == (["only"], [])


def test_frozen_weights_are_neither_changed_nor_saved(output):
    task = Regression()
    before = task.model[0].weight.clone()
    train(lambda: task, output, SETTINGS)
    assert torch.equal(task.model[0].weight, before)
    assert {name.split(".")[0] for name in weights(output)} == {"1", "3"}


@pytest.mark.parametrize("optimizer", [torch.optim.AdamW, Muon])
@pytest.mark.parametrize("precision", ["no", "bf16"])
def test_resuming_is_exact(tmp_path, output, optimizer, precision):
    settings = replace(SETTINGS, accumulation=2, precision=precision)
    straight = train(lambda: Regression(optimizer), tmp_path / "straight.safetensors", settings)
    for step in (0, 3, 7):
        with pytest.raises(Cancelled):
            train(lambda: Regression(optimizer), output, settings, cancel_at(step))
        assert not output.exists()
    steps = []
    resumed = train(lambda: Regression(optimizer), output, settings, lambda stage, done, total: steps.append(done))
    assert steps[0] == 7
    assert resumed.history == straight.history
    assert output.read_bytes() == straight.weights.read_bytes()


def test_a_failed_write_keeps_the_last_checkpoint(tmp_path, output, monkeypatch):
    with pytest.raises(Cancelled):
        train(Regression, output, SETTINGS, cancel_at(3))
    (saved,) = tmp_path.iterdir()
    before = saved.read_bytes()

    def fill_the_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(safetensors.torch, "save_file", fill_the_disk)
    with pytest.raises(UserError, match="No space left"):
        train(Regression, output, SETTINGS)
    assert list(tmp_path.iterdir()) == [saved]
    assert saved.read_bytes() == before


def test_another_runs_checkpoint_needs_restart(output):
    first = train(Regression, output, SETTINGS)
    changed = replace(SETTINGS, learning_rate=0.01)
    with pytest.raises(UserError, match=r"different learning_rate \(0.03\)"):
        train(Regression, output, changed)
    assert train(Regression, output, replace(changed, restart=True)).history != first.history


def test_runs_in_inference_mode_with_changing_precision(output):
    tasks = []

    def build():
        tasks.append(Regression())
        return tasks[-1]

    with torch.inference_mode():
        for precision in ("no", "bf16", "no"):
            train(build, output, replace(SETTINGS, precision=precision, restart=True))
    assert [task.dtypes for task in tasks] == [{torch.float32}, {torch.bfloat16}, {torch.float32}]


def test_leaves_the_hosts_state_alone(output):
    theirs, generator = Accelerator(cpu=True, mixed_precision="bf16"), torch.get_rng_state()
    try:
        train(Regression, output, SETTINGS)
        assert theirs.mixed_precision == "bf16"
        assert torch.equal(torch.get_rng_state(), generator)
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


def test_divergence_stops_the_run(output):
    with pytest.raises(UserError, match="lower learning rate"):
        train(Regression, output, replace(SETTINGS, learning_rate=1e30))
    assert not output.exists()


@pytest.mark.parametrize(
    "change", [{"steps": 0}, {"learning_rate": float("nan")}, {"validation": 1}, {"precision": "fp8"}, {"seed": -1}]
)
def test_bad_settings_are_named(change):
    with pytest.raises(UserError, match=next(iter(change))):
        replace(SETTINGS, **change)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        (None, "another program's"),
        ({"vmg": json.dumps({"format": 1, "kind": "toy training state"})}, "holds toy training state"),
        ({"vmg": json.dumps({"format": 99, "kind": "toy weights"})}, "format 99"),
    ],
)
def test_other_files_are_refused(output, metadata, message):
    safetensors.torch.save_file({"a": torch.zeros(1)}, output, metadata)
    with pytest.raises(UserError, match=message):
        weights(output)


def test_a_pickle_is_refused(output):
    torch.save({"a": torch.zeros(1)}, output)
    with pytest.raises(UserError, match="Cannot read"):
        weights(output)


def test_picture_has_a_panel_for_each_loss_and_follows_the_curve():
    history = [Report(step, {"falls": 1 / step, "flat": 1.0}, {}) for step in (1, 2, 3, 4)]
    picture = loss_picture(history)
    assert picture.shape == (480, 640, 3)
    rows, columns = np.nonzero(picture[32:240, :, 2] == 255)
    assert np.corrcoef(rows, columns)[0, 1] > 0.8
    assert loss_picture([Report(1, {"a": 0.0}, {"a": 0.0})]).shape == (240, 640, 3)


def without_batch_statistics():
    return Regression(norm=nn.LayerNorm)


def test_two_processes_match_one_that_accumulates(tmp_path, output):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # --multi_gpu is accelerate's name for starting the processes itself; its --cpu leaves that to MPI.
    launch = f"--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1 --main_process_port {port}"
    subprocess.run(
        [sys.executable, "-m", "accelerate.commands.launch", *launch.split(), __file__, output],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), "OMP_NUM_THREADS": "1", "USE_LIBUV": "0"},
        check=True,
        timeout=600,
    )
    alone = train(without_batch_statistics, tmp_path / "alone.safetensors", replace(SETTINGS, accumulation=4))
    torch.testing.assert_close(weights(output), weights(alone.weights))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_fp16_resumes_on_a_gpu(tmp_path, output):
    settings = replace(SETTINGS, cpu=False, precision="fp16")
    straight = train(Regression, tmp_path / "straight.safetensors", settings)
    with pytest.raises(Cancelled):
        train(Regression, output, settings, cancel_at(7))
    train(Regression, output, settings)
    torch.testing.assert_close(weights(output), weights(straight.weights))


if __name__ == "__main__":
    train(without_batch_statistics, Path(sys.argv[1]), replace(SETTINGS, accumulation=2))
