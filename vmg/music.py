"""What the search needs to know of a piece of music."""

import hashlib
import io
import zipfile
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from .hearing.beats import track
from .hearing.phrases import Reprise, reprises
from .hearing.spectrum import FPS, STRUCK, spectrum
from .library.cache import cached
from .media.audio import Sound
from .progress import Progress, silent

_VERSION = 1  # of what is cached
_BLOCK = 1 << 18  # samples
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
    """A song that has been heard before comes from the cache."""
    checksum, length = hashlib.sha256(repr((sound.rate, sound.samples.shape)).encode()), sound.samples.shape[1]
    for start in range(0, length, _BLOCK):
        progress("Listening", start, length)
        checksum.update(sound.samples[:, start : start + _BLOCK].tobytes("F"))

    def write(archive: zipfile.ZipFile) -> None:
        music = _heard(sound, progress)
        fields: dict[str, Any] = vars(music) | {"reprises": [astuple(reprise) for reprise in music.reprises]}
        with archive.open("music.npz", "w") as file:
            np.savez(file, **fields)

    def read(archive: zipfile.ZipFile) -> Music:
        with np.load(io.BytesIO(archive.read("music.npz"))) as stored:
            fields = dict(stored)
        return Music(reprises=[Reprise(*row) for row in fields.pop("reprises").tolist()], **fields)

    return cached(f"music-{checksum.hexdigest()[:32]}-v{_VERSION}", write, read)


def _heard(sound: Sound, progress: Progress) -> Music:
    heard = spectrum(sound, progress)
    power = gaussian_filter1d(heard.loudness**2, 0.5 * FPS) + 1e-9
    intensity = np.clip(1 + 10 * np.log10(power / max(np.percentile(power, 90), 1e-6)) / 20, 0, 1.2)
    notes = (heard.strikes > STRUCK) & (heard.strikes == maximum_filter1d(heard.strikes, 5))
    density = np.minimum(gaussian_filter1d(notes * FPS, FPS) / _BUSIEST, 1)
    accents = maximum_filter1d(heard.strikes, 5)
    return Music(track(heard, progress), reprises(heard), heard.times, intensity, density, accents)


def beat_times(sound: Sound) -> np.ndarray:
    return track(spectrum(sound))
