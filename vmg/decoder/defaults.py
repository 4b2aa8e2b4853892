"""What can be chosen before anything heavy is imported."""

from dataclasses import dataclass

from ..errors import UserError
from ..training.settings import Settings

HELP = {
    "size": "pixels along a training crop",
    "width": "channels of the network",
    "samples": "how many samples go through the VAE once and stay in memory; 0 draws new ones at every step",
}


@dataclass(frozen=True)
class Recipe:
    size: int
    width: int
    samples: int

    def __post_init__(self) -> None:
        if self.size < 32 or self.size % 8:
            raise UserError(f"The size must be a multiple of 8 from 32 up, not {self.size}.")
        if self.width < 1 or self.samples < 0:
            raise UserError("The width must be above zero, and the number of samples zero or more.")


PAPER = Recipe(size=256, width=64, samples=0)
PAPER_TRAINING = Settings(steps=100_000, batch_size=2, learning_rate=1e-5, report_every=500)
SMALL = Recipe(size=128, width=24, samples=25)
SMALL_TRAINING = Settings(steps=200, batch_size=1, learning_rate=1e-3, report_every=100)
