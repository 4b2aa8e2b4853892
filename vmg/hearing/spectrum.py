"""From a sound to its loudness and its mel bands."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain
from types import ModuleType

import numpy as np
import scipy.fft
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter

from ..media.audio import Sound
from ..parallel import patiently
from ..progress import Progress, silent

RATE, HOP = 22050, 512
FPS = RATE / HOP
SILENCE = 1e-3  # RMS, 60 dB below full scale
STRUCK = 0.5  # decibels of `strikes` that noise does not reach
_SIZE, _BANDS, _RANGE = 2048, 128, 80  # samples in a window; mel bands; decibels kept below the loudest
_BLOCK = 4  # seconds


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Row i is centred on i / FPS seconds."""

    loudness: np.ndarray  # RMS
    bands: np.ndarray  # [T, 128], in decibels
    onsets: np.ndarray  # how many decibels most bands have just risen by
    strikes: np.ndarray  # the mean rise, less what is ordinary for that second: it also hears notes in few bands

    @property
    def times(self) -> np.ndarray:
        return np.arange(len(self.loudness)) / FPS


def mono_blocks(sound: Sound, rate: int, progress: Progress = silent) -> Iterator[np.ndarray]:
    """The sound in one channel at this rate, a few seconds at a time."""
    resampler, length, step = soxr.ResampleStream(sound.rate, rate, 1), sound.samples.shape[1], _BLOCK * sound.rate
    for start in range(0, length, step):
        progress("Listening", start, length)
        block = sum(sound.samples[:, start : start + step]) / len(sound.samples)
        yield resampler.resample_chunk(np.asarray(block, np.float32), last=start + step >= length)


def windows(sound: Sound, rate: int, size: int, hop: int, progress: Progress = silent) -> Iterator[np.ndarray]:
    """Blocks of rows of `size` samples, centred `hop` apart from the first sample on."""
    waiting = margin = np.zeros(size // 2, np.float32)
    for block in chain(mono_blocks(sound, rate, progress), [margin]):
        waiting = np.concatenate([waiting, block])
        if len(waiting) >= size:
            rows = sliding_window_view(waiting, size)[::hop]
            yield rows
            waiting = waiting[len(rows) * hop :]


def hann(size: int) -> np.ndarray:
    return np.hanning(size + 1)[:-1].astype(np.float32)


def librosa_part(name: str, progress: Progress) -> ModuleType:
    """Importing one takes seconds, and half a minute on the first run, when librosa compiles itself."""
    return patiently(partial(import_module, f"librosa.{name}"), partial(progress, "Starting the beat tracker", 0, 1))


def spectrum(sound: Sound, progress: Progress = silent) -> Spectrum:
    """The bands and onsets are those that librosa's beat tracker works from."""
    mel = librosa_part("filters", progress).mel
    taper, filters, levels, powers = hann(_SIZE), mel(sr=RATE, n_fft=_SIZE, n_mels=_BANDS).T, [], []
    for rows in windows(sound, RATE, _SIZE, HOP, progress):
        levels.append(np.sqrt(np.square(rows[:, (_SIZE - HOP) // 2 : (_SIZE + HOP) // 2]).mean(axis=1)))
        powers.append(10 * np.log10(np.maximum(np.abs(scipy.fft.rfft(rows * taper)) ** 2 @ filters, 1e-10)))
    bands = np.concatenate(powers)
    np.maximum(bands, bands.max() - _RANGE, out=bands)
    del powers
    rises = np.diff(bands, axis=0, prepend=bands[:1]).clip(0)
    mean, median = rises.mean(axis=1), np.median(rises, axis=1, overwrite_input=True)
    # A window hears a note half its length early.
    mean, median = (np.pad(rise, (_SIZE // HOP // 2, 0))[: len(bands)] for rise in (mean, median))
    return Spectrum(np.concatenate(levels), bands, median, mean - median_filter(mean, round(FPS)))
