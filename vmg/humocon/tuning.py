"""The later stages: the translation layers learn, and then the language model does, through LoRA."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from .defaults import NAME
from .network import Network, Seen
from .packing import Exchange, packed
from .pretraining import OPTIMIZERS

_TEXT = 256  # tokens: further questions about a clip join a sample until it has about this many


@dataclass(frozen=True)
class Lesson:
    seen: Seen
    exchanges: Sequence[Exchange]


class TuningTask:
    name = f"{NAME} tuning"

    def __init__(
        self, network: Network, opening: Sequence[int], lessons: Sequence[Lesson], description: dict[str, Any]
    ) -> None:
        self.model: Any = network
        self.examples, self.description, self._opening = lessons, description, opening
        self.optimizer = OPTIMIZERS[description["preset"]]
        self._places = {word: place for place, word in enumerate(network.words)}

    def batch(self, examples: Sequence[Lesson], size: int, random: np.random.Generator) -> dict[str, Any]:
        """A clip that has motion and video is shown as either, or as both."""
        clips, exchanges = [], []
        for lesson in (examples[index] for index in random.integers(len(examples), size=size)):
            seen = lesson.seen
            if seen.modality == "both":
                seen = (seen, replace(seen, motion=None), replace(seen, video=None))[random.integers(3)]
            drawn = [lesson.exchanges[index] for index in random.permutation(len(lesson.exchanges))]
            lengths = np.cumsum([len(prompt) + len(answer) for prompt, answer in drawn])
            clips.append(seen)
            exchanges.append(drawn[: max(int(np.searchsorted(lengths, _TEXT)), 1)])
        batch = packed([len(self._opening) + seen.token_count(self.model.language) for seen in clips], exchanges)
        if self._places:
            batch["targets"][:, 2] = torch.tensor([self._places[word] for word in batch["targets"][:, 2].tolist()])
        return {**batch, "clips": clips}

    def losses(self, batch: dict[str, Any]) -> dict[str, torch.Tensor]:
        network, sees = self.model, batch["sees"]
        prefixes = [network.prefix(self._opening, seen) for seen in batch["clips"]]
        words = network.embedded(batch["tokens"])
        inputs = torch.stack(
            [torch.cat([start, row[len(start) :]]) for start, row in zip(prefixes, words, strict=True)]
        )
        rows, places, following = batch["targets"].T
        return {"answer": cross_entropy(network.logits(inputs, sees, rows, places), following) + network.nothing()}
