"""What the encoders and decoders are made of."""

import torch
from torch import nn


class Layers(nn.ModuleList):
    """Transformer layers as ViT has them, over [batch, tokens, width]."""

    def __init__(self, count: int, width: int, heads: int) -> None:
        super().__init__(
            nn.TransformerEncoderLayer(width, heads, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(count)
        )

    def forward(self, tokens: torch.Tensor, causal_over: int = 0) -> torch.Tensor:
        """With `causal_over`, the tokens are that many moments, none of which sees a later one."""
        later = None
        if causal_over:
            moment = torch.arange(tokens.shape[1], device=tokens.device) // (tokens.shape[1] // causal_over)
            later = moment > moment[:, None]
        for layer in self:
            tokens = layer(tokens, later)
        return tokens


def sinusoids(places: torch.Tensor, width: int) -> torch.Tensor:
    """[..., width], which tells the places apart."""
    angles = places[..., None] * 1000 ** -torch.linspace(0, 1, width // 2, device=places.device)
    return torch.cat([angles.sin(), angles.cos()], -1)


def placed(tokens: torch.Tensor) -> torch.Tensor:
    """[..., count, width] with each token's place in the row added."""
    return tokens + 0.3 * sinusoids(torch.arange(tokens.shape[-2], device=tokens.device), tokens.shape[-1])


def stressed(values: torch.Tensor, gain: float) -> torch.Tensor:
    """[batch, times, ...] with its changes over time so many times as large."""
    return values + (gain - 1) * (values - values.mean(1, keepdim=True))
