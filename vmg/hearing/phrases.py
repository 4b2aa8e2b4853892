"""Finding the phrases that a piece of music comes back to."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from .runs import runs, steadiest
from .spectrum import FPS, Spectrum

_POOL, _STEP = 4, 10  # rows of the spectrum in one moment; moments in one step, of about a second
_MOMENTS = FPS / _POOL  # per second
_PLACES = 40  # stretches of nine seconds, before and after, with which each step is compared
_NEAREST, _FARTHEST = round(6 * _MOMENTS), _PLACES // 2 * round(9 * _MOMENTS)  # moments from a phrase to its return
_SHORTEST = 5  # steps
_ALIKE, _DISTINCT, _CHANGE = 0.5, 0.3, 0.5  # a return's least similarity; its lead over other places; a change's cost


@dataclass(frozen=True)
class Reprise:
    """From `start` to `stop` seconds the music is what it was `lag` seconds before."""

    start: float
    stop: float
    lag: float
    likeness: float


def reprises(heard: Spectrum) -> list[Reprise]:
    """The most faithful first. A groove that never changes has none: no part of it is a phrase to recognise."""
    similar = _similarities(_patterns(heard.bands))
    if len(similar) < 2 * _SHORTEST:
        return []
    similar[:, _FARTHEST - _STEP : _FARTHEST + _STEP] = np.nan  # everything is like itself
    steady = uniform_filter1d(np.nan_to_num(similar), _SHORTEST, axis=0).reshape(len(similar), _PLACES, -1)
    inside = np.isfinite(similar).reshape(steady.shape).mean(axis=2) > 0.6
    best = [
        np.percentile(row[known], 15) if known.any() else 1 for row, known in zip(steady.max(2), inside, strict=True)
    ]
    needed = np.maximum(np.array(best) + _DISTINCT, _ALIKE)  # so that much of the song must hold nothing like it
    earlier = np.nan_to_num(similar[:, _FARTHEST::-1], nan=-1)  # by lag
    gains = earlier - needed[:, None].astype(np.float32)
    gains[:, :_NEAREST], gains[:, 0] = -1, 0  # a lag of 0 stands for no return
    lags, found = steadiest(gains, _CHANGE), []
    for run in runs(lags):
        if (lag := int(lags[run.start])) and run.stop - run.start >= _SHORTEST:
            rows = np.arange(run.start * _STEP * _POOL, run.stop * _STEP * _POOL)
            exact = _sharpened(heard.onsets, rows, lag * _POOL)
            found.append(Reprise(rows[0] / FPS, rows[-1] / FPS, exact / FPS, float(earlier[run, lag].mean())))
    return sorted(found, key=lambda reprise: -reprise.likeness)


def _patterns(bands: np.ndarray) -> np.ndarray:
    """Unit vectors: how each moment's bands differ from the seconds around it. That leaves the notes, not the tone."""
    count = len(bands) // (_POOL * _STEP) * _STEP
    pooled = gaussian_filter1d(bands[: count * _POOL].reshape(count, _POOL, bands.shape[1]).mean(axis=1), 0.7, axis=0)
    pooled -= uniform_filter1d(pooled, round(3 * _MOMENTS), axis=0)
    return pooled / np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 5)


def _similarities(patterns: np.ndarray) -> np.ndarray:
    """[steps, offsets from -_FARTHEST on]: each step against the music that far away; NaN outside the song."""
    similar = np.full((len(patterns) // _STEP, 2 * _FARTHEST), np.nan, np.float32)
    for step, start in enumerate(range(0, len(patterns), _STEP)):
        first = max(start - _FARTHEST, 0)
        products = patterns[start : start + _STEP] @ patterns[first : start + _FARTHEST].T
        count = products.shape[1] - _STEP + 1
        diagonals = [products[moment, moment : moment + count] for moment in range(_STEP)]
        similar[step, first - start + _FARTHEST :][:count] = np.mean(diagonals, axis=0)
    return similar


def _sharpened(onsets: np.ndarray, rows: np.ndarray, lag: int) -> int:
    """The nearby lag at which the onsets line up."""
    near = sorted(range(lag - _POOL, lag + _POOL + 1), key=lambda other: abs(other - lag))
    return max(near, key=lambda other: onsets[rows] @ onsets[(rows - other).clip(0)])
