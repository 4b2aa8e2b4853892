"""A small piece of music, so that the templates and the demo need no file."""

import numpy as np

from .errors import UserError
from .media.audio import Sound

_RATE = 44100
_BASS = (55.0, 55.0, 43.65, 49.0)  # A, A, F, G: one for each bar


def beat_track(seconds: float, bpm: float) -> Sound:
    """Drums and bass in 4/4, with the first beat at 0."""
    if not 40 <= bpm <= 240:
        raise UserError("The tempo must be between 40 and 240 beats per minute.")
    time, noise = np.arange(_RATE // 2) / _RATE, np.random.default_rng(0).normal(size=_RATE // 2 + 1)
    kick = np.sin(2 * np.pi * (48 * time - 3 * np.exp(-35 * time))) * np.exp(-11 * time)
    kick += 0.15 * noise[1:] * np.exp(-120 * time)
    snare, hat = 0.25 * noise[1:] * np.exp(-22 * time), 0.02 * np.diff(noise) * np.exp(-90 * time)
    track = np.zeros(round(seconds * _RATE), np.float32)
    for eighth in range(int(np.ceil(seconds * bpm / 30))):
        phase = 2 * np.pi * _BASS[eighth // 8 % 4] * time
        bass = 0.25 * (np.sin(2 * phase) + 0.4 * np.sin(4 * phase)) * np.exp(-10 * time) * np.minimum(200 * time, 1)
        note = bass + (hat if eighth % 2 else kick + snare * (eighth % 4 == 2))
        heard = track[round(eighth * 30 / bpm * _RATE) :][: len(note)]
        heard += 0.5 * note[: len(heard)]
    return Sound(track.clip(-1, 1)[None], _RATE)
