"""The small HMInterp, trained on 32 s of the sample dancer through both stages' workflows on a real host.

It then runs in the diffusion template, whose graph is compared with the usual one.
"""

import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from vmg.decoder.clips import Stretch, clips_in, stretches
from vmg.decoder.vae import load_vae
from vmg.defaults import STRICTNESS
from vmg.graph.graph import build_graph
from vmg.hminterp import weights
from vmg.hminterp.defaults import SMALL, SMALL_TRAINING, WINDOW, Stage
from vmg.hminterp.network import HMInterp
from vmg.hminterp.task import HMInterpTask
from vmg.hminterp.windows import EncodedWindows
from vmg.library.load import load_library
from vmg.training import checkpoint
from vmg.training.trainer import split

from .shared import data, sample

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from footage import cut, streams
from host import Host, running, workflow

_BATCHES = 24


def main() -> None:
    with tempfile.TemporaryDirectory() as base, running(Path(base)) as host:
        (host.input / "my-clips").mkdir()
        footage = cut(sample("dancer"), host.input / "my-clips" / "dancer.mkv", range(800))
        folder = host.base / "models" / "vmg_hminterp"
        for stage in "12":
            host.run(workflow(f"train/hminterp-stage-{stage}-small"))
        report(footage, *(folder / f"hminterp-stage-{stage}-small.safetensors" for stage in "12"))
        print("Cancelled and resumed, against never stopped:", _resumed(host, folder))
        template = workflow("api/diffusion-transitions", "LoadHMInterp.weights=hminterp-stage-2-small.safetensors")
        outputs = host.run(template)
        print("The template:", *(text for output in outputs.values() for text in output.get("text", ())), sep="\n")
        print(streams(host.saved(outputs)))
    (loose,) = (node["inputs"]["strictness"] for node in template.values() if "strictness" in node["inputs"])
    for video in (sample("dancer"), data("footage/sit-stand-tpose.mp4"), data("footage/barbell-squats.mp4")):
        for strictness in (STRICTNESS, loose):
            print(video.stem, strictness, build_graph(load_library([video]), strictness).describe().splitlines()[0])


def report(footage: Path, first: Path, second: Path) -> None:
    settings, vae = SMALL_TRAINING[Stage.SECOND], load_vae()
    examples = stretches(clips_in([footage])[0], WINDOW)
    seen, held = split(examples, settings.validation, settings.seed)
    print(
        f"{len(seen)} stretches in training and {len(held)} held out; mean ± standard error of {_BATCHES} batches of 4"
    )
    torch.manual_seed(settings.seed)
    models = {"untrained": HMInterp(SMALL), "stage 1": weights.load(first), "stage 2": weights.load(second)}
    print(f"{sum(p.numel() for p in models['untrained'].parameters()) / 1e6:.1f} million weights")
    windows = EncodedWindows(SMALL, examples, vae)
    for name, model in models.items():
        task = HMInterpTask(model.eval(), Stage.SECOND, examples, windows, vae)
        right = _losses(task, held)
        print(f"Held-out loss, {name}: {right.mean():.4f}")
    for wrong in ("poses", "references", "ReferenceNet's and CLIP's picture alone"):
        worse = _losses(task, held, wrong) - right
        print(f"  with wrong {wrong}: {worse.mean():+.4f} ± {worse.std(ddof=1) / len(worse) ** 0.5:.4f}")
    before = dict(models["stage 1"].named_parameters())
    for trained in (False, True):
        kept = [torch.equal(p, before[name]) for name, p in model.named_parameters() if p.requires_grad == trained]
        print(f"{'Trained' if trained else 'Frozen'} tensors that stage 2 changed: {kept.count(False)} of {len(kept)}")


@torch.no_grad()
def _losses(task: HMInterpTask, held: Sequence[Stretch], wrong: str = "") -> np.ndarray:
    """The same windows and noise each time. What is wrong comes from another window of the video."""
    losses = []
    for seed in range(_BATCHES):
        random = np.random.default_rng(seed)
        batch, other = task.batch(held, 4, random), task.batch(task.examples, 4, random)
        given = batch | {"skeletons": other["skeletons"]} if wrong == "poses" else batch
        conditions = task.conditions(other | {"skeletons": batch["skeletons"]} if wrong == "references" else given)
        if wrong.endswith("alone"):
            conditions = replace(task.conditions(other), guidance=conditions.guidance)
        torch.manual_seed(seed)
        losses.append(task.error(batch, conditions).item())
    return np.array(losses)


def _resumed(host: Host, folder: Path) -> str:
    def run(name: str) -> dict:
        return workflow("train/hminterp-stage-2-small", f"1.name={name}", "1.steps=16")

    host.run(run("whole"))
    job, saved = host.queue(run("resumed")), folder / "resumed.checkpoint.safetensors"
    while not saved.exists():
        time.sleep(0.05)
    host.call("interrupt", {"prompt_id": job})
    while any(host.call("queue").values()):
        time.sleep(0.05)
    step = checkpoint.read(saved, "hminterp training state")[1]["step"]
    host.run(run("resumed"))
    same = (folder / "whole.safetensors").read_bytes() == (folder / "resumed.safetensors").read_bytes()
    return f"{'identical' if same else 'DIFFERENT'} files (stopped at step {step} of 16)"


if __name__ == "__main__":
    main()
