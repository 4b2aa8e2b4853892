"""The parts of an earlier result that a new one keeps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import UserError
from ..library.library import Library
from .cues import Played
from .pacing import SETTLING, settled
from .path import REPORT_VERSION, MotionPath, Transition
from .planner import Passage

_CHANGED = 0.1  # the share of new footage that makes a replacement worth having


@dataclass(frozen=True, eq=False)
class Edit:
    """Replace what `path` shows from `start` to `end` seconds."""

    path: MotionPath
    start: float
    end: float

    @property
    def frames(self) -> range:
        """A loop keeps the frames that close it."""
        fps, count = self.path.library.fps, len(self.path)
        first, stop = (int(np.ceil(min(time * fps, count) - 1e-6)) for time in (self.start, self.end))
        if not 0 <= first < stop:
            raise UserError(f"The range to replace must run forwards, within the result's {count / fps:.2f} s.")
        return range(max(first, self.path.loop), min(stop, count - self.path.loop))


def first_changed(edit: Edit, attempts: Iterable[MotionPath]) -> MotionPath:
    """The first that shows other footage in the range, or plays a cue there."""
    frames = edit.frames
    before = np.round(edit.path.positions[frames])
    for path in attempts:
        shown = np.round(path.positions[frames])
        known = np.isin(shown[np.isfinite(shown), None] + (-1, 0, 1), before).any(1)
        if (~known).sum() > _CHANGED * known.size or set(path.cues) - set(edit.path.cues):
            return path
    if np.array_equal(path.positions, edit.path.positions, equal_nan=True):
        raise UserError("Nothing else fits well between the two ends of that range. Widen it, or ban what it shows.")
    return replace(
        path, notes=(*path.notes, "The range shows much the same footage as before. Widen it for more choice.")
    )


def restored(report: Any, library: Library) -> MotionPath:
    """The path that a report describes. It has no sound."""
    try:
        if report["version"] > REPORT_VERSION:
            raise UserError("The report comes from a newer version of Video Motion Graphs. Update this one.")
        fitting = report["library_frames"] == len(library)
        if fitting:
            transitions = [
                Transition.within(library.shot, t["first"], t["length"], *t["nodes"]) for t in report["transitions"]
            ]
            cues = tuple(Played(cue["name"], range(cue["first"], cue["last"] + 1)) for cue in report["cues"])
            positions = np.array(report["positions"], float)
            path = MotionPath(library, positions, tuple(transitions), cues=cues, loop=bool(report["loop"]))
            fitting = path.report()["frames"] == report["frames"]
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise UserError("That is not a whole report. Give one as the search wrote it, unchanged.") from error
    if not fitting:
        raise UserError("The report was made from other footage. Give the same clips, in order, with the same trims.")
    return path


def head(path: MotionPath, stop: int) -> Passage:
    """The frames before `stop`, and as few more as it takes to stand on a real frame at speed 1."""
    transitions = [t for t in path.transitions if t.start < stop]
    if transitions and transitions[-1].stop >= stop - 1:
        last = transitions[-1]
        return np.r_[path.positions[: last.start], np.full(last.length, np.nan), last.landing], transitions
    soon = [t.start for t in path.transitions if stop <= t.start <= stop + 2 * SETTLING]
    kept = path.positions[:stop]
    more = settled(kept[-1], kept[-1] - kept[-2] if stop > 1 else 1)
    if len(more) and soon:
        return path.positions[: soon[0]], transitions
    return np.r_[kept, more.clip(0, path.library.shot_stop[int(kept[-1])] - 1)], transitions


def tail(path: MotionPath, start: int, hold: int) -> Passage:
    """The frames from `start` on, after as few more as it takes to begin on a real frame at speed 1.

    At least `hold` steps come before its first transition.
    """
    positions = path.positions
    around = [t for t in path.transitions if t.start - 1 <= start < t.stop]
    if around:
        kept = positions[around[0].start - 1 :]
    else:
        more = settled(positions[start], positions[start] - positions[start + 1] if start + 1 < len(path) else -1)
        lately = [t.stop for t in path.transitions if start - 2 * SETTLING <= t.stop <= start]
        more = more.clip(path.library.shot_start[int(positions[start])])
        kept = positions[lately[-1] :] if len(more) and lately else np.r_[more[::-1], positions[start:]]
    if np.isnan(kept[: hold + 1]).any():
        lacking = hold + 1 - int(np.isnan(kept).argmax())
        kept = np.r_[np.arange(max(kept[0] - lacking, path.library.shot_start[int(kept[0])]), kept[0]), kept]
    first = len(path) - len(kept)
    return kept, [replace(t, start=t.start - first) for t in path.transitions if t.stop > start]
