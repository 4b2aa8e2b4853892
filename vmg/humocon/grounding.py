"""The second stage for a language model that is cut short.

Such a model cannot speak until it is tuned, so it has nothing to teach the translation layers. They learn instead to
give each token the word embeddings of the caption at its time, and of the captions before and after that one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import mse_loss, normalize

from .network import Network, Seen
from .pretraining import OPTIMIZERS
from .tuning import TuningTask

_SLACK = 0.5  # seconds by which captions may overlap and still follow each other
_FLOOR = 0.05  # of the mean variance: weaker directions are magnified no further


@dataclass(frozen=True)
class Captioned:
    seen: Seen
    spans: np.ndarray  # [captions, 2] in seconds; from 0 to infinity for the whole clip
    captions: Sequence[Sequence[int]]


class GroundingTask:
    name = TuningTask.name

    def __init__(self, network: Network, clips: Sequence[Captioned], description: dict[str, Any]) -> None:
        self.model: Any = network
        self.examples, self.description = clips, description
        self.optimizer = OPTIMIZERS[description["preset"]]
        captions = dict.fromkeys(tuple(caption) for clip in clips for caption in clip.captions)
        self._rows = {caption: row for row, caption in enumerate(captions)}
        self._meanings = _spread_out(torch.stack([network.embedded(caption).float().mean(0) for caption in captions]))

    def batch(self, examples: Sequence[Captioned], size: int, random: np.random.Generator) -> dict[str, Any]:
        return {"clips": [examples[index] for index in random.integers(len(examples), size=size)]}

    def losses(self, batch: dict[str, Any]) -> dict[str, torch.Tensor]:
        network, tokens, targets = self.model, [], []
        for clip in batch["clips"]:
            meanings = self._meanings[[self._rows[tuple(caption)] for caption in clip.captions]]
            for found in network.translated(clip.seen):
                times = (np.arange(len(found)) + 0.5) * clip.seen.seconds / len(found)
                parts = torch.tensor(neighbours(clip.spans, times)).to(meanings) @ meanings
                # Rolling the numbers keeps the three apart in one vector.
                target = torch.stack([part.roll(i * part.shape[1] // 3, 1) for i, part in enumerate(parts)]).sum(0)
                tokens.append(found.flatten(0, 1))
                targets.append(target.repeat_interleave(found.shape[1], 0).to(found.device))
        return {"grounding": mse_loss(torch.cat(tokens).float(), torch.cat(targets)) + network.nothing()}


def _spread_out(meanings: torch.Tensor) -> torch.Tensor:
    """Whitened, with a mean square of 1. Otherwise "left hand" and "right hand" are nearly the same target."""
    strengths, axes = torch.linalg.eigh(meanings.T @ meanings)
    whitened = meanings @ (axes * (strengths.clamp(min=0) + _FLOOR * strengths.mean()).rsqrt()) @ axes.T
    return normalize(whitened, dim=1) * meanings.shape[1] ** 0.5


def neighbours(spans: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[3, times, captions]: each caption's share in what is said at each time, just before that, and just after."""
    starts, ends = spans.T
    during = (starts <= times[:, None]) & (times[:, None] < ends)
    timed = during & np.isfinite(ends)
    during = np.where(timed.any(1, keepdims=True), timed, during)
    gaps = np.where(np.eye(len(spans), dtype=bool), -np.inf, starts - ends[:, None])  # from a row to a column
    gaps[gaps < -_SLACK] = np.inf
    before, after = (np.isfinite(gap) & (gap == gap.min(1, keepdims=True)) for gap in (gaps.T, gaps))
    found = np.stack([during, during @ before, during @ after])
    return found / found.sum(2, keepdims=True).clip(1)
