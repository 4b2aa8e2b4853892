"""Whether an embedding has learned anything that holds for footage it never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from .defaults import Partner
from .model import CLIP, JointEmbedding, Tower
from .pairs import Pair
from .task import NEARBY, TOGETHER, WINDOW, window

_CANDIDATES = 32  # clips among which a sound looks for its own


@dataclass(frozen=True)
class Retrieval:
    """Shares of right first choices, beside what guessing gives. For tags the guess is the commonest one."""

    frame: float
    frame_chance: float
    clip: float
    clip_chance: float
    clips: int

    def __str__(self) -> str:
        frames = f"frames {self.frame:.0%} (chance {self.frame_chance:.0%})"
        clips = f"clips {self.clip:.0%} (chance {self.clip_chance:.0%})"
        return f"Held-out retrieval over {self.clips} clips of 2 s: {frames}, {clips}."


@torch.inference_mode()
def retrieval(model: JointEmbedding, held_out: Sequence[Pair], everything: Sequence[Pair]) -> Retrieval:
    """Over windows of the held-out pairs that do not overlap. Tags are chosen from those of `everything`."""
    places = [(pair, start) for pair in held_out for start in range(0, max(len(pair.movement) - WINDOW, 0) + 1, CLIP)]
    moves, move = _embedded(model.movement, [window(pair.movement, start) for pair, start in places])
    if model.partner is Partner.TAGS:
        tags = {pair.tag: window(pair.other, 0) for pair in everything}
        others, other = _embedded(model.other, list(tags.values()))
        right = np.array([list(tags).index(pair.tag) for pair, _ in places])
        chance = max(Counter(right).values()) / len(right)
        frames = (moves @ others[:, 0].T).argmax(-1) == right[:, None]
        return Retrieval(frames.mean(), chance, np.mean((move @ other.T).argmax(-1) == right), chance, len(places))
    others, other = _embedded(model.other, [window(pair.other, start) for pair, start in places])
    apart = np.abs(np.arange(CLIP)[NEARBY:-NEARBY, None] - np.arange(CLIP))
    chosen = np.where(apart <= NEARBY, others[:, NEARBY:-NEARBY] @ moves.transpose(0, 2, 1), -np.inf).argmax(-1)
    frames = apart[np.arange(len(apart)), chosen] <= TOGETHER
    groups = np.array_split(np.arange(len(places)), -(-len(places) // _CANDIDATES))
    found = sum(((other[group] @ move[group].T).argmax(-1) == np.arange(len(group))).sum() for group in groups)
    chance = (2 * TOGETHER + 1) / (2 * NEARBY + 1)
    return Retrieval(frames.mean(), chance, found / len(places), len(groups) / len(places), len(places))


def _embedded(tower: Tower, windows: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    frames, clips = tower(torch.from_numpy(np.stack(windows)))
    return frames.numpy(), clips[:, 0].numpy()
