"""Follow a sound or some words as a trained embedding has learned to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...actions.meaning import Encoder
from ...embedding.defaults import Partner
from ...embedding.features import FPS, hearing, sampled
from ...embedding.model import JointEmbedding, load_embedding
from ...embedding.pairs import shot_movements
from ...errors import UserError
from ...library.library import Library
from ...media.audio import Sound
from ...progress import Progress, silent
from .rule import Costs, Rule

_SCALE = 1.5  # per second, for a cosine distance of 1 at one of the two levels


@dataclass(frozen=True, eq=False)
class EmbeddingRule:
    model: JointEmbedding
    wanted: np.ndarray  # [rows, size]: the sound in the model's space, or a single row for words
    weight: float = 1.0
    sound: Sound | None = None

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        traits = np.vstack(
            [
                sampled(self.model.movement.embed(rows), FPS, np.arange(shot.stop - shot.start) / library.fps)
                for shot, rows in zip(library.shots, shot_movements(library), strict=True)
            ]
        )
        wants = np.column_stack([-sampled(self.wanted, FPS, times), np.full(len(times), 2)])
        return Costs(_SCALE * self.weight * wants, np.column_stack([traits, np.ones(len(library))]))


def embedding_rule(
    weights: Path, rules: Sequence[Rule], text: str = "", weight: float = 1.0, progress: Progress = silent
) -> EmbeddingRule:
    """A model of sound follows that of the other rules. A model of tags follows the text."""
    model = load_embedding(weights)
    if model.partner is Partner.TAGS:
        if not text.strip():
            raise UserError(f"{weights.name} was trained on tags. Give it words to follow, such as one of them.")
        return EmbeddingRule(model, model.other.embed(Encoder(progress)([text.strip().lower()])), weight)
    if not (sound := next((rule.sound for rule in rules if rule.sound), None)):
        raise UserError(f"{weights.name} was trained on sound. Give it music or speech to follow, in a rule before it.")
    return EmbeddingRule(model, model.other.embed(hearing(sound, progress)), weight, sound)
