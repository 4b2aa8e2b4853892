"""Making test sounds."""

import wave

import numpy as np

from vmg.media.audio import Sound

RATE = 44100


def joined(*parts):
    return Sound(np.hstack([part.samples for part in parts]), RATE)


def mono(samples):
    return Sound(np.asarray(samples, np.float32)[None], RATE)


def silence(seconds):
    return mono(np.zeros(round(seconds * RATE)))


def chord(seconds):
    time = np.arange(round(seconds * RATE)) / RATE
    return mono(sum(0.1 * np.sin(2 * np.pi * pitch * time) for pitch in (220, 277, 330)))


def tune(seconds, seed, notes_per_second=4):
    """Plucked notes at random pitches."""
    time = np.arange(RATE // notes_per_second) / RATE
    pitches = 220 * 2 ** (np.random.default_rng(seed).integers(24, size=seconds * notes_per_second) / 12)
    return mono(np.concatenate([0.3 * (pitch * time % 1 - 0.5) * np.exp(-12 * time) for pitch in pitches]))


def babble(seconds, seed=0):
    """Voiced syllables, some louder than others."""
    time, random = np.arange(RATE // 4) / RATE, np.random.default_rng(seed)
    shapes = random.uniform((0.15, 100), (0.6, 180), (round(4 * seconds), 2))
    return mono(np.concatenate([size * (pitch * time % 1 - 0.5) * np.sin(4 * np.pi * time) for size, pitch in shapes]))


def write_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, sound.rate, 0, "NONE", ""))
        file.writeframes((sound.samples[0] * 32767).astype("<i2").tobytes())
    return path
