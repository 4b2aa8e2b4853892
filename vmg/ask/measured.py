"""Everything that is measured in a clip. It is kept in the analysis cache, so only the first question pays for it."""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from ..library.cache import cached
from ..mocap.landmarks import unit
from ..progress import Progress, silent
from ..tracking import skeleton
from .clip import MotionClip
from .events.event import Event, chains
from .events.find import find_events, repeating
from .query import Mention
from .track import FPS, Track
from .vocabulary import KINDS

_VERSION = 2  # of what is measured
_PAUSE = 2.0  # seconds between two repetitions of one bout
_ABOUT_TURN = 2.7  # radians
JOINTS = {  # the angle at the middle one, which is 180° when they are in line
    "knee": (skeleton.HIPS, skeleton.KNEES, skeleton.ANKLES),
    "hip": (skeleton.SHOULDERS, skeleton.HIPS, skeleton.KNEES),
    "elbow": (skeleton.SHOULDERS, skeleton.ELBOWS, skeleton.WRISTS),
    "shoulder": (skeleton.HIPS, skeleton.SHOULDERS, skeleton.ELBOWS),
    "ankle": (skeleton.KNEES, skeleton.ANKLES, skeleton.TOES),
}


@dataclass(frozen=True, eq=False)
class Measured:
    track: Track
    events: tuple[Event, ...]

    @property
    def duration(self) -> float:
        return len(self.track) / FPS

    def shows(self, part: str) -> bool:
        """Whether the arms or the legs are in view for a fair share of the time."""
        joints = {"arm": skeleton.WRISTS, "leg": skeleton.ANKLES}.get(part, skeleton.SHOULDERS)
        return bool(self.track.seen[:, joints].any(1).mean() > 0.2 * self.track.seen.any(1).mean())

    def matching(self, mention: Mention, near: bool = False) -> list[Event]:
        """Those that stand on their own if there are any, or else those that are parts of others."""
        kinds = mention.near if near else self.repeated() if mention.kinds == ("repeat",) else mention.kinds
        if near and not kinds:
            return []
        found = [event for event in self.events if event.kind in kinds or (not kinds and not near and not event.minor)]
        if kinds != ("stand",):
            found = [event for event in found if not event.minor] or found
        found = [event for event in found if fits(event, mention)]
        if mention.index is None:
            return found
        whole = [event for event in found if event.whole] or found
        return whole[mention.index : mention.index + 1 or None]

    def repeated(self) -> tuple[str, ...]:
        """The kind that "a repetition" means here: the one whose repetitions take the most time."""
        spent: dict[str, list[float]] = {}
        for event in self.events:
            if not event.minor and event.whole and event.kind not in ("walk", "run"):
                spent.setdefault(event.kind, []).append(event.end - event.start)
        often = {kind: sum(times) for kind, times in spent.items() if len(times) > 1 and sum(times) > self.duration / 8}
        for kind in ("step",) * any(e.kind in ("walk", "run") for e in self.events) + ("repeat",):
            if not often and not spent.keys() & {"wave"} and any(event.kind == kind for event in self.events):
                return (kind,)
        scores = often or {kind: sum(times) for kind, times in spent.items()}
        return (max(scores, key=scores.__getitem__, default="repeat"),)

    @cached_property
    def actions(self) -> list[Event]:
        """What stands on its own, in order. A walk gives way to a turn in it."""
        main = [event for event in self.events if not event.minor]
        for turn in (event for event in main.copy() if event.kind == "turn"):
            for walk in (e for e in main.copy() if e.kind == "walk" and e.start < turn.peak < e.end):
                main.remove(walk)
                pieces = (walk.start, turn.start), (turn.end, walk.end)
                main += [replace(walk, start=a, end=b, peak=(a + b) / 2) for a, b in pieces if b - a > 1.2]
        return sorted(main, key=lambda event: event.start + event.end)

    def angles(self, joint: str) -> np.ndarray:
        """[T, 2] in degrees, left and right; NaN out of view. For "trunk", its tilt from upright."""
        points, seen = self.track.points, self.track.seen
        if joint == "trunk":
            spine = unit((points[:, skeleton.SHOULDERS] - points[:, skeleton.HIPS]).mean(1, keepdims=True))
            return np.where(seen[:, skeleton.HIPS], np.degrees(np.arccos(spine[..., 1])), np.nan)
        first, middle, last = (points[:, pair] for pair in JOINTS[joint])
        cosines = (unit(first - middle) * unit(last - middle)).sum(-1).clip(-1, 1)
        return np.where(seen[:, JOINTS[joint]].all(1), np.degrees(np.arccos(cosines)), np.nan)


def fits(event: Event, mention: Mention) -> bool:
    """In side, limb and direction. Raising both arms raises the left one too."""
    ways = event.way.split() + ["sideways"] * (event.way in ("left", "right"))
    sides = ("", event.side, *(("left", "right") if event.side == "both" and mention.kinds else ()))
    limb = mention.kinds or not mention.part or KINDS[event.kind].part == mention.part
    goes = mention.way in ("", *ways) or event.kind in ("step", "punch")
    return mention.side in sides and bool(limb) and goes and (not mention.around or event.size > _ABOUT_TURN)


def bouts(events: Iterable[Event]) -> list[list[Event]]:
    """Repetitions of one movement that follow each other, in order."""
    runs: list[list[Event]] = []
    for event in events:
        last = runs[-1][-1] if runs else None
        if last is None or (last.kind, last.side, last.way) != (event.kind, event.side, event.way):
            runs.append([])
        runs[-1].append(event)
    return [bout for run in runs for bout in chains(run, _PAUSE)]


def measurements(clip: MotionClip, progress: Progress = silent) -> Measured | None:
    """None if nobody is in the clip."""

    def write(archive: zipfile.ZipFile) -> None:
        if track := clip.track(progress):
            events = [*find_events(track, progress), *(replace(event, minor=True) for event in repeating(track))]
            archive.writestr("events.json", json.dumps([asdict(event) for event in events]))
            with archive.open("track.npz", "w", force_zip64=True) as file:
                np.savez(
                    file, points=track.points.astype("f4"), seen=track.seen, breaks=track.breaks, filmed=track.filmed
                )

    return cached(f"{clip.key}-measured-v{_VERSION}", write, _read)


def _read(archive: zipfile.ZipFile) -> Measured | None:
    with archive:
        if not archive.namelist():
            return None
        with np.load(io.BytesIO(archive.read("track.npz"))) as stored:
            track = Track(stored["points"], stored["seen"], stored["breaks"], bool(stored["filmed"]))
        return Measured(track, tuple(Event(**event) for event in json.loads(archive.read("events.json"))))
