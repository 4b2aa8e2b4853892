"""Training an embedding on a user's own footage."""

from collections.abc import Sequence
from pathlib import Path

from ..progress import Progress, silent
from ..training.settings import OnReport, Result, Settings
from ..training.trainer import split, train
from .defaults import TRAINING, Partner
from .model import load_embedding
from .pairs import Pair
from .retrieval import Retrieval, retrieval
from .task import EmbeddingTask, usable


def train_embedding(
    output: Path,
    pairs: Sequence[Pair],
    partner: Partner,
    settings: Settings = TRAINING,
    progress: Progress = silent,
    on_report: OnReport | None = None,
) -> tuple[Result, Retrieval | None]:
    """Write the weights to `output`. There is no retrieval if nothing is held out, or on a machine that has no file."""
    pairs = usable(pairs)
    result = train(lambda: EmbeddingTask(pairs, partner), output, settings, progress, on_report)
    held_out = split(pairs, settings.validation, settings.seed)[1]
    return result, retrieval(load_embedding(output), held_out, pairs) if held_out and output.exists() else None
