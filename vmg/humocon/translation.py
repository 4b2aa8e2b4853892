"""From concepts to tokens that a language model can read."""

import math

import torch
from torch import nn
from torch.nn.functional import adaptive_avg_pool1d, adaptive_avg_pool2d, gelu, layer_norm, pad

from ..mocap.humanml import FPS
from .defaults import Language
from .layers import sinusoids

_MOST = 1024  # motion tokens: a longer clip has more frames in each
_REACH = 2  # neighbours on each side that the first context layer sees; each further one doubles the spacing


def token_count(concepts: torch.Tensor, language: Language) -> int:
    return math.prod(_grid(concepts, language))


class Translation(nn.Module):
    """Two linear layers. Between them, neighbouring concepts are averaged into a token, which is given its time."""

    def __init__(self, code: int, outputs: int, language: Language, detail: int = 0) -> None:
        super().__init__()
        self.language, width = language, language.translation
        self.entry, self.exit = nn.Linear(code, width), nn.Linear(width, outputs)
        self.detail = nn.Linear(detail, width, bias=False) if detail else None
        self.context = nn.ModuleList(nn.Linear((2 * _REACH + 1) * width, width) for _ in range(language.context))
        self.clock = nn.Linear(32, width, bias=False)

    def forward(
        self, book: torch.Tensor, concepts: torch.Tensor, seconds: float = 0.0, detail: torch.Tensor | None = None
    ) -> torch.Tensor:
        """[times, tokens, outputs] for motion's [frames] of concepts, or video's [frames, rows, columns]."""
        found, grid = self.entry(book[concepts.to(book.device).long()]), _grid(concepts, self.language)
        found = gelu(found + self.detail(detail.to(book)) if self.detail and detail is not None else found)
        if concepts.ndim == 1:
            tokens = adaptive_avg_pool1d(found.T, grid[0]).T[:, None]
        else:
            tokens = adaptive_avg_pool2d(found.movedim(-1, 1), (grid[1], grid[2])).flatten(2).mT
        times = (torch.arange(len(tokens), device=book.device) + 0.5) * (seconds or len(concepts) / FPS) / len(tokens)
        tokens = layer_norm(tokens, tokens.shape[-1:]) + self.clock(sinusoids(times, 32))[:, None]
        for index, layer in enumerate(self.context):
            reach = _REACH << index
            around = pad(tokens, (0, 0, 0, 0, reach, reach)).unfold(0, 2 * reach + 1, 1)[..., :: 1 << index]
            tokens = tokens + gelu(layer(around.flatten(2)))
        return self.exit(tokens)


def _grid(concepts: torch.Tensor, language: Language) -> tuple[int, ...]:
    if concepts.ndim == 1:
        return (min(math.ceil(len(concepts) / language.frames), _MOST),)
    return len(concepts), *(math.ceil(side / language.patches) for side in concepts.shape[1:])
