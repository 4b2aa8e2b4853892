"""All that a person does, with what is a misreading or only a part of something else sorted out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...actions.body import SIDES
from ...progress import Progress, counted, silent
from ...tracking import skeleton
from ..repetitions import repetitions
from ..track import TORSO, Track
from .arms import find_arms, find_claps
from .body import (
    find_floor,
    find_head,
    find_hops,
    find_jacks,
    find_jumps,
    find_legs,
    find_lowerings,
    find_states,
    find_trunk,
)
from .event import Event, chains, covered, event_of, frames_of, made_minor, row_at
from .gait import find_gait
from .person import Person

_HELD = {"push-up", "pull-up", "sit-up"}  # the body stays in these between two repetitions
_EXERCISES = {*_HELD, "squat", "lunge", "jack", "jump", "kick", "bow", "run"}
# For each kind: the kinds during which it is a misreading, and those of which it is only a part.
_MISREAD = {
    "punch": {*_HELD, "jack", "run", "walk", "kick", "chop"},
    "chop": _EXERCISES - {"squat", "lunge", "bow"},
    "clap": {*_HELD, "squat", "run", "kick", "punch", "chop"},
    "wave": {*_HELD, "squat", "jack", "kick", "punch", "run", "clap"},
    "jump": {*_HELD, "run", "jack", "kick", "punch"},
    "jack": {"kick", "run", "walk", "spin"},
    "bow": {*_HELD, "squat", "lunge", "sit", "stand", "run", "kick", "jump"},
    "squat": {*_HELD, "run", "kick"},
    "lunge": {"run", "kick"},
    "kick": {"run"},
    "knee": {"run", "jump", "lie"},
    "step": {*_HELD, "jump", "jack", "kick", "sit", "squat"},
    "face": {*_EXERCISES, "lie"},
    "turn": _HELD,
    "spin": _HELD,
    "nod": {*_EXERCISES, "walk", "stand", "turn", "spin"},
    "shake": {*_EXERCISES, "walk", "stand", "turn", "spin"},
}
_PART_OF = {
    "raise": {*_EXERCISES, "wave", "punch", "chop", "clap", "walk"},
    "face": {"wave", "punch", "chop", "raise", "curl", "walk"},
    "turn": {"kick", "punch", "chop"},
    "spin": {"kick"},
    "lean": {*_EXERCISES, "sit", "stand", "walk", "chop", "punch", "wave", "raise"},
    "bow": {"walk", "chop", "wave"},
    "squat": {"chop", "walk"},
    "lunge": {"chop", "punch", "walk"},
    "knee": {"walk"},
    "jump": {"walk"},
    "lie": _HELD,
}
# The footwork and the guard around a blow.
_LEADS_TO = {
    **{kind: {"kick", "chop", "punch"} for kind in ("walk", "lunge", "face")},
    "raise": {"kick", "chop"},
    "squat": {"kick"},
}


def find_events(track: Track, progress: Progress = silent) -> list[Event]:
    """In order of their starts."""
    person = Person(track)
    finders = (
        find_gait,
        find_lowerings,
        find_floor,
        find_jumps,
        find_hops,
        find_legs,
        find_trunk,
        find_arms,
        find_claps,
        find_head,
        find_states,
    )
    found = [event for find in counted(finders, "Measuring", len(finders), progress) for event in find(person)]
    found = [event for event in found if track.seen[row_at(event.peak)].any()]
    found += [jack for run in chains(find_jacks(person, found), 1.5) if len(run) > 1 for jack in run]
    walks = chains((event for event in found if event.kind in ("walk", "run")), 0.1)
    long = {event for run in walks if run[-1].end - run[0].start > 2.2 for event in run}
    found = [made_minor(e, within and e not in long) for e, within in _during(found, _LEADS_TO, len(track), 0)]
    found = [
        replace(event, kind="bend", minor=True) if within else event
        for event, within in _during(found, _MISREAD, len(track))
        if not within or event.kind == "bow"
    ]
    found = [made_minor(event, within) for event, within in _during(found, _PART_OF, len(track))]
    return sorted(_lifts_told_apart(found, len(track)), key=lambda event: (event.start, event.end))


def _lifts_told_apart(events: list[Event], length: int) -> Iterator[Event]:
    """A hand that goes up once in a walk is no swing of the arm, and a forearm that does so again and again curls."""
    lifts = [event for event in events if event.kind == "raise"]
    yield from (event for event in events if event.kind != "raise")
    busy = covered(length, (e for e in events if e.kind in _PART_OF["raise"] - {"walk", "run"} and not e.minor))
    for side in (*SIDES, "both"):
        for run in chains((lift for lift in lifts if lift.side == side), 2.5):
            curls = sum(not lift.way and not lift.minor for lift in run) > 2
            for lift in run:
                others = [other.height for other in run if other is not lift]
                alone = lift.whole and lift.height > max([0, *others]) + 0.2 and not busy[row_at(lift.peak)]
                kind, minor = "curl" if curls and not lift.way else "raise", lift.minor and not alone
                way = "up" if not lift.way or (minor and lift.way == "forward") else lift.way
                yield replace(lift, kind=kind, way=way, minor=minor)


def _during(
    events: list[Event], relations: dict[str, set[str]], length: int, share: float = 0.5
) -> Iterator[tuple[Event, bool]]:
    """Each event, and whether one of the kinds that are listed for it goes on at its peak or for over this share."""
    held = chains((event for event in events if event.kind in _HELD), 2.5)
    sets = [*(event for event in events if not event.minor), *(replace(run[0], end=run[-1].end) for run in held)]
    masks = {kind: covered(length, (e for e in sets if e.kind in kinds)) for kind, kinds in relations.items()}
    for event in events:
        mask = masks.get(event.kind)
        yield event, mask is not None and bool(mask[row_at(event.peak)] or mask[frames_of(event)].mean() > share)


def repeating(track: Track) -> list[Event]:
    """The repetitions of the largest change of posture, whatever it is, if they are alike and follow one another."""
    points = track.trusted[:, skeleton.SHOULDERS[0] :]
    pose = ((points - track.trusted[:, skeleton.HIPS].mean(1, keepdims=True)) / TORSO)[:, track.seen[:, 11:].any(0)]
    pose = uniform_filter1d(pose.reshape(len(pose), -1), 5, axis=0)
    if not pose.size:
        return []
    pose -= pose.mean(0)
    axis = np.linalg.eigh(pose.T @ pose)[1][:, -1]
    signal = pose @ axis * np.abs(axis).max()
    signal *= 1 if signal[0] < np.mean(np.percentile(signal, (5, 95))) else -1  # away from the first pose
    found = repetitions(signal, max(0.15, 0.4 * np.ptp(signal)))
    peaks = [each.peak for each in found if each.rose and each.fell]
    waits, unlike = np.diff(peaks), np.linalg.norm(pose[peaks] - np.median(pose[peaks or [0]], axis=0), axis=1)
    if len(peaks) < 2 or waits.std() > 0.35 * waits.mean() or np.median(unlike) > 0.3 * np.ptp(pose @ axis):
        return []
    return [event_of("repeat", each, each.rose and each.fell) for each in found]
