"""What the words around each moment mean."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ..actions.meaning import Encoder
from ..library.stored import stored
from ..progress import Progress, counted
from .words import Word

_AROUND, _STEP = 1.2, 0.5  # seconds of words on each side of a moment, and from one moment to the next


def meanings(words: Sequence[Word], times: np.ndarray, progress: Progress) -> np.ndarray:
    """A sentence embedding for each time, or zeros where nothing is said."""
    steps, which = np.unique(np.round(times / _STEP), return_inverse=True)
    middles = [(word.start + word.end) / 2 for word in words]
    spans = np.searchsorted(middles, steps[:, None] * _STEP + [-_AROUND, _AROUND])
    phrases = [" ".join(word.text for word in words[first:stop]) for first, stop in spans]

    def encode() -> list[list[float]]:
        encoder, starts = Encoder(progress), range(0, len(phrases), 64)
        batches = (phrases[start : start + 64] for start in counted(starts, "Reading the words", len(starts), progress))
        return np.vstack([encoder(batch) for batch in batches]).astype(float).round(4).tolist()

    vectors = np.array(stored(f"meanings-{hashlib.sha256(repr(phrases).encode()).hexdigest()[:32]}", encode), "f4")
    vectors[[not phrase for phrase in phrases]] = 0
    return vectors[which]
