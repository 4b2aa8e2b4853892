"""Counting the times that a measured quantity goes up and comes down again."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import find_peaks

_SMALL = 0.35  # of the usual size: anything less is a wobble
_EDGE = 0.15  # of its size: how far from rest a repetition begins and ends


@dataclass(frozen=True)
class Repetition:
    frames: range
    top: range  # the frames near the peak
    peak: int
    size: float
    rose: bool  # False if the clip starts after most of the way out
    fell: bool  # False if it ends before most of the way back
    reached: bool  # whether all of the way out is seen, even if none of the way back is


def repetitions(signal: np.ndarray, least: float) -> list[Repetition]:
    """Every excursion of at least this size, including those that the ends of the signal cut off."""
    untied = signal + 1e-9 * np.arange(len(signal))
    peaks, found = find_peaks(np.pad(untied, 1, constant_values=untied.min() - 1e-9), prominence=least)
    if not len(peaks):
        return []
    sizes = found["prominences"]
    usual = np.median(sizes[sizes >= 0.4 * np.percentile(sizes, 90)])
    peaks = peaks[sizes >= _SMALL * usual] - 1
    result = []
    for index, peak in enumerate(peaks.tolist()):
        first, last = index == 0, index == len(peaks) - 1
        before = signal[peak] - signal[0 if first else peaks[index - 1] : peak + 1][::-1]
        after = signal[peak] - signal[peak : None if last else peaks[index + 1]]
        rise, fall = float(before.max()), float(after.max())
        size = max(rise, fall)
        start, stop = _rest(before), _rest(after)
        early, late = (int(np.argmax(np.r_[way, np.inf] > _EDGE * min(size, way.max()))) for way in (before, after))
        rose, fell = not first or rise >= fall / 2, not last or fall >= rise / 2
        frames = range(peak - start if rose else 0, peak + stop + 1 if fell else len(signal))
        top = range(peak - max(early, 1) + 1 if rose else 0, peak + max(late, 1) if fell else len(signal))
        result.append(Repetition(frames, top, peak, size, rose, fell, rose and bool(fell or rise >= 0.8 * usual)))
    return result


def strokes(signal: np.ndarray, least: float) -> list[range]:
    """The frames of each passage, of at least this size, from one extreme to the opposite one."""
    ways = [
        way
        for each in repetitions(signal, least)
        for way in (range(each.frames.start, each.top.start + 1), range(each.top.stop - 1, each.frames.stop))
    ]
    return [way for way in ways if len(way) > 1 and np.ptp(signal[way]) >= 0.7 * least]


def _rest(way: np.ndarray) -> int:
    """How many frames from the peak the signal is nearly back, or has come most of the way and stops."""
    share, pace = way / max(way.max(), 1e-9), np.diff(way, append=way[-1])
    return int(np.argmax((share >= 1 - _EDGE) | ((share > 0.55) & (pace < 0.08 * np.maximum.accumulate(pace)))))
