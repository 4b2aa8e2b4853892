"""What the search needs to know of a piece of music."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from .hearing.beats import track
from .hearing.phrases import Reprise, reprises
from .hearing.spectrum import FPS, STRUCK, spectrum
from .media.audio import Sound
from .progress import Progress, silent

_BUSIEST = 7.0  # notes per second


@dataclass(frozen=True, eq=False)
class Music:
    beats: np.ndarray  # seconds; none in silence, or where nothing is struck
    reprises: list[Reprise]
    times: np.ndarray  # seconds, for the arrays below
    intensity: np.ndarray  # 1 in the song's loud passages, and 0 at 20 dB below them
    density: np.ndarray  # from 0 to 1: how many notes begin in the seconds around
    accents: np.ndarray  # how hard something is struck at about this time


def listen(sound: Sound, progress: Progress = silent) -> Music:
    heard = spectrum(sound, progress)
    power = gaussian_filter1d(heard.loudness**2, 0.5 * FPS) + 1e-9
    intensity = np.clip(1 + 10 * np.log10(power / max(np.percentile(power, 90), 1e-6)) / 20, 0, 1.2)
    notes = (heard.strikes > STRUCK) & (heard.strikes == maximum_filter1d(heard.strikes, 5))
    density = np.minimum(gaussian_filter1d(notes * FPS, FPS) / _BUSIEST, 1)
    return Music(track(heard), reprises(heard), heard.times, intensity, density, maximum_filter1d(heard.strikes, 5))


def beat_times(sound: Sound) -> np.ndarray:
    return track(spectrum(sound))
