"""The hyper-network, which turns a code into a network that scores how well a state fits that concept."""

import torch
from torch import nn
from torch.nn.functional import cosine_similarity, cross_entropy, normalize, silu

_PARTS = 4  # three generate a layer each; the last is what their output is compared with
_TEMPERATURE = 0.1


class HyperNetwork(nn.Module):
    def __init__(self, state: int, code: int, width: int) -> None:
        super().__init__()
        part = code // _PARTS
        self.entry = nn.Linear(state, width)
        self.generators = nn.ModuleList(nn.Linear(part, width * out) for out in (width, width, part))

    def forward(self, states: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        """[N, M] cosines, for [N, M, state] or [1, M, state] under [N, code]."""
        *parts, key = codes.chunk(_PARTS, -1)
        hidden = self.entry(states)
        width = hidden.shape[-1]
        for index, (generator, part) in enumerate(zip(self.generators, parts, strict=True)):
            weights = generator(part).unflatten(-1, (width, -1)) * (2 / width**0.5)
            hidden = (silu(hidden) if index else hidden) @ weights
        return cosine_similarity(hidden, key[:, None], -1, eps=1e-4)

    def discriminative(
        self, states: torch.Tensor, codes: torch.Tensor, numbers: torch.Tensor, book: torch.Tensor, most: int
    ) -> torch.Tensor:
        """The cross-entropy of each state's own code among the whole book, on a sample of the states."""
        chosen = torch.randperm(numbers.numel(), device=numbers.device)[:most]
        states, codes, numbers = states.flatten(0, -2)[chosen], codes.flatten(0, -2)[chosen], numbers.flatten()[chosen]
        own = self(states[:, None], codes)  # apart, because only these codes lead back to the encoder
        return cross_entropy(self(states[None], book).T.scatter(1, numbers[:, None], own) / _TEMPERATURE, numbers)

    def gradient(self, states: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        """The direction in which each state would fit its own code better, with a mean square of 1."""
        with torch.enable_grad():
            moved = states.detach().flatten(0, -2)[:, None].requires_grad_()
            (slope,) = torch.autograd.grad(self(moved, codes.flatten(0, -2)).sum(), moved, create_graph=self.training)
        return normalize(slope.reshape(states.shape), dim=-1, eps=1e-6) * states.shape[-1] ** 0.5
