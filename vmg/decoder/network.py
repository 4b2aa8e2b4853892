"""The trained decoder: a narrow temporal decoder that runs beside the frozen VAE's, and corrects the untrained result.

At each of the VAE's scales it takes the decoder's features of a frame and of its two neighbours in time, and the
encoder's features of a reference, which are repeated across the gap and bent to each frame. Its last layer starts at
zero, so training starts from exactly the untrained result.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..flow import grid
from ..training import checkpoint
from .detail import Aligned, trust
from .vae import Features

NAME = "reference decoder"
SIDES = 2  # a frame is seen beside the reference before it and the one after it; a lone reference is both

View = dict[str, torch.Tensor]
"""Frames, each beside one reference, as [N, channels, height, width]."""

_OFFERS = 4  # differences from the untrained result that the network may add a share of
_CUES = 3 * _OFFERS + 6
_USUAL, _LARGEST = 0.02, 0.1  # differences; larger ones are movement that the flow missed, and would be ghosts


def views(plain: np.ndarray, features: Features, references: Sequence[Aligned], untrained: np.ndarray) -> list[View]:
    """One for each side. They share the features' memory."""
    return [_view(plain, features, each, untrained) for each in (references[0], references[-1])]


def _view(plain: np.ndarray, features: Features, side: Aligned, untrained: np.ndarray) -> View:
    (height, width), lost = plain.shape[:2], side.image - side.rebuilt
    still = side.reference
    trusts = [trust(each.image - each.rebuilt, each.rebuilt - plain) for each in (side, still)]
    maps = {
        "untrained": untrained,
        "offers": np.dstack([side.image - untrained, still.image - untrained, plain - untrained, lost]),
        "trust": np.dstack([*(each / (1 + each) for each in trusts), np.full((height, width), side.nearness - 1)]),
        "source": (grid(width, height) + side.flow + 0.5) * (2 / width, 2 / height) - 1,
    }
    view = {name: torch.from_numpy(each).float().permute(2, 0, 1)[None] for name, each in maps.items()}
    for scale, (own, theirs) in enumerate(zip(features, still.features, strict=True)):
        view |= {f"decoder {scale}": own, f"encoder {scale}": theirs}
    return view


def joined(parts: Sequence[View], device: torch.device) -> View:
    return {name: torch.cat([part[name].to(device) for part in parts]) for name in parts[0]}


class Injector(nn.Module):
    def __init__(self, width: int, channels: Sequence[int]) -> None:
        """`channels` are those of the VAE's features."""
        super().__init__()
        self.own = nn.ModuleList(nn.Conv2d(count, width, 1) for count in channels)
        self.injected = nn.ModuleList(nn.Conv2d(count, width, 1) for count in channels)
        self.temporal = nn.ModuleList(nn.Conv2d(3 * width, width, 1) for _ in channels)
        self.blocks = nn.ModuleList(_block(width) for _ in channels)
        self.cues = nn.Conv2d(_CUES, width, 3, padding=1, padding_mode="replicate")
        self.last = _block(width)
        self.head = nn.Conv2d(width, _OFFERS + 3, 3, padding=1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def observe(self, view: View) -> Features:
        """What can be known of each frame by itself."""
        seen = []
        for scale, (own, injected) in enumerate(zip(self.own, self.injected, strict=True)):
            theirs = injected(_quiet(view[f"encoder {scale}"]))
            source = functional.avg_pool2d(view["source"], view["source"].shape[-1] // theirs.shape[-1])
            theirs = functional.grid_sample(theirs.float(), source.movedim(1, -1), "bilinear", "border", False)
            seen.append(own(_quiet(view[f"decoder {scale}"])) + theirs)
        return seen

    def forward(self, view: View, before: Features, now: Features, after: Features) -> torch.Tensor:
        """[N / SIDES, 3, H, W], not clipped. A frame's sides follow each other."""
        offers = _LARGEST * torch.tanh(view["offers"] / _LARGEST)
        hidden = None
        for temporal, block, *moments in zip(self.temporal, self.blocks, before, now, after, strict=True):
            here = temporal(torch.cat(moments, 1))
            if hidden is not None:
                here = here + functional.interpolate(hidden, scale_factor=2, mode="bilinear")
            hidden = here + block(here)
        hidden = hidden + self.cues(torch.cat([offers / _USUAL, view["trust"], view["untrained"] - 0.5], 1))
        shares, new = self.head(functional.silu(hidden + self.last(hidden))).float().split([_OFFERS, 3], 1)
        change = (shares[:, :, None] * offers.unflatten(1, (_OFFERS, 3))).sum(1) + _USUAL * new
        return view["untrained"][::SIDES] + change.unflatten(0, (-1, SIDES)).mean(1)


def _quiet(features: torch.Tensor) -> torch.Tensor:
    """Scaled so that hundreds of channels do not drown the few cues in the first steps."""
    return features.float() * (4 / features.shape[1] ** 0.5)


def _block(width: int) -> nn.Module:
    """Without normalisation over the picture, so that what is learned on small crops holds at any size."""
    return nn.Sequential(
        nn.SiLU(), nn.Conv2d(width, width, 3, padding=1), nn.SiLU(), nn.Conv2d(width, width, 3, padding=1)
    )


def load_injector(path: Path) -> Injector:
    tensors, description = checkpoint.read(path, f"{NAME} weights")
    with torch.device("meta"):
        network = Injector(description["width"], description["channels"])
    network.load_state_dict(tensors, assign=True)
    return network.eval().requires_grad_(False)
