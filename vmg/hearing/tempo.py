"""Dancing in half and double time."""

import numpy as np
from scipy.ndimage import median_filter

from .pace import Pace
from .runs import runs
from .spectrum import FPS

_QUICKEST, _SLOWEST = 60 / 190, 60 / 55  # seconds from one rest of the body to the next
_BREAK = 2.2  # seconds; a longer wait is not a slow beat


def paced(beats: np.ndarray, pace: Pace, accents: np.ndarray) -> np.ndarray:
    """The beats to dance to. Half time keeps the more accented of each two; `accents` has a spectrum's rows."""
    if len(beats) < 2:
        return beats
    waits = np.diff(beats)
    usual = median_filter(waits, 9, mode="mirror")
    halved = usual < _QUICKEST if pace is Pace.AUTO else np.full(len(waits), pace is Pace.HALF)
    doubled = usual > _SLOWEST if pace is Pace.AUTO else np.full(len(waits), pace is Pace.DOUBLE)
    unbroken = waits < np.minimum(1.6 * usual, _BREAK)
    kept, strengths = np.ones(len(beats), bool), np.interp(beats * FPS, np.arange(len(accents)), accents)
    for run in runs(halved & unbroken):
        if (halved & unbroken)[run.start]:
            even, odd = (slice(run.start + first, run.stop + 1, 2) for first in (0, 1))
            kept[odd if strengths[even].mean() >= strengths[odd].mean() else even] = False
    return np.sort(np.r_[beats[kept], (beats[:-1] + waits / 2)[doubled & unbroken]])
