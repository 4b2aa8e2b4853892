"""What is said, and when."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..hearing.runs import runs
from ..hearing.spectrum import mono_blocks
from ..library.stored import stored
from ..media.audio import Sound
from ..metrics.networks import Provider
from ..progress import Progress, silent
from .prosody import FPS, RATE, Prosody

if TYPE_CHECKING:
    from .whisper import Whisper

_HOP = RATE // FPS
_SHORTEST, _LONGEST = 15 * FPS, 29 * FPS  # rows in one piece of a long speech
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han: each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}\-–—/]+")


class Word(NamedTuple):
    text: str  # as `spelled` gives it
    start: float
    end: float


def spelled(text: str) -> Iterator[tuple[str, int, int]]:
    """Each word in lower case and without punctuation, and where it is in the text."""
    for found in _WORD.finditer(text):
        letters = unicodedata.normalize("NFKC", found[0]).casefold()
        if word := "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LMN"):
            yield word, *found.span()


@dataclass(frozen=True, eq=False)
class Transcriber:
    """Loads Whisper only for speech that is not in the cache."""

    progress: Progress = silent
    provide: Provider | None = None

    @cached_property
    def _whisper(self) -> "Whisper":
        from .whisper import Whisper

        return Whisper(self.progress, self.provide)

    def words(self, sound: Sound, voice: Prosody) -> list[Word]:
        words = []
        for first, samples in pieces(sound, voice):
            for text, start, end in self._heard(samples, first, len(voice.speaking)):
                # Whisper gives a pause to a word beside it, so keep the longest stretch of speech.
                begins, ends = first + round(start * FPS), first + round(end * FPS)
                spoken = [run for run in runs(voice.speaking[begins:ends]) if voice.speaking[begins + run.start]]
                run = max(spoken, key=lambda run: run.stop - run.start, default=slice(0, ends - begins))
                words.append(Word(text, (begins + run.start) / FPS, (begins + run.stop) / FPS))
        return words

    def _heard(self, samples: np.ndarray, done: int, total: int) -> list[tuple[str, float, float]]:
        def tick(stage: str, *_: int) -> None:
            self.progress(stage, done, total)

        def transcribe() -> list[tuple[str, float, float]]:
            text, times = self._whisper.transcribe(samples, tick)
            return [(word, times[first, 0], times[stop - 1, 1]) for word, first, stop in spelled(text)]

        tick("Hearing the words")
        return stored(f"words-{hashlib.sha256(samples.data).hexdigest()[:32]}", transcribe)


def pieces(sound: Sound, voice: Prosody) -> Iterator[tuple[int, np.ndarray]]:
    """Each piece's first row and its samples: short enough for Whisper, cut in pauses, and none of silence alone."""
    calm, blocks = uniform_filter1d(voice.stress, FPS // 2), mono_blocks(sound, RATE)
    waiting, start = np.zeros(0, np.float32), 0
    while start < len(calm):
        fits = len(calm) - start <= _LONGEST
        rows = _LONGEST if fits else _SHORTEST + int(calm[start + _SHORTEST : start + _LONGEST].argmin())
        while len(waiting) < rows * _HOP and (block := next(blocks, None)) is not None:
            waiting = np.concatenate([waiting, block])
        if (spoken := np.flatnonzero(voice.speaking[start : start + rows])).size:
            first, stop = max(int(spoken[0]) - FPS // 5, 0), min(int(spoken[-1]) + FPS // 2, rows)
            yield start + first, waiting[first * _HOP : stop * _HOP]
        waiting, start = waiting[rows * _HOP :], start + rows
