"""The denoiser: a transformer over the joints, with skips from its first half to its second as in a UNet."""

from pathlib import Path

import torch
from torch import nn

from ..training import checkpoint
from .features import FEATURES, MODES, VECTORS, Context
from .window import JOINTS, LEADERS


class Denoiser(nn.Module):
    """Predicts the clean amplitudes (x0) of all 33 landmarks from the noisy ones of the 13 joints."""

    def __init__(self, width: int = 96, layers: int = 8, heads: int = 4) -> None:
        super().__init__()
        self.shape = {"width": width, "layers": layers, "heads": heads}

        def blocks() -> nn.ModuleList:
            return nn.ModuleList(
                nn.TransformerEncoderLayer(width, heads, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True)
                for _ in range(layers // 2)
            )

        self.embed = nn.Linear(FEATURES + 2 * MODES, width)
        self.joints = nn.Parameter(0.3 * torch.randn(len(JOINTS), width))
        self.condition = nn.Sequential(nn.Linear(4, width), nn.SiLU(), nn.Linear(width, 3 * width))
        self.down, self.up = blocks(), blocks()
        self.skips = nn.ModuleList(nn.Linear(width, width) for _ in self.up)
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, MODES * (VECTORS + 3))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, context: Context, noisy: torch.Tensor, level: torch.Tensor) -> torch.Tensor:
        """`noisy` is [B, 13, MODES, 2] at a `level` [B] from 0 (clean) to 1 (only noise). Gives [B, 33, MODES, 2]."""
        # Weighted by the share of signal in it, so that pure noise cannot disturb the first estimate.
        hint = noisy * context.modes * mixture(level)[0]
        shift, entry, leaving = self.condition(torch.cat([context.timing, level[:, None]], 1))[:, None].chunk(3, 2)
        tokens = self.embed(torch.cat([context.features, hint.asinh().flatten(2)], 2))
        tokens = tokens * (1 + entry) + shift + self.joints
        skipped = []
        for block in self.down:
            skipped.append(tokens)
            tokens = block(tokens)
        for block, skip in zip(self.up, self.skips, strict=True):
            tokens = block(tokens + skip(skipped.pop()))
        # A joint gives a filter, which each landmark that it leads applies to its own motion, and a shared part.
        outputs = self.head(self.norm(tokens) * (1 + leaving))
        filters, shared, trust = outputs.unflatten(2, (MODES, -1)).split([VECTORS, 2, 1], 3)
        return (filters[:, LEADERS] @ context.vectors + (shared + trust * hint)[:, LEADERS]) * context.modes


def mixture(level: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The factors [B, 1, 1, 1] of signal and of noise: a cosine schedule that ends with no signal."""
    angle = level[:, None, None, None] * torch.pi / 2
    return angle.cos(), angle.sin()


def load_denoiser(path: Path) -> Denoiser:
    """Read weights that training wrote."""
    tensors, description = checkpoint.read(path, "mdm weights")
    with torch.device("meta"):
        network = Denoiser(**description["network"])
    network.load_state_dict(tensors, assign=True)
    return network
