"""Dance to music: the body comes to rest on each beat, and moves more where the music is louder."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...library.library import Library
from ...media.audio import Sound
from ...music import Music, listen
from .rule import Costs, squared_difference

_TOLERANCE = 0.05  # seconds between a beat and a rest that still look together
_SMOOTHING = 1 / 12  # seconds; quicker changes of speed are not seen as rests
_NOISE = 0.05  # torso lengths per second; changes below this are the camera's grain
_EASING = 14.0  # the curvature, per second squared, that slowing into a beat adds to the log of the speed
_LONGEST_BEAT = 1.5  # seconds; a longer wait is a passage without beats


@dataclass(frozen=True, eq=False)
class MusicRule:
    sound: Sound
    beat: float = 1.0  # weights
    energy: float = 1.0

    @cached_property
    def music(self) -> Music:
        return listen(self.sound)

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        beats, fps = self.music.beats, library.fps
        steady = np.diff(beats) < _LONGEST_BEAT
        between = (beats[:-1] + np.diff(beats) / 2)[steady]
        level = np.interp(times, self.music.times, _levels(self.music))
        wants, traits = squared_difference(level, _smooth(library, 0.4).argsort().argsort() / len(library))
        speed = np.log(_smooth(library, _SMOOTHING) + _NOISE)
        pulses = [1.0 * _pulses(beats, times, fps), 0.5 * _pulses(between, times, fps)]
        wants = np.column_stack([1.0 * self.energy * wants, *(self.beat * pulse for pulse in pulses)])
        traits = np.column_stack([traits, 1 - _rests(speed, fps, _EASING), _rests(speed, fps, -_EASING)])
        if not (self.beat and steady.any()):
            return Costs(wants, traits)
        count = np.interp(times - 0.5 / fps, beats, np.arange(len(beats)))  # a frame's speed is that of the step to it
        playing = np.r_[steady, False][count.astype(int)] & (times > beats[0])
        return Costs(wants, traits, 4.0 * self.beat * playing * np.cos(2 * np.pi * count))


def _levels(music: Music) -> np.ndarray:
    """The rank of the movement that suits each moment: 0 at 20 dB below the song's loud passages."""
    power = gaussian_filter1d(music.loudness**2, 0.5 / (music.times[1] - music.times[0])) + 1e-9
    return 0.75 * np.clip(1 + 10 * np.log10(power / max(np.percentile(power, 90), 1e-6)) / 20, 0, 1.2)


def _smooth(library: Library, seconds: float) -> np.ndarray:
    return np.concatenate([gaussian_filter1d(library.motion[shot], seconds * library.fps) for shot in library.shots])


def _rests(speed: np.ndarray, fps: float, easing: float) -> np.ndarray:
    """From 0 to 1: how near each node would be to a minimum of speed, with this curvature added by retiming."""
    slope = np.gradient(speed) * fps
    curvature = np.maximum(np.gradient(slope) * fps + easing, 1e-3)
    return np.exp(-0.5 * (slope / curvature / _TOLERANCE) ** 2) * curvature / (curvature + _EASING)


def _pulses(moments: np.ndarray, times: np.ndarray, fps: float) -> np.ndarray:
    """A unit of area at each moment, shared between the two frames around it."""
    frames = (moments - times[0]) * fps
    frames = frames[(frames >= 0) & (frames < len(times) - 1)]
    pulses = np.zeros(len(times))
    np.add.at(pulses, frames.astype(int), fps * (1 - frames % 1))
    np.add.at(pulses, frames.astype(int) + 1, fps * (frames % 1))
    return pulses
