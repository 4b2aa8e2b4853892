"""HMInterp's stages on real footage, with a stand-in for the VAE; and its workflows on the real host, with the VAE."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from footage import cut, lumas
from host import PACK, workflow
from test_hminterp import Pooling, small

from vmg.cli import main
from vmg.decoder.clips import stretches
from vmg.errors import UserError
from vmg.hminterp import fit, weights
from vmg.hminterp.defaults import SMALL, SMALL_TRAINING, TRAINING, WINDOW, Stage
from vmg.hminterp.task import HMInterpTask
from vmg.hminterp.windows import Windows
from vmg.training.settings import Settings

QUICK = Settings(4, 1, 2e-3, validation=0.5, validation_batches=1, report_every=4, cpu=True)


@pytest.fixture
def train(library, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "load_vae", lambda progress: Pooling())
    monkeypatch.setenv("VMG_CACHE", str(tmp_path / "cache"))  # where the stand-in's latents can do no harm
    clips = [replace(library.clips[0], shots=(range(300, 330), range(700, 730)))]

    def run(name, stage, start, settings=QUICK, **more):
        return fit.train_hminterp(tmp_path / f"{name}.safetensors", lambda: clips, stage, start, settings, 32, **more)

    return run


def changed(before, after):
    one, other = (weights.load(result.weights).state_dict() for result in (before, after))
    return {name for name in one if not torch.equal(one[name], other[name])}


def test_each_stage_changes_only_its_own_weights(train):
    first = train("first", Stage.FIRST, SMALL, replace(QUICK, steps=12, report_every=2))
    assert first.history[-1].validation["velocity"] < 0.8 * first.history[0].validation["velocity"]
    model = weights.load(first.weights)
    assert not model.config.pose and not model.pose_guider.conv_out.weight.any()
    second = train("second", Stage.SECOND, first.weights)
    parts = {name.split(".")[0] for name in changed(first, second)}
    assert parts == {"reference_unet", "denoising_unet", "pose_guider", "image_encoder"}
    assert weights.load(second.weights).config == replace(SMALL, size=32)
    tuned = changed(second, train("person", Stage.PERSON, second.weights))
    assert tuned and all(name.startswith("denoising_unet.") and ".attn" in name for name in tuned)
    with pytest.raises(UserError, match="would be lost"):
        train("second", Stage.PERSON, second.weights)


def test_a_cancelled_run_resumes_exactly(train):
    def cancel(stage, done, total):
        if (stage, done) == ("Training", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("resumed", Stage.FIRST, SMALL, progress=cancel)
    steps = []
    resumed = train("resumed", Stage.FIRST, SMALL, progress=lambda stage, done, total: steps.append((stage, done)))
    whole = train("whole", Stage.FIRST, SMALL)
    assert ("Training", 1) not in steps and resumed.history == whole.history and not changed(resumed, whole)


@pytest.mark.parametrize("dropped", [False, True])
def test_the_papers_path_gives_every_trained_weight_a_gradient(library, dropped):
    """Fresh crops, a frozen CLIP, recomputed activations and bf16; several GPUs fail on a weight that has none."""
    config, examples = replace(SMALL, pretrained=True, size=32), stretches(library.clips, WINDOW)
    task = HMInterpTask(small(config).train(), Stage.SECOND, examples, Windows(config), Pooling())
    batch = task.batch(examples, 1, np.random.default_rng(0)) | {"dropped": torch.tensor(dropped)}
    with torch.autocast("cpu", torch.bfloat16):
        loss = task.losses(batch)["velocity"]
    loss.backward()
    assert all((p.grad is not None) == p.requires_grad for p in task.model.parameters())
    assert not any(p.requires_grad for p in task.model.image_encoder.parameters())
    assert bool(task.model.pose_guider.conv_in.weight.grad.any()) != dropped


def test_the_command_checks_its_start_before_it_reads_footage(tmp_path, capsys):
    arguments = ["train", "hminterp-2-small", "--footage=nowhere", "-o", str(tmp_path / "out.safetensors"), "--start"]
    assert main([*arguments, str(tmp_path / "first.safetensors")]) == 1
    assert "There is no file" in capsys.readouterr().err
    (tmp_path / "first.safetensors").write_text("not tensors")
    assert main([*arguments, str(tmp_path / "first.safetensors")]) == 1
    assert "Cannot read" in capsys.readouterr().err


@pytest.mark.parametrize(("suffix", "defaults"), [("", TRAINING), ("-small", SMALL_TRAINING)])
def test_the_workflows_have_the_commands_settings(suffix, defaults):
    for name, stage in zip(("stage-1", "stage-2", "person"), Stage, strict=True):
        *_, node = json.loads((PACK / f"workflows/train/hminterp-{name}{suffix}.json").read_text("utf-8")).values()
        for field in ("steps", "batch_size", "learning_rate", "precision"):
            assert node["inputs"][field] == getattr(defaults[stage], field)


def test_the_small_model_trains_through_the_workflows_and_runs_in_the_template(host, dancer):
    (host.input / "lessons").mkdir()
    cut(dancer, host.input / "lessons" / "one.mkv", range(300, 340))
    for name, node, source in [("stage-1", 1, "1"), ("stage-2", 1, "1"), ("person", 2, "LoadVideoLibrary")]:
        changes = [f"{source}.footage=lessons/", *(f"{node}.{each}" for each in ("steps=2", "resolution=32"))]
        outputs = host.run(workflow(f"train/hminterp-{name}-small", *changes))
        assert outputs[str(node)]["text"][0].startswith("step 2: velocity")

    changes = [
        "RenderVideo.draft=true",
        "HMInterpVFI.steps=2",
        "LoadHMInterp.weights=hminterp-person-small.safetensors",
    ]

    changes += ["Sample.seconds=6", "RuleSearch.loop=true"]  # a loop must jump

    def result(threshold):
        outputs = host.run(workflow("api/diffusion-transitions", *changes, f"HMInterpVFI.threshold={threshold}"))
        (table,) = (output["vmg_table"][0] for output in outputs.values() if "HMInterp drew" in str(output))
        return lumas(host.saved(outputs)).astype(int), table["rows"]

    morph, rows = result(10)
    assert rows and {row[2] for row in rows} == {"no"}
    hardest = max(rows, key=lambda row: float(row[1]))
    frames, rows = result(float(hardest[1]) - 0.005)
    assert [*hardest[:2], "yes"] in rows
    worst = np.abs(frames - morph).mean((1, 2)).argmax() / 25
    assert any(0 <= worst - float(row[0].split()[0]) < 0.7 for row in rows if row[2] == "yes")
