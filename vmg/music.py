"""What the search needs to know of a piece of music."""

from dataclasses import dataclass

import numpy as np

from .media.audio import Sound

_RATE, _HOP = 22050, 512
_SILENCE = 1e-3  # RMS, 60 dB below full scale


@dataclass(frozen=True, eq=False)
class Music:
    beats: np.ndarray  # seconds; none in silence
    times: np.ndarray  # seconds, for the array below
    loudness: np.ndarray  # RMS


def listen(sound: Sound) -> Music:
    import librosa

    mono = librosa.resample(sound.samples.mean(axis=0), orig_sr=sound.rate, target_sr=_RATE)
    mono = np.pad(mono, (0, max(4096 - len(mono), 0)))
    blocks = mono[: len(mono) // _HOP * _HOP].reshape(-1, _HOP)
    loudness = np.sqrt(np.einsum("ij,ij->i", blocks, blocks) / _HOP)
    times = (np.arange(len(loudness)) + 0.5) * _HOP / _RATE
    onsets = librosa.onset.onset_strength(y=mono, sr=_RATE, hop_length=_HOP, aggregate=np.median)
    beats = librosa.beat.beat_track(onset_envelope=onsets, sr=_RATE, hop_length=_HOP, units="time")[1]
    heard = np.array([loudness[np.abs(times - beat) < 0.5].max() > _SILENCE for beat in beats], bool)
    return Music(beats[heard], times, loudness)


def beat_times(sound: Sound) -> np.ndarray:
    return listen(sound).beats
