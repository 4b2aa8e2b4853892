"""A new head for a language model that is cut short."""

import torch
from torch import nn
from torch.nn.functional import glu, layer_norm

from .layers import Layers, sinusoids

_WIDTH, _HEADS = 64, 8
_RECENT = 7  # tokens that are read as one phrase; attention alone takes thousands of steps to learn that


class Head(nn.Module):
    """Narrow layers stand in for those that were cut off. It can say only the words that it was taught."""

    def __init__(self, width: int, words: int) -> None:
        super().__init__()
        self.entry = nn.Linear(2 * width, _WIDTH)
        self.phrase, self.exit = nn.Linear(_RECENT * _WIDTH, 4 * _WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)
        self.layers = Layers(2, _WIDTH, _HEADS)
        self.words = nn.Parameter(torch.zeros(words, _WIDTH))

    def forward(self, inputs: torch.Tensor, outputs: torch.Tensor, sees: torch.Tensor) -> torch.Tensor:
        """What `words` is multiplied with, from the language model's inputs and outputs, [batch, length, width]."""
        both = torch.cat(
            [0.7 * layer_norm(inputs, inputs.shape[-1:]), 0.3 * layer_norm(outputs, outputs.shape[-1:])], -1
        )
        recent, places = [self.entry(both)], sees.sum(-1)
        before = (sees & (places[:, None] == places[..., None] - 1)).to(recent[0])  # packed, it may be far away
        while len(recent) < _RECENT:
            recent.append(before @ recent[-1])
        tokens = recent[0] + self.exit(glu(self.phrase(torch.cat(recent, -1)))) + 0.3 * sinusoids(places, _WIDTH)
        hidden = ~sees.repeat_interleave(_HEADS, 0)
        for layer in self.layers:
            tokens = layer(tokens, hidden)
        return 2 * layer_norm(tokens, (_WIDTH,))
