"""Dance to music: the body comes to rest on each beat, moves as the music does, and repeats itself when that does."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import UserError
from ...hearing.pace import Pace
from ...hearing.phrases import Reprise
from ...hearing.tempo import paced
from ...library.library import Library
from ...media.audio import Sound
from ...music import Music, listen
from ...progress import Progress, silent
from .movement import ranks, smooth
from .rule import Costs, Echo, squared_difference

_TOLERANCE = 0.05  # seconds between a beat and a rest that still look together
_SMOOTHING = 1 / 12  # seconds; quicker changes of speed are not seen as rests
_NOISE = 0.05  # torso lengths per second; changes below this are the camera's grain
_EASING = 14.0  # the curvature, per second squared, that slowing into a beat adds to the log of the speed
_LONGEST_BEAT = 1.5  # seconds; a longer wait is a passage without beats
_ECHOED = 0.35  # the share of a result that may repeat moves while there is footage that it has not shown


@dataclass(frozen=True, eq=False)
class MusicRule:
    sound: Sound
    beat: float = 1.0  # weights
    energy: float = 1.0
    phrases: float = 1.0
    pace: Pace = Pace.AUTO
    beats: np.ndarray | None = None  # the user's own, in seconds
    progress: Progress = silent

    def __post_init__(self) -> None:
        if self.beats is not None and self.beats[1] > self.sound.duration:
            raise UserError(f"The beats lie after the song's end at {self.sound.duration:.1f} s. Give them in seconds.")

    @cached_property
    def music(self) -> Music:
        return listen(self.sound, self.progress)

    @cached_property
    def steps(self) -> np.ndarray:
        """When the body should come to rest. A user's own beats change only if they ask."""
        if self.beats is not None and self.pace is Pace.AUTO:
            return self.beats
        return paced(self.music.beats if self.beats is None else self.beats, self.pace, self.music.accents)

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        beats, fps = self.steps, library.fps
        steady = np.diff(beats) < _LONGEST_BEAT
        between = (beats[:-1] + np.diff(beats) / 2)[steady]
        speed = np.log(smooth(library, library.motion, _SMOOTHING) + _NOISE)
        wants, traits = self._content(library, times, speed)
        pulses = [1.0 * _pulses(beats, times, fps), 0.5 * _pulses(between, times, fps)]
        wants = np.column_stack([self.energy * wants, *(self.beat * pulse for pulse in pulses)])
        traits = np.column_stack([traits, 1 - _rests(speed, fps, _EASING), _rests(speed, fps, -_EASING)])
        echo = _echo(self.music.reprises, times, library, self.phrases) if self.phrases else None
        if not (self.beat and steady.any()):
            return Costs(wants, traits, echo=echo)
        count = np.interp(times - 0.5 / fps, beats, np.arange(len(beats)))  # a frame's speed is that of the step to it
        playing = np.r_[steady, False][count.astype(int)] & (times > beats[0])
        return Costs(wants, traits, 4.0 * self.beat * playing * np.cos(2 * np.pi * count), echo=echo)

    def _content(self, library: Library, times: np.ndarray, speed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Loud music wants fast movement, and many notes want movement that often starts and stops."""
        intensity = np.interp(times, self.music.times, self.music.intensity, right=0)
        density = np.interp(times, self.music.times, self.music.density, right=0)
        lively = squared_difference(0.75 * intensity, ranks(smooth(library, library.motion, 0.4)))
        busy = squared_difference(density, ranks(smooth(library, np.abs(np.gradient(speed)), 0.5)))
        return np.hstack([lively[0], 0.6 * busy[0]]), np.hstack([lively[1], busy[1]])


def _echo(reprises: list[Reprise], times: np.ndarray, library: Library, weight: float) -> Echo | None:
    """The most faithful returns first, for as long as the result stays varied. They count for most, too."""
    gain = np.zeros(len(times))
    echo, allowance = np.full(len(times), -1), max(round(_ECHOED * len(times)), len(times) - len(library))
    for reprise in reprises:
        frames = np.arange(*np.searchsorted(times, [reprise.start, reprise.stop]))[:allowance]
        if len(frames) >= 3 * library.fps:
            echo[frames] = np.maximum(frames - round(reprise.lag * library.fps), -1)
            gain[frames] = weight * np.interp(reprise.likeness, [0.65, 0.9], [0.15, 2.5])
            allowance -= len(frames)
    return Echo(echo, gain) if (echo >= 0).any() else None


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
