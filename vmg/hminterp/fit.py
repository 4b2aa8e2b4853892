"""Training HMInterp on footage."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from ..decoder.clips import stretches
from ..decoder.vae import load_vae
from ..errors import UserError
from ..files import check_writable
from ..library.clip import Clip
from ..library.digests import remembered_digest
from ..progress import Progress, silent
from ..training.settings import OnReport, Result, Settings
from ..training.trainer import train
from . import weights
from .defaults import SIZES, WINDOW, Config, Stage, check_resolution
from .task import HMInterpTask
from .windows import EncodedWindows, Windows


def train_hminterp(
    output: Path,
    clips: Callable[[], Sequence[Clip]],
    stage: Stage,
    start: Config | Path | None,
    settings: Settings,
    resolution: int = 0,
    progress: Progress = silent,
    on_report: OnReport | None = None,
) -> Result:
    """The first stage starts from a `Config`; the others from a file, or from the authors' release.

    The output is a whole model. `clips` is called once the rest is known to be in order, since analysis takes long.
    """
    check_resolution(resolution)
    check_writable(output, [start] if isinstance(start, Path) else [])
    if isinstance(start, Path) and not start.is_file():
        raise UserError(f"There is no file {start}. Name the weights that an earlier stage wrote.")

    def build() -> HMInterpTask:
        model = (
            weights.initial(start, progress) if isinstance(start, Config) else weights.load(start, progress=progress)
        )
        config = model.config
        size = resolution or (SIZES[stage] if config.pretrained else config.size)
        pose = {Stage.FIRST: False, Stage.SECOND: True, Stage.PERSON: config.pose}[stage]
        model.config = config = replace(config, size=size, pose=pose)
        examples, vae = stretches(clips(), WINDOW), load_vae(progress)
        if config.pretrained:
            windows = Windows(config, progress)
        else:
            device = "cuda" if torch.cuda.is_available() and not settings.cpu else "cpu"
            windows = EncodedWindows(config, examples, vae.to(device), progress)
        began = remembered_digest(start, progress) if isinstance(start, Path) else ""
        return HMInterpTask(model, stage, examples, windows, vae, began)

    return train(build, output, settings, progress, on_report, whole=True)
