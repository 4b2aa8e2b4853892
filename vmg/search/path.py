"""What a search gives: which moment of the footage each output frame shows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..library.library import Library
from ..media.audio import Sound

if TYPE_CHECKING:
    from ..transitions.engine import Engine

REPORT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Transition:
    """`length` synthesised frames between the real ones at nodes `take_off` and `landing`.

    The footage goes on for `length` frames after the take-off, and has as many before the landing.
    """

    start: int  # the first of its output frames
    length: int
    take_off: int
    landing: int
    guide: np.ndarray | None = None  # [length, 33, 2]: the skeleton to follow, in pixels

    @property
    def outgoing(self) -> np.ndarray:
        return np.arange(self.length) + self.take_off + 1

    @property
    def incoming(self) -> np.ndarray:
        return np.arange(-self.length, 0) + self.landing


@dataclass(frozen=True, eq=False)
class MotionPath:
    library: Library
    positions: np.ndarray  # per output frame: a node, or a place between two; NaN inside a transition
    transitions: tuple[Transition, ...]
    sound: Sound | None = None
    engine: "Engine | None" = field(default=None)  # what draws the transitions; the morph unless one is chosen

    def __len__(self) -> int:
        return len(self.positions)

    def report(self) -> dict[str, Any]:
        """`frames` has [clip index, source seconds] for each output frame, or None inside a transition."""
        clips = self.library.clips
        numbers = [np.arange(len(clip.video), dtype=float) for clip in clips]

        def entry(position: float) -> list[float]:
            clip, frame = self.library.source(position)
            return [clip, round(float(np.interp(frame, numbers[clip], clips[clip].video.times)), 4)]

        return {
            "version": REPORT_VERSION,
            "fps": self.library.fps,
            "clips": [clip.video.path.name for clip in clips],
            "library_frames": len(self.library),
            "frames": [None if np.isnan(position) else entry(position) for position in self.positions],
        }
