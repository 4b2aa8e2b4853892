"""The model's sizes, and the settings for running and training it. Importing this does not import torch."""

from dataclasses import dataclass, replace
from enum import Enum

from ..errors import UserError
from ..training.settings import Settings

CONTEXT, GAP = 3, 8  # a window is this many real frames, this many generated ones, and as many real ones again
WINDOW = 2 * CONTEXT + GAP
GENERATED = slice(CONTEXT, CONTEXT + GAP)
REAL = [*range(CONTEXT), *range(CONTEXT + GAP, WINDOW)]
MAX_SIZE = 1536


@dataclass(frozen=True)
class Config:
    """What a weights file says about its network. The defaults are the paper's: SD 1.5 and CLIP ViT-L/14."""

    channels: tuple[int, ...] = (320, 640, 1280, 1280)
    layers: int = 2
    heads: int = 8
    groups: int = 32
    pose_channels: tuple[int, ...] = (16, 32, 96, 256)
    token: int = 768  # the width of the image embedding
    clip_width: int = 1024
    clip_layers: int = 24
    clip_size: int = 224
    clip_patch: int = 14
    pretrained: bool = True  # begun from SD 1.5, AnimateDiff and CLIP, rather than from nothing
    size: int = 512  # it draws crops with as many pixels as a square of this side
    betas: str = "scaled_linear"  # the schedule to sample on
    reference: bool = True  # whether ReferenceNet, CLIP and the pose guider take part
    clip: bool = True
    pose: bool = True


PAPER = Config()
RELEASE = replace(PAPER, size=768, betas="linear")  # as its authors run it, though they trained it on scaled_linear
SMALL = Config((32, 64), 1, 2, 8, (8, 16, 32, 32), 32, 64, 1, 32, 8, pretrained=False, size=64)


@dataclass(frozen=True)
class Sampling:
    """Which transitions the model draws, and how."""

    threshold: float = 0.8  # the least cost of a jump that is redrawn; at about 1 the morph begins to show
    denoise: float = 0.4  # the share of the steps that are run, starting from the morph; 1 starts from noise
    steps: int = 20
    guidance: float = 3.5
    resolution: int = 0  # in place of the model's own size
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.denoise <= 1 or not 1 <= self.steps <= 1000:
            raise UserError("Denoise must be above 0 and at most 1, and the steps between 1 and 1000.")
        check_resolution(self.resolution)


def check_resolution(resolution: int) -> None:
    if resolution and not (32 <= resolution <= MAX_SIZE and resolution % 8 == 0):
        raise UserError(f"The resolution must be a multiple of 8 from 32 to {MAX_SIZE}, or 0 for the usual one.")


class Stage(str, Enum):
    FIRST = "1"
    SECOND = "2"
    PERSON = "person"


SIZES = {Stage.FIRST: 256, Stage.SECOND: 512, Stage.PERSON: 512}
TRAINING = {
    Stage.FIRST: Settings(100_000, 4, 1e-5, precision="bf16", report_every=2000),
    Stage.SECOND: Settings(8_000, 1, 1e-5, precision="bf16", report_every=1000),
    Stage.PERSON: Settings(500, 1, 1e-5, precision="bf16"),
}
SMALL_TRAINING = {
    Stage.FIRST: Settings(200, 2, 2e-3),
    Stage.SECOND: Settings(600, 2, 2e-3),
    Stage.PERSON: Settings(100, 2, 5e-4, report_every=50),
}
