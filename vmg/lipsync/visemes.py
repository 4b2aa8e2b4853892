"""What anybody's mouth does for the sounds of some speech.

A viseme is a group of sounds that look alike. `visemes.safetensors` is a linear classifier of them over Whisper's
features, which `tools/fit_visemes.py` makes.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.special import softmax

from ..hearing.runs import runs
from ..hearing.spectrum import mono_blocks
from ..library.library import at
from ..media.audio import Sound
from ..progress import Progress, silent
from ..speech.prosody import FPS, RATE, prosody

WEIGHTS = Path(__file__).with_name("visemes.safetensors")
VISEMES = {  # phones: how open the lips are, how wide, and how firmly the sound holds them against its neighbours
    "pau": (0.6, 0.2, 1),  # people breathe through a short pause
    "p b m": (0.0, -0.4, 3),
    "f v": (0.15, -0.2, 2),
    "th dh": (0.5, 0.3, 1),
    "s z": (0.45, 0.3, 1),
    "sh zh ch jh": (0.5, -0.3, 1),
    "t d n": (0.45, 0.0, 1),
    "l": (0.5, 0.0, 1),
    "k g ng hh": (0.65, 0.2, 1),
    "r er": (0.4, -0.4, 1),
    "w uw uh": (0.2, -1.0, 1),
    "ao ow": (0.55, -0.8, 1),
    "iy y": (0.55, 0.3, 1),
    "ih ax": (0.7, 0.5, 1),
    "eh ey": (1.0, 0.8, 1),
    "aa ae ah": (1.0, 0.5, 1),
}
PAUSE, CLOSED = 0, 1
_BREATH = 0.7  # seconds: a longer pause is silence


@dataclass(frozen=True, eq=False)
class Speech:
    """Row i is centred on i / FPS seconds."""

    features: np.ndarray  # [rows, 512]
    speaking: np.ndarray

    @cached_property
    def visemes(self) -> np.ndarray:
        """[rows, visemes]: their probabilities."""
        classifier = load(WEIGHTS.read_bytes())
        odds = softmax(self.features @ classifier["weight"] + classifier["bias"], axis=1)
        odds[~self.speaking] = np.eye(len(VISEMES))[PAUSE]
        return odds

    @cached_property
    def shapes(self) -> np.ndarray:
        """[rows, 2]: the usual opening and width, in no particular unit."""
        opening, width, hold = np.array(list(VISEMES.values())).T
        held = gaussian_filter1d(self.visemes * hold, 2.1, axis=0)
        return np.column_stack([held @ opening / held.sum(1), gaussian_filter1d(self.visemes @ width, 2.8)])

    def pressed(self, times: np.ndarray) -> np.ndarray:
        """1 where the lips meet for a p, b or m. Even the shortest lasts a frame."""
        sure = maximum_filter1d(gaussian_filter1d(self.visemes[:, CLOSED], 0.6), 2)
        return np.interp(during(sure, times), (0.2, 0.5), (0, 1))

    def silent(self, times: np.ndarray) -> np.ndarray:
        """1 in long pauses and after the end, and 0 from a tenth of a second into the speech beside them."""
        rows = max(round(times.max() * FPS) + 1, len(self.speaking))
        quiet = np.pad(self.visemes[:, PAUSE], (0, rows - len(self.speaking)), constant_values=1)
        quiet = gaussian_filter1d(quiet, 2) > 0.5
        for run in runs(quiet):
            quiet[run] &= run.stop - run.start >= (_BREATH / 3 if run.stop == rows else _BREATH) * FPS
        return during(np.minimum(2 * gaussian_filter1d(quiet.astype(float), 2), 1), times)


def hear(sound: Sound, progress: Progress = silent) -> Speech:
    from ..speech.phonetics import Phonetics

    features = Phonetics(progress).hear(np.concatenate(list(mono_blocks(sound, RATE))), progress)
    return Speech(features, np.resize(prosody(sound, progress).speaking, len(features)))


def during(rows: np.ndarray, times: np.ndarray) -> np.ndarray:
    return at(rows, (times * FPS).clip(0, len(rows) - 1))
