"""Finding beats with librosa's tracker, which is told of clear changes of tempo and kept out of beatless passages."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from ..progress import Progress, silent
from .runs import runs, steadiest
from .spectrum import FPS, HOP, RATE, SILENCE, STRUCK, Spectrum, hann, librosa_part

_SPAN, _STRIDE = int(8 * FPS), 16  # rows in one look at the tempo, and from one look to the next
_PERIODS = np.arange(9, _SPAN // 4)  # in rows: 287 to 30 beats per minute
_LIKELIHOOD = -0.5 * np.log2(60 * FPS / _PERIODS / 120) ** 2  # people tap near 120, give or take an octave
_LOYALTY, _TEMPO_CHANGE = 0.12, 1.5  # the song's main tempo starts ahead by this much correlation; the cost of leaving


def track(heard: Spectrum, progress: Progress = silent) -> np.ndarray:
    """In seconds."""
    if not heard.onsets.any():
        return np.zeros(0)
    tempo = 60 * FPS / _periods(heard.onsets)
    beat_track = librosa_part("beat", progress).beat_track
    beats = beat_track(onset_envelope=heard.onsets, sr=RATE, hop_length=HOP, bpm=tempo)[1]
    return beats[_played(beats, heard)] / FPS


def _periods(onsets: np.ndarray) -> np.ndarray:
    """For each row, how many rows a beat lasts. The song is cut where its pulse changes, and each part has a tempo."""
    # A period is supported by its multiples too, so a passage in half or double time keeps the song's pulse.
    pulse = _correlations(gaussian_filter1d(onsets - uniform_filter1d(onsets, round(FPS)), 1))
    near = [maximum_filter1d(pulse, 2 * (times // 2) + 1, axis=1)[:, times * _PERIODS] for times in (1, 2, 4)]
    support, looks = np.mean(near, axis=0) + 0.3 * _LIKELIHOOD, _correlations(onsets)[:, _PERIODS]
    main = _likeliest(looks)
    support[:, main] = np.maximum(support[:, main], 0) + _LOYALTY
    chosen = steadiest(support, _TEMPO_CHANGE)
    for part in runs(chosen):
        chosen[part] = period = _likeliest(looks[part])
        half = round(_PERIODS[period] / 2) - _PERIODS[0]
        if part.stop - part.start < len(chosen) and half >= 0 and _LIKELIHOOD[half] > _LIKELIHOOD[period]:
            mean = looks[part].mean(axis=0)  # a few bars alone often suggest half their tempo
            chosen[part] = half if mean[half] > 0.4 * mean[period] else period
    return np.repeat(_PERIODS[chosen], _STRIDE)[: len(onsets)]


def _likeliest(looks: np.ndarray) -> int:
    return int(np.argmax(np.log1p(1e6 * looks.mean(axis=0).clip(0)) + _LIKELIHOOD))


def _correlations(values: np.ndarray) -> np.ndarray:
    """[looks, lags]: how alike the values around each look are to themselves so many rows later."""
    looks = sliding_window_view(np.pad(values, _SPAN // 2, "linear_ramp"), _SPAN)[: len(values) : _STRIDE]
    products = scipy.fft.irfft(np.abs(scipy.fft.rfft(looks * hann(_SPAN), 2 * _SPAN)) ** 2)[:, :_SPAN]
    return products / np.maximum(products[:, :1], 1e-9)


def _played(beats: np.ndarray, heard: Spectrum) -> np.ndarray:
    """False in silence, and through any six or more beats on which nothing is struck."""
    struck = maximum_filter1d(heard.strikes, 5)[beats] > STRUCK
    for run in runs(struck):
        struck[run] |= run.stop - run.start < min(6, len(beats))
    return struck & (maximum_filter1d(heard.loudness, round(FPS))[beats] > SILENCE)
