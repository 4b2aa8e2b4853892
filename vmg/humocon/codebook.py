"""The concepts: codes that follow a moving average of what they stand for."""

import torch
from torch import distributed, nn
from torch.nn.functional import normalize

_DECAY = 0.97
_DEAD = 0.1  # of an even share: a code that is used less than this is put somewhere else


class Codebook(nn.Module):
    """Codes are matched by direction, and their entries have a mean square of 1."""

    codes: torch.Tensor
    share: torch.Tensor

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.register_buffer("codes", torch.randn(count, width))
        self.register_buffer("share", torch.zeros(count))  # of the recent features, times the number of codes

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each feature's code, through which gradients pass straight, and its number. Training moves the codes."""
        with torch.autocast("cuda" if features.is_cuda else "cpu", enabled=False):
            features = _scaled(features.float())
            numbers = (features.detach() @ self.codes.T).argmax(-1)
            codes = self.codes[numbers] + (features - features.detach())
            if self.training:
                self._follow(features.detach().flatten(0, -2), numbers.flatten())
        return codes, numbers

    def _follow(self, features: torch.Tensor, numbers: torch.Tensor) -> None:
        count = len(self.codes)
        totals = features.new_zeros(count, features.shape[1] + 1)
        totals.index_add_(0, numbers, nn.functional.pad(features, (0, 1), value=1))
        if distributed.is_available() and distributed.is_initialized():
            distributed.all_reduce(totals)
        totals *= count / totals[:, -1].sum()
        means = (self.share[:, None] * self.codes).lerp(totals[:, :-1], 1 - _DECAY)
        share = self.share.lerp(totals[:, -1], 1 - _DECAY)
        dead = share < _DEAD
        revived = features[torch.randint(len(features), (count,), device=features.device)]
        self.codes = torch.where(dead[:, None], revived, _scaled(means))
        self.share = share.masked_fill(dead, 2 * _DEAD)


def _scaled(vectors: torch.Tensor) -> torch.Tensor:
    return normalize(vectors, dim=-1) * vectors.shape[-1] ** 0.5
