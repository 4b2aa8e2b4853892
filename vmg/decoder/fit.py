"""Training the decoder on a user's footage."""

from collections.abc import Callable, Iterable
from pathlib import Path

from accelerate import PartialState

from ..files import check_writable
from ..library.clip import Clip
from ..metrics.networks import Networks
from ..progress import Progress, silent
from ..training.settings import OnReport, Result, Settings
from ..training.trainer import train
from .clips import stretches
from .defaults import Recipe
from .task import WINDOW, DecoderTask
from .vae import Vae, load_vae


def train_decoder(
    output: Path,
    clips: Iterable[Clip],
    recipe: Recipe,
    settings: Settings,
    progress: Progress = silent,
    on_report: OnReport | None = None,
    vae: Callable[[Progress], Vae] = load_vae,
) -> Result:
    """Write the weights to `output`. The VAE stays frozen, and is not in the file."""
    check_writable(output)
    examples = stretches(clips, WINDOW)

    def build() -> DecoderTask:
        return DecoderTask(examples, recipe, vae(progress), Networks(PartialState().device), settings.seed, progress)

    return train(build, output, settings, progress, on_report)
