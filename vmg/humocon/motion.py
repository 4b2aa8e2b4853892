"""The motion rows of Table 6."""

import torch
from torch import nn

from ..mocap.humanml import WIDTH as FEATURES
from .codebook import Codebook
from .defaults import Shape
from .layers import Layers, placed


class MotionEncoder(nn.Module):
    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("spread", torch.ones(FEATURES))
        self.entry = _two_layers(FEATURES, shape.motion_hidden, shape.motion_width)
        self.layers = Layers(shape.motion_layers, shape.motion_width, shape.motion_heads)
        self.exit = _two_layers(shape.motion_width, shape.motion_hidden, shape.motion_code)
        self.book = Codebook(shape.codes, shape.motion_code)

    def states(self, motion: torch.Tensor) -> torch.Tensor:
        """Standardised. The limit keeps a tracker's glitch from drowning the rest."""
        return ((motion - self.mean) / self.spread).clamp(-8, 8)

    def features(self, states: torch.Tensor) -> torch.Tensor:
        """What the codebook takes, for each of [batch, frames, 263]."""
        return self.exit(self.detail(states))

    def detail(self, states: torch.Tensor) -> torch.Tensor:
        """What the last transformer layer knows of each frame, before that is narrowed to a code."""
        return self.layers(placed(self.entry(states)))


class MotionDecoder(nn.Module):
    """From [batch, frames, inputs] to 263 numbers a frame: the motion, or its velocity."""

    def __init__(self, shape: Shape, inputs: int) -> None:
        super().__init__()
        hidden, width = shape.motion_hidden, shape.motion_width
        self.entry = _two_layers(inputs, hidden, width)
        self.layers = Layers(shape.motion_layers, width, shape.motion_heads)
        self.exit = nn.Sequential(*_two_layers(width, hidden, width), *_two_layers(width, hidden, FEATURES))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.exit(self.layers(placed(self.entry(inputs)), causal_over=inputs.shape[1]))


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
