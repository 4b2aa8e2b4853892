"""What a search gives: which moment of the footage each output frame shows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..library.library import Library
from ..library.scratch import Scratch
from ..media.audio import Sound
from .cues import Played

if TYPE_CHECKING:
    from ..transitions.engine import Engine

REPORT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Transition:
    """`length` synthesised frames between the real ones at nodes `take_off` and `landing`.

    The footage goes on for `length` frames after the take-off, and has as many before the landing. Where a shot
    does not, its last or first frame stands still.
    """

    start: int  # the first of its output frames
    length: int
    take_off: int
    landing: int
    guide: np.ndarray | None = None  # [length, 33, 2]: the skeleton to follow, in pixels
    last: int | None = None  # the end of the shot that it leaves
    first: int = 0  # the beginning of the shot that it enters
    frames: Scratch | None = None  # a lossless video whose last `length` frames are shown in place of the engine's
    latents: Any = None  # what a diffusion model made, until a decoder turns it into `frames`

    @classmethod
    def within(cls, shot: np.ndarray, start: int, length: int, take_off: int, landing: int) -> "Transition":
        last, first = np.searchsorted(shot, (shot[take_off] + 1, shot[landing])).tolist()
        return cls(int(start), int(length), int(take_off), int(landing), None, last - 1, first)

    @property
    def stop(self) -> int:
        """The output frame that shows the landing."""
        return self.start + self.length

    @property
    def outgoing(self) -> np.ndarray:
        return (np.arange(self.length) + self.take_off + 1).clip(0, self.last)

    @property
    def incoming(self) -> np.ndarray:
        return (np.arange(-self.length, 0) + self.landing).clip(self.first)


@dataclass(frozen=True, eq=False)
class MotionPath:
    library: Library
    positions: np.ndarray  # per output frame: a node, or a place between two; NaN inside a transition
    transitions: tuple[Transition, ...]
    sound: Sound | None = None
    engine: "Engine | None" = field(default=None)  # what draws the transitions; the morph unless one is chosen
    cues: tuple[Played, ...] = ()
    notes: tuple[str, ...] = ()  # what could not be done quite as asked
    loop: bool = False

    def __len__(self) -> int:
        return len(self.positions)

    def describe(self) -> str:
        """Jumps are written as a ban takes them."""
        report, fps = self.report(), self.library.fps

        def moment(clip: int, seconds: float) -> str:
            return f"{report['clips'][clip]}@{seconds:.2f}" if len(report["clips"]) > 1 else f"{seconds:.2f}"

        events = [(cue.frames.start, cue.name) for cue in self.cues]
        events += [(t["first"], f"jump {moment(*t['from'])}>{moment(*t['to'])}") for t in report["transitions"]]
        lines = [f"{frame / fps:.2f} s: {what}" for frame, what in sorted(events)]
        return "\n".join([f"{len(self) / fps:.2f} s with {len(self.transitions)} transition(s).", *self.notes, *lines])

    def report(self) -> dict[str, Any]:
        """`frames` has [clip index, source seconds] for each output frame, or None inside a transition.

        `positions` and each transition's `nodes` say the same exactly, for editing and continuing the result.
        """
        clips = self.library.clips
        numbers = [np.arange(len(clip.video), dtype=float) for clip in clips]

        def entry(position: float) -> list[float]:
            clip, frame = self.library.source(position)
            return [clip, round(float(np.interp(frame, numbers[clip], clips[clip].video.times)), 6)]

        return {
            "version": REPORT_VERSION,
            "fps": self.library.fps,
            "clips": [clip.video.path.name for clip in clips],
            "library_frames": len(self.library),
            "frames": [None if np.isnan(position) else entry(position) for position in self.positions],
            "cues": [{"name": cue.name, "first": cue.frames[0], "last": cue.frames[-1]} for cue in self.cues],
            "transitions": [
                {
                    "first": t.start,
                    "length": t.length,
                    "from": entry(t.take_off),
                    "to": entry(t.landing),
                    "nodes": [t.take_off, t.landing],
                }
                for t in self.transitions
            ],
            "positions": [None if np.isnan(position) else position for position in self.positions.tolist()],
            "notes": list(self.notes),
            "loop": self.loop,
            "sound": self.sound is not None,
        }
