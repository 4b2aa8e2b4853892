"""The paper's sizes and settings, and a small preset for CPUs. Importing this does not import torch."""

from dataclasses import dataclass

from ..training.settings import Settings

NAME = "HuMoCon"
WINDOW = 64  # frames of motion that the encoder sees at once
MODALITIES = ("auto", "motion", "video", "both")
ABLATIONS = ("discriminative", "actionable", "alignment")


@dataclass(frozen=True)
class Shape:
    """The defaults are Table 6's."""

    motion_hidden: int = 256
    motion_width: int = 512
    motion_layers: int = 4
    motion_heads: int = 8
    motion_code: int = 128
    height: int = 256
    width: int = 320
    patch: int = 16
    video_width: int = 768  # also the length of a video code
    video_layers: int = 12
    video_heads: int = 12
    decoder_width: int = 384
    decoder_layers: int = 10
    decoder_heads: int = 16
    codes: int = 512
    projection: int = 256
    scorer: int = 32  # the width of the layers that a hyper-network generates
    scored: int = 1024  # states in a batch that are scored under every code
    change: float = 1.0  # the video encoder sees what changes between key frames so many times as strongly


@dataclass(frozen=True)
class Language:
    """The language model, and the way from concepts into it."""

    model: str = "SmolLM2-1.7B-Instruct"  # in the manifest, or a folder's name
    layers: int = 0  # how many of its first layers are kept; 0 for all
    rank: int = 8
    emphasis: float = 1.0  # the size of a clip's tokens, over that of words
    detail: bool = False  # whether a motion token has the encoder's unquantised features as well as its codes
    translation: int = 2048  # the width of the translation layers
    context: int = 0  # layers among them that let a token see its neighbours in time
    frames: int = 4  # of motion in one token
    patches: int = 2  # along each side of one video token


@dataclass(frozen=True)
class Objective:
    """The weights of the encoders' losses. A zero leaves a loss out, as Table 7 does."""

    discriminative: float = 0.3
    actionable: float = 0.1
    alignment: float = 0.1
    mask: float = 0.75  # the share of the codes that the decoders do not see


@dataclass(frozen=True)
class Preset:
    shape: Shape
    language: Language
    settings: dict[str, Settings]  # by stage


PRESETS = {
    "paper": Preset(
        Shape(),
        Language(),
        {
            "encoders": Settings(60_000, 16, 1e-4, accumulation=8, validation=0.02, report_every=500),
            "translation": Settings(2_200, 32, 1e-3, validation=0.02),
            "instruction": Settings(30_000, 16, 2e-4, validation=0.02, report_every=500),
            "format": Settings(250, 16, 1e-4, report_every=50),
        },
    ),
    "small": Preset(
        Shape(128, 64, 2, 4, 64, 64, 80, 16, 64, 2, 4, 48, 1, 4, 256, 64, 24, 96, 4.0),
        Language("SmolLM2-135M-Instruct", layers=1, emphasis=16, detail=True, translation=128, context=2, frames=16),
        {
            "encoders": Settings(600, 12, 3e-3),
            "translation": Settings(1500, 16, 1e-2, validation=0.03, validation_batches=4),
            "instruction": Settings(1000, 6, 5e-3, validation=0.03, validation_batches=4),
            "format": Settings(100, 6, 1e-3, report_every=50),
        },
    ),
}
