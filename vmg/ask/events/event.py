"""One repetition of one movement, and where it lies among the frames."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..repetitions import Repetition
from ..track import FPS


@dataclass(frozen=True)
class Event:
    """Times are in seconds."""

    kind: str  # a key of `vocabulary.KINDS`
    start: float
    end: float
    peak: float
    side: str = ""  # of the limb: left, right or both
    way: str = ""  # forward, backward, left, right, up, down or sideways
    size: float = 0.0  # in metres; for a turn, a bow or a lean, in radians; for a wave, its swings
    whole: bool = True  # False if the clip's start or end cuts it off
    minor: bool = False  # a part of another event, such as a step of a walk
    walking: bool = False  # of a turn
    height: float = 0.0  # of a raised hand over its shoulder, in torso lengths


def chains(events: Iterable[Event], pause: float) -> list[list[Event]]:
    """In order, parted wherever more than so many seconds lie between two."""
    runs: list[list[Event]] = []
    for event in sorted(events, key=lambda event: event.start):
        if not runs or event.start - runs[-1][-1].end > pause:
            runs.append([])
        runs[-1].append(event)
    return runs


def in_quick_succession(run: list[Event], seconds: float) -> bool:
    """Whether they come more often than one in so many seconds."""
    return run[-1].peak - run[0].peak < seconds * (len(run) - 1)


def made_minor(event: Event, minor: bool) -> Event:
    return replace(event, minor=event.minor or bool(minor))


def covered(length: int, events: Iterable[Event]) -> np.ndarray:
    mask = np.zeros(length, bool)
    for event in events:
        mask[frames_of(event)] = True
    return mask


def frames_of(event: Event) -> range:
    return range(row_at(event.start), row_at(event.end))


def row_at(seconds: float) -> int:
    return round(seconds * FPS)


def event_of(kind: str, each: Repetition, whole: bool, side: str = "", way: str = "", size: float = 0.0) -> Event:
    return replace(spanning(kind, each.frames, side, way, size, whole), peak=each.peak / FPS)


def spanning(kind: str, frames: range, side: str = "", way: str = "", size: float = 0.0, whole: bool = True) -> Event:
    middle = frames[len(frames) // 2]
    return Event(kind, frames.start / FPS, frames.stop / FPS, middle / FPS, side, way, float(size), bool(whole))
