"""What a training run is told, and what it reports. Importing this does not import torch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError

PRECISIONS = ("no", "fp16", "bf16")


@dataclass(frozen=True)
class Settings:
    """One step learns from `batch_size` x `accumulation` x the number of processes samples."""

    steps: int
    batch_size: int
    learning_rate: float  # the peak: it rises over the first 3% of the steps, then falls to zero along a cosine
    weight_decay: float = 0.01
    accumulation: int = 1
    precision: str = "no"
    validation: float = 0.1  # the share of the examples that is kept out of training
    validation_batches: int = 8
    report_every: int = 100  # steps from one validation and checkpoint to the next
    seed: int = 0
    cpu: bool = False  # train on the CPU even when there is a GPU
    restart: bool = False  # ignore the checkpoint of an earlier run

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "learning_rate", "accumulation", "validation_batches", "report_every"):
            if not 0 < getattr(self, name) < math.inf:
                raise UserError(f"The {name} setting must be above zero, not {getattr(self, name)}.")
        for name in ("weight_decay", "seed"):
            if not 0 <= getattr(self, name) < math.inf:
                raise UserError(f"The {name} setting must be zero or more, not {getattr(self, name)}.")
        if not 0 <= self.validation < 1:
            raise UserError(f"The validation share must be at least 0 and below 1, not {self.validation}.")
        if self.precision not in PRECISIONS:
            raise UserError(f"The precision must be one of {', '.join(PRECISIONS)}, not {self.precision}.")


@dataclass(frozen=True)
class Report:
    """Losses by name: the mean in training since the last report, and on the validation examples, if any."""

    step: int
    training: dict[str, float]
    validation: dict[str, float]

    def __str__(self) -> str:
        parts = [
            f"{name} {value:.4g}" + (f" (validation {self.validation[name]:.4g})" if self.validation else "")
            for name, value in self.training.items()
        ]
        return f"step {self.step}: {', '.join(parts)}"


OnReport = Callable[[Sequence[Report]], None]
"""Called with the whole history each time that it grows."""


@dataclass(frozen=True)
class Result:
    """A finished run."""

    weights: Path
    history: tuple[Report, ...]
