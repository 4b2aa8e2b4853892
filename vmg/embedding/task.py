"""The embedding's data and contrastive losses, as the trainer needs them."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ..errors import UserError
from .defaults import Partner
from .features import FPS
from .model import CLIP, MARGIN, NAME, JointEmbedding
from .pairs import Pair

WINDOW = CLIP + 2 * MARGIN
TOGETHER, NEARBY = 2, 16  # frames: sound and movement this close match, and up to that far are told apart
_TEMPERATURE = 0.1


def usable(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.tag or len(pair.movement) >= WINDOW]


def window(rows: np.ndarray, start: int) -> np.ndarray:
    """An action that is too short is held at both ends."""
    return rows[(np.arange(WINDOW) + start - max(WINDOW - len(rows), 0) // 2).clip(0, len(rows) - 1)]


class EmbeddingTask:
    name = NAME
    optimizer: Callable[..., torch.optim.Optimizer] = torch.optim.AdamW

    def __init__(self, pairs: Sequence[Pair], partner: Partner) -> None:
        self.examples: Sequence[Pair] = pairs
        if len(pairs) < 2:
            raise UserError(f"Too little to learn from: give at least 15 s of footage with its {partner.value}.")
        moves, others = np.vstack([pair.movement for pair in pairs]), np.vstack([pair.other[::FPS] for pair in pairs])
        self.model: Any = JointEmbedding(partner, moves.shape[1], others.shape[1])
        for tower, rows, least in ((self.model.movement, moves, 0.05), (self.model.other, others, 0.03)):
            tower.mean[:], tower.spread[:] = torch.from_numpy(rows.mean(0)), torch.from_numpy(rows.std(0) + least)
        # Rounded, because sentence embeddings differ in their last bits from one machine to another.
        data = hashlib.sha256(moves.tobytes() + repr([pair.tag or pair.other.sum().round() for pair in pairs]).encode())
        self.description: dict[str, Any] = {"network": self.model.shape, "data": data.hexdigest()}

    def batch(self, examples: Sequence[Pair], size: int, random: np.random.Generator) -> dict[str, torch.Tensor]:
        chosen = random.integers(len(examples), size=size)
        pairs = [examples[index] for index in chosen]
        starts = random.integers([max(len(pair.movement) - WINDOW, 0) + 1 for pair in pairs])
        tags = np.array([pair.tag for pair in pairs])
        overlap = (chosen[:, None] == chosen) & (np.abs(starts[:, None] - starts) < CLIP / 2)
        parts = {
            "movement": np.stack([window(pair.movement, start) for pair, start in zip(pairs, starts, strict=True)]),
            "other": np.stack([window(pair.other, start) for pair, start in zip(pairs, starts, strict=True)]),
            "same": tags[:, None] == tags if tags[0] else overlap,
        }
        return {name: torch.from_numpy(part) for name, part in parts.items()}

    def losses(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """A frame of movement is told from its neighbours by its sound, and from other clips by its tag."""
        (moves, move), (others, other) = self.model.movement(batch["movement"]), self.model.other(batch["other"])
        clip = _contrast(move[:, 0] @ other[:, 0].T, batch["same"])
        if self.model.partner is Partner.TAGS:
            return {"frame": _contrast(moves.transpose(0, 1) @ others[:, 0].T, batch["same"]), "clip": clip}
        frames = torch.arange(CLIP, device=moves.device)
        apart = (frames[:, None] - frames).abs()
        return {
            "frame": _contrast((moves @ others.mT).masked_fill(apart > NEARBY, -9), apart <= TOGETHER),
            "clip": clip,
        }


def _contrast(similar: torch.Tensor, matching: torch.Tensor) -> torch.Tensor:
    """InfoNCE in both directions, where a row may have several matches."""
    both = (similar / _TEMPERATURE).log_softmax(-1) + (similar / _TEMPERATURE).log_softmax(-2)
    return -0.5 * ((both * matching).sum(-1) / matching.sum(-1)).mean()
