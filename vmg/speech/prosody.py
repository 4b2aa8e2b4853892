"""Stress, onsets and pauses."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from ..hearing.runs import runs
from ..hearing.spectrum import SILENCE, hann, windows
from ..media.audio import Sound
from ..progress import Progress, silent

RATE, FPS = 16000, 50  # as Whisper's samples and features
_SIZE = 640
_PERIODS = slice(RATE // 400, RATE // 70)  # of a voice, in samples
_CLICK, _BREATH = 0.08, 0.25  # seconds: the shortest sound that is speech, and the shortest gap that is a pause


@dataclass(frozen=True, eq=False)
class Prosody:
    """Row i is centred on i / FPS seconds."""

    speaking: np.ndarray  # False in pauses
    stress: np.ndarray  # 0 in pauses, and about 1 on a loud, high syllable
    is_speech: bool  # voiced sound that comes and goes in syllables, unlike noise and most music

    def at(self, times: np.ndarray) -> np.ndarray:
        """[times, 3]: speaking, stress, and onsets, where the stress rises. Beyond the sound there is silence."""
        rows = np.arange(len(self.stress))
        parts = self.speaking, self.stress, 0.25 * FPS * np.diff(self.stress, prepend=0).clip(0)
        return np.column_stack([np.interp(times * FPS, rows, part, left=0, right=0) for part in parts])


def prosody(sound: Sound, progress: Progress = silent) -> Prosody:
    blocks = map(_voice, windows(sound, RATE, _SIZE, RATE // FPS, progress))
    loudness, pitch, voiced = map(np.concatenate, zip(*blocks, strict=True))
    level = 20 * np.log10(loudness + 1e-6)
    speaking = _speaking(level)
    if not speaking.any():
        return Prosody(speaking, np.zeros(len(level)), False)
    voiced &= speaking
    accent = (pitch - np.median(pitch[voiced])).clip(-0.5, 0.5) * voiced if voiced.any() else 0
    # Against the seconds around, so that a quiet passage or a second speaker has its stresses too.
    around = gaussian_filter1d(maximum_filter1d(gaussian_filter1d(loudness, 3), 6 * FPS), 2 * FPS)
    scale = np.maximum(np.sqrt(around * np.percentile(loudness[speaking], 95)), SILENCE)
    stress = gaussian_filter1d((loudness / scale).clip(0, 1.5) * (1 + 0.5 * accent) * speaking, 0.1 * FPS)
    swing = maximum_filter1d(level, FPS) - minimum_filter1d(level, FPS)
    is_speech = np.median(swing[speaking]) > 15 and voiced.sum() > 0.2 * speaking.sum()
    return Prosody(speaking, stress, bool(is_speech))


def _voice(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """RMS, the pitch in octaves, and whether there is one."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    alike = scipy.fft.irfft(np.abs(scipy.fft.rfft(rows * hann(_SIZE), 1024)) ** 2)
    period = alike[:, _PERIODS].argmax(axis=1) + _PERIODS.start
    return rows.std(axis=1), -np.log2(period), alike[:, _PERIODS].max(axis=1) > 0.4 * alike[:, 0]


def _speaking(level: np.ndarray) -> np.ndarray:
    """The threshold lies above the room's noise, of which digital silence tells nothing."""
    quietest = 20 * np.log10(SILENCE)
    if level.max() <= quietest:
        return np.zeros(len(level), bool)
    floor, loud = np.percentile(level[level > -90], 5), np.percentile(level[level > quietest], 95)
    speaking = level > max(np.clip(floor + 8, loud - 30, loud - 8), quietest)
    for state, shortest in ((True, _CLICK), (False, _BREATH)):
        for run in runs(speaking):
            if speaking[run.start] == state and run.stop - run.start < shortest * FPS:
                speaking[run] = not state
    return speaking
