"""What a person does and when, measured from their track.

Each kind of movement has one quantity that rises and falls with it, in torso lengths or radians, and a test of the
posture at its peak. Heights come from the picture, and so hold from any side; depth is trusted as little as possible.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..actions.body import FORWARD, OUT, RUNNING, SIDES, UP, Body, measure
from ..actions.describe import arm_movements, episodes, turns
from ..progress import Progress, counted, silent
from ..tracking import skeleton
from .repetitions import Repetition, repetitions, strokes
from .track import FPS, TORSO, Track

_WAYS = ("left", "forward left", "forward", "forward right", "right", "backward")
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


@dataclass(frozen=True)
class Event:
    """One repetition of one movement. Times are in seconds."""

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


def find_events(track: Track, progress: Progress = silent) -> list[Event]:
    """In order of their starts."""
    person = _Person(track)
    finders = (_gait, _lowerings, _floor, _jumps, _hops, _legs, _trunk, _arms, _claps, _head, _states)
    found = [event for find in counted(finders, "Measuring", len(finders), progress) for event in find(person)]
    found = [event for event in found if track.seen[_row(event.peak)].any()]
    found += [jack for run in chains(_jacks(person, found), 1.5) if len(run) > 1 for jack in run]
    walks = chains((event for event in found if event.kind in ("walk", "run")), 0.1)
    long = {event for run in walks if run[-1].end - run[0].start > 2.2 for event in run}
    found = [_minor(e, within and e not in long) for e, within in _during(found, _LEADS_TO, len(track), 0)]
    found = [
        replace(event, kind="bend", minor=True) if within else event
        for event, within in _during(found, _MISREAD, len(track))
        if not within or event.kind == "bow"
    ]
    found = [_minor(event, within) for event, within in _during(found, _PART_OF, len(track))]
    return sorted(_lifts_told_apart(found, len(track)), key=lambda event: (event.start, event.end))


def _lifts_told_apart(events: list[Event], length: int) -> Iterator[Event]:
    """A hand that goes up once in a walk is no swing of the arm, and a forearm that does so again and again curls."""
    lifts = [event for event in events if event.kind == "raise"]
    yield from (event for event in events if event.kind != "raise")
    busy = _mask(length, (e for e in events if e.kind in _PART_OF["raise"] - {"walk", "run"} and not e.minor))
    for side in (*SIDES, "both"):
        for run in chains((lift for lift in lifts if lift.side == side), 2.5):
            curls = sum(not lift.way and not lift.minor for lift in run) > 2
            for lift in run:
                others = [other.height for other in run if other is not lift]
                alone = lift.whole and lift.height > max([0, *others]) + 0.2 and not busy[_row(lift.peak)]
                kind, minor = "curl" if curls and not lift.way else "raise", lift.minor and not alone
                way = "up" if not lift.way or (minor and lift.way == "forward") else lift.way
                yield replace(lift, kind=kind, way=way, minor=minor)


def _during(
    events: list[Event], relations: dict[str, set[str]], length: int, share: float = 0.5
) -> Iterator[tuple[Event, bool]]:
    """Each event, and whether one of the kinds that are listed for it goes on at its peak or for over this share."""
    held = chains((event for event in events if event.kind in _HELD), 2.5)
    sets = [*(event for event in events if not event.minor), *(replace(run[0], end=run[-1].end) for run in held)]
    masks = {kind: _mask(length, (e for e in sets if e.kind in kinds)) for kind, kinds in relations.items()}
    for event in events:
        mask = masks.get(event.kind)
        yield event, mask is not None and bool(mask[_row(event.peak)] or mask[_frames(event)].mean() > share)


def repeating(track: Track) -> list[Event]:
    """The repetitions of the largest change of posture, whatever it is, if they are alike and follow one another."""
    points = track.points[:, skeleton.SHOULDERS[0] :]
    pose = ((points - track.points[:, skeleton.HIPS].mean(1, keepdims=True)) / TORSO)[:, track.seen[:, 11:].any(0)]
    pose = uniform_filter1d(pose[..., : 2 if track.filmed else 3].reshape(len(pose), -1), 5, axis=0)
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
    return [_event("repeat", each, each.rose and each.fell) for each in found]


class _Person:
    """The quantities that several kinds of movement share, one row per frame."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self.legs = bool(track.seen[:, skeleton.KNEES].any())
        self.body: Body = measure(track.points, FPS)
        self.hips = self.body.travel[:, UP].cumsum() / FPS  # their height in the room
        self.standing = -self.body.feet[..., UP].min(1)  # their height over the lower foot
        if track.seen[:, skeleton.ANKLES].mean() < 0.5:
            self.standing = -2 * self.body.knees[..., UP].min(1)
        spine = (track.points[:, skeleton.SHOULDERS] - track.points[:, skeleton.HIPS]).mean(1)
        self.tilt = self.body.smoothed(np.arctan2(np.hypot(*spine[:, ::2].T), spine[:, UP]), 0.05)
        self.lying = self.standing < np.select([self.tilt > 0.95, self.tilt > 0.3], [1, 0.45], 0.2)
        self.apart = self.body.feet[:, 0] - self.body.feet[:, 1] * (-1, 1, 1)  # the left foot from the right

    def shown(self, joints: tuple[int, int], index: int) -> np.ndarray:
        """A joint of the left (0) or right (1) arm from its shoulder, without the depth if that is estimated."""
        points = self.track.points[..., : 2 if self.track.filmed else 3] / TORSO
        return self.body.smoothed(points[:, joints[index]] - points[:, skeleton.SHOULDERS[index]], 0.04)


def _gait(person: _Person) -> Iterator[Event]:
    body, steps = person.body, list(_steps(person))
    yield from steps
    velocity = body.smoothed(body.travel, 0.25)
    speed = np.hypot(velocity[:, OUT], velocity[:, FORWARD])
    stepping = uniform_filter1d(_mask(len(body), steps).astype(float), FPS) > 0.1
    if person.legs:
        speed *= stepping
    elif person.track.filmed:  # a change of size is more often a lean than a walk
        speed = np.abs(body.smoothed(np.gradient(person.track.points[:, skeleton.HIPS[0], 0]), 0.25)) * FPS / TORSO
    going = np.zeros(len(body), bool)
    for frames in episodes(speed, 0.55, 0.35):
        distance, count = np.hypot(*body[frames].travel.sum(0)[::2]) / FPS, sum(_row(s.peak) in frames for s in steps)
        going[frames] = distance > 0.7 and count > 1 if person.legs else distance > 2
    bearing = np.degrees(np.arctan2(*body.smoothed(velocity, 0.4)[:, ::2].T))
    straight = np.where(np.abs(body.smoothed(body.turn, 0.8)) > 0.15, 40, 40 if person.track.filmed else 16)
    aside = np.digitize(np.abs(bearing), (60, 125)) + (np.abs(bearing) > straight)
    ways = np.where(aside == 3, 5, 2 - np.sign(bearing).astype(int) * aside)
    # A runner's hips are highest when the feet are furthest apart, and a walker's are lowest.
    bounce, stride = (v - body.smoothed(v, 0.25) for v in (person.hips, np.abs(person.apart[:, FORWARD])))
    together, *spreads = body.smoothed(np.column_stack([bounce * stride, bounce**2, stride**2]), 0.4).T
    springy = together / np.sqrt(spreads[0] * spreads[1] + 1e-9)
    flights = [run for run in chains([*_jumps(person), *_hops(person)], 0.15) if len(run) > 3]
    flying = _mask(len(body), (replace(run[0], end=run[-1].end) for run in flights if _quick(run, 0.45)))
    running = (speed > RUNNING - springy * np.where(springy > 0, 1.5, 0.8)) | (flying & (speed > RUNNING / 2))
    labels = np.where(going, ways + 10 * running, -1)
    for run in chains(steps, 0.7):  # on the spot, on a treadmill, or with the camera going along
        frames = range(_row(run[0].start), _row(run[-1].end))
        alternating = sum(a.side != b.side for a, b in pairwise(run)) > 0.7 * (len(run) - 1)
        if len(run) >= 4 and alternating and going[frames].mean() < 0.3:
            labels[frames] = len(_WAYS) + 10 * (len(run) / len(frames) * FPS > 2.4 and springy[frames].mean() > -0.2)
    for frames in episodes((labels >= 0) * 1.0, 1, 0):  # a run starts and ends at a walking pace
        if np.mean(labels[frames] >= 10) > 0.4 and np.sum(labels[frames] < 10) < 2 * FPS:
            labels[frames] = labels[frames] % 10 + 10
    for label, frames in _lasting(labels, round(0.7 * FPS)):
        if label >= 0:
            way = (*_WAYS, "")[label % 10]
            distance = speed[frames].sum() / FPS * TORSO * bool(way)
            yield _spanning("run" if label >= 10 else "walk", frames, way=way, size=distance)
    toes = (person.track.points[:, skeleton.TOES] - person.track.points[:, skeleton.HEELS]).sum(1)
    footing = np.unwrap(np.arctan2(*body.smoothed(toes, 0.15)[:, ::2].T))
    for move in turns(body):
        for frames in move.times:
            if not any(row in frames for row in person.track.breaks):
                angle = abs(body.turn[frames].sum()) / FPS
                twists = angle < 2 and person.legs and not going[frames].any() and np.ptp(footing[frames]) < 0.9
                turn = _spanning(move.kind, frames, way=move.way, size=angle)
                yield replace(turn, minor=bool(twists), walking=bool(going[frames].mean() > 0.5))


def _steps(person: _Person) -> Iterator[Event]:
    """A step passes one foot by the other, parts or closes them sideways, or lifts one and puts it back."""
    apart, taken = person.apart, person.lying | (person.standing < 0.7 * np.percentile(person.standing, 90))
    lifts = [each.frames for sign in (1, -1) for each in repetitions(np.maximum(sign * apart[:, UP], 0), 0.25)]
    passes = strokes(apart[:, FORWARD], 0.6 if person.track.filmed else 0.35)
    for found in (passes, strokes(apart[:, OUT], 0.3), lifts):
        fresh = [frames for frames in found if taken[frames].mean() < 0.3 and len(frames) < 2 * FPS]
        for frames in fresh:
            feet = person.track.points[frames][:, skeleton.ANKLES]
            if person.track.filmed and found is passes:
                side = int(apart[frames[-1], FORWARD] < apart[frames[0], FORWARD])
            else:
                side = int(np.linalg.norm(np.ptp(feet, axis=0), axis=-1).argmax())
            yield replace(_spanning("step", frames, SIDES[side]), minor=True)
            taken[max(frames.start - 3, 0) : frames.stop + 3] = True


def _lowerings(person: _Person) -> Iterator[Event]:
    """Squats, lunges and sitting. A sitter rests at the bottom, or straightens their back there."""
    body, standing, split = person.body, person.standing, np.hypot(*person.apart[:, ::2].T)
    seated = (body.knees[..., UP].min(1) > -0.6) & (split < 1.1) & (person.tilt < 0.8)
    lowness = body.knees[..., UP].min(1) - standing / 2  # by the thighs too, since a sitter's feet wander
    found = repetitions(lowness, 0.25) if person.legs else repetitions(-person.hips, 0.45)
    for each in found:
        drop = np.ptp((standing if person.legs else person.hips)[each.frames])
        if person.lying[each.frames].mean() > 0.6 or min(drop, np.ptp(person.hips[each.frames])) < max(0.22, drop / 2):
            continue
        level = np.flatnonzero(person.hips[each.frames] < person.hips[each.frames].min() + 0.25 * drop)
        low = each.frames[level[0] : level[-1] + 1]
        lean, rests = body.lean[:, 1], np.sum(np.abs(body.travel[low, UP]) < 0.12) / FPS
        upright = lean[low].min() < 0.4 and seated[low].mean() > 0.5
        sits = upright and (rests > max(0.6, 0.3 * len(each.frames) / FPS) or _straightens(lean, each))
        if split[each.peak] > 1.25 and np.median(standing[low]) < 1.35:
            kind, side = "lunge", SIDES[int(body.knees[each.peak, :, UP].argmax())]
        else:
            kind, side = "sit" if sits and np.median(standing[low]) > 0.6 else "squat", ""
        if kind == "sit":
            yield _spanning("sit", range(each.frames.start, low.stop), way="down", whole=each.rose)
        elif drop > 0.5 or ((drop > 0.4 or (each.rose and each.fell)) and not _takes_off(person, each)):
            lowering = _event(kind, each, each.rose and each.fell, side, "down", drop * TORSO)
            yield _minor(lowering, drop < 0.4 and kind == "squat" and split[each.peak] > 0.9)
        else:
            continue
        if each.fell and kind != "lunge":
            rising = range(min(low.stop, each.frames.stop - 1), each.frames.stop)
            yield replace(_spanning("stand", rising, way="up"), minor=kind != "sit")
    upright = ~seated & (person.tilt < 0.5) & (body.crouch < 0.3) & person.track.seen[:, skeleton.ANKLES].any(1)
    for frames in episodes(body.smoothed(upright.astype(float), 0.1), 0.95, 0.5):
        if seated.mean() <= 0.7:
            yield replace(_spanning("upright", frames), minor=True)
    if seated.mean() > 0.7 and np.ptp(person.hips) < 0.4 and not person.lying.any():
        yield _spanning("sit", range(len(body)), whole=False)


def _straightens(lean: np.ndarray, each: Repetition) -> bool:
    ways = (lean[each.frames.start : each.top.start + 1], lean[each.top.stop - 1 : each.frames.stop])
    seen = [way.max() for way, shown in zip(ways, (each.rose, each.fell), strict=True) if shown]
    return bool(seen) and min(seen) > lean[each.top].min() + 0.2


def _takes_off(person: _Person, each: Repetition) -> bool:
    """Whether a dip is only the start or the landing of a jump."""
    around = slice(max(each.frames.start - FPS // 3, 0), each.frames.stop + FPS // 3)
    floor = (person.hips - person.standing)[around]
    return bool(floor.max() - np.median(floor) > 0.15 and np.abs(person.body.travel[around, UP]).max() > 2)


def _floor(person: _Person) -> Iterator[Event]:
    """Exercises that are not done standing."""
    body = person.body
    hands = body.hands[..., UP].mean(1)
    for each in repetitions(hands, 0.25):
        if person.lying[each.peak] and body.lean[each.peak, 1] > 0.9 and hands[each.frames].min() < -0.5:
            yield _event("push-up", each, each.rose and each.fell, way="down", size=each.size * TORSO)
    for each in repetitions(np.where(person.standing < 0.6, -person.tilt, -np.pi / 2), 0.25):
        if person.standing[each.frames].max() < 0.5 and body.lean[each.frames, 1].min() < -0.9:
            yield _event("sit-up", each, each.reached, way="up")
    for each in repetitions(person.hips, 0.3):
        hang, lift = hands[each.frames], person.hips[each.frames]
        if hang.max() > 0.6 and hands[each.peak] < hang.max() - 0.3 and np.ptp(hang + lift) < 0.7 * each.size:
            yield _event("pull-up", each, each.reached, way="up", size=each.size * TORSO)
    for frames in episodes(body.smoothed(person.lying.astype(float), 0.3), 0.95, 0.5):
        yield _spanning("lie", frames)


def _jumps(person: _Person) -> Iterator[Event]:
    """The lower foot and the hips both rise, and the hips fall back at something like the rate of gravity."""
    floor = person.hips - person.standing
    flight = floor - uniform_filter1d(np.minimum(floor, person.body.smoothed(floor, 0.5)), FPS)
    speeds = person.body.travel[:, UP], np.gradient(floor) * FPS
    for each in repetitions(flight, 0.1):
        before, after = slice(max(each.peak - FPS // 2, 0), each.peak + 1), slice(each.peak, each.peak + FPS // 2)
        hips, feet = (min(speed[before].max(), -speed[after].min()) for speed in speeds)
        quick = (hips > 0.9 and feet > 0.5) or (flight[each.peak] > 0.4 and hips > 0.5)  # or in slow motion
        if quick and flight[each.peak] > 0.06 and len(each.top) < FPS / 2 and not person.lying[each.peak]:
            air = range(max(each.frames.start, each.peak - FPS // 2), min(each.frames.stop, each.peak + FPS // 2))
            if not any(row in air for row in person.track.breaks):
                height = np.ptp(floor[air]) * TORSO
                yield _event("jump", replace(each, frames=air), each.rose and each.fell, way="up", size=height)


def _hops(person: _Person) -> Iterator[Event]:
    """Quick, low jumps in a row, as over a rope. The feet hardly rise, but the hips turn as only in free fall."""
    speed, floor = (np.pad(v, 6, "edge") for v in (person.body.travel[:, UP], person.hips - person.standing))
    taken, hops = _mask(len(person.body), _jumps(person)), []
    for each in repetitions(person.hips, 0.08):
        around = slice(each.peak, each.peak + 13)
        fall, lift = speed[around][4] - speed[around][8], floor[around][6] - floor[around].min()
        if fall * FPS / 4 > 12.5 and lift > 0.03 and len(each.frames) < 0.8 * FPS and not person.lying[each.peak]:
            hops.append(_event("jump", each, each.rose and each.fell, way="up", size=lift * TORSO))
    return (hop for run in chains(hops, 0.3) if len(run) > 3 for hop in run if not taken[_row(hop.peak)])


def _jacks(person: _Person, found: list[Event]) -> Iterator[Event]:
    for event in found:
        if event.kind == "raise" and event.side == "both" and event.end - event.start < 2.5:
            frames = _frames(event)
            apart, hands = person.apart[frames, OUT], person.body.hands[frames, :, UP].mean(1)
            if np.ptp(apart) > 0.35 and np.corrcoef(apart, hands)[0, 1] > 0.6:
                yield replace(event, kind="jack", way="", minor=False)


def _legs(person: _Person) -> Iterator[Event]:
    body = person.body
    for index, side in enumerate(SIDES):
        foot, knee = body.feet[:, index], body.knees[:, index]
        reach = np.hypot(foot[:, OUT], foot[:, FORWARD])
        for each in repetitions(np.maximum(foot[:, UP] - body.feet[:, 1 - index, UP], 0), 0.35):
            high = each.frames[int(np.argmax(reach[each.frames] + foot[each.frames, UP]))]
            out, up, forward = foot[high]
            way = side if abs(out) > abs(forward) else "forward" if forward > 0 else "backward"
            kicks = reach[high] > 1.1 and up - body.feet[high, 1 - index, UP] > (0.8 if way == "backward" else 0.4)
            if not person.lying[each.peak] and (kicks or knee[each.frames, UP].max() > -0.5):
                kind, way = ("kick", way) if kicks else ("knee", "up")
                yield _event(kind, each, each.reached, side, way, each.size * TORSO)


def _trunk(person: _Person) -> Iterator[Event]:
    lean = person.body.lean
    for each in repetitions(lean[:, 1], 0.35 if person.track.filmed else 0.25):
        drop = np.ptp(person.body.head[each.frames, UP] + np.cos(person.tilt[each.frames]))
        bent = np.ptp(person.tilt[each.frames]) > 0.6 * each.size and (drop > 0.2 or not person.track.filmed)
        if (
            bent
            and (each.rose or person.track.seen[each.peak, skeleton.ANKLES].all())
            and lean[each.peak, 1] > 0.3
            and not person.lying[each.peak]
        ):
            yield _event("bow", each, each.reached, way="forward", size=each.size)
    for way, sign in zip(SIDES, (1, -1), strict=True):
        for each in repetitions(np.maximum(sign * lean[:, 0], 0), 0.3):
            if not person.lying[each.peak]:
                yield _event("lean", each, each.reached, way=way, size=each.size)


def _arms(person: _Person) -> Iterator[Event]:
    """What both arms do at the same time is one event."""
    left, right = (list(_arm(person, index)) for index in range(2))
    for event in left:
        if twin := next((other for other in right if _together(event, other)), None):
            right.remove(twin)
            start, end = min(event.start, twin.start), max(event.end, twin.end)
            event = replace(event, side="both", start=start, end=end, way=max(event.way, twin.way))
        if (event.kind, event.side) != ("punch", "both"):
            yield _mirrored(person, event)
    yield from (_mirrored(person, event) for event in right)


def _together(a: Event, b: Event) -> bool:
    shared, lengths = min(a.end, b.end) - max(a.start, b.start), (a.end - a.start, b.end - b.start)
    return a.kind == b.kind and shared > max(0.6 * min(lengths), 0.4 * max(lengths))


def _mirrored(person: _Person, event: Event) -> Event:
    """For when the other hand goes along, and only just misses the mark."""
    if event.kind != "raise" or event.side == "both":
        return event
    heights, own = person.body.hands[_frames(event), :, UP], SIDES.index(event.side)
    apart = np.abs(heights[:, 0] - heights[:, 1]).max()
    return replace(event, side="both") if apart < 0.35 * np.ptp(heights[:, own]) else event


def _arm(person: _Person, index: int) -> Iterator[Event]:
    body, side = person.body, SIDES[index]
    hand, elbow = body.hands[:, index], body.elbows[:, index]
    seen = person.track.seen[:, skeleton.WRISTS[index]] | person.track.seen[:, skeleton.ELBOWS[index]]
    length = np.median(np.linalg.norm(elbow, axis=1) + np.linalg.norm(hand - elbow, axis=1))
    others = arm_movements(body, index)
    if person.track.filmed:  # where depth puts the hand far in front of the face
        nose = person.shown(skeleton.INDEXES, index) - person.shown((skeleton.NOSE, skeleton.NOSE), index)
        near = episodes(-np.linalg.norm(nose, axis=1) - (elbow[:, UP] > 0.1), -0.23, -0.3)
        others["face"] = [frames for frames in near if len(frames) > 0.25 * FPS]
    found = [_spanning(kind, frames, side) for kind in ("chop", "face") for frames in others[kind]]
    for each in repetitions(hand[:, UP], 0.4):
        out, up, forward = hand[each.peak]
        if up > -0.45 * length and not person.lying[each.peak]:
            bent = up < 0.1 and elbow[each.peak, UP] < -0.75 * np.linalg.norm(elbow[each.peak])
            level = abs(up) < 0.45 * length and np.hypot(out, forward) > 0.7 * length
            way = "" if bent else ("sideways" if out > forward else "forward") if level else "up"
            found.append(replace(_event("raise", each, each.reached, side, way, each.size * TORSO), height=float(up)))
    found += _waves(person, index)
    stretch, reach = np.linalg.norm(hand, axis=1) / length, np.hypot(hand[:, OUT], hand[:, FORWARD]) / length
    shown = np.hstack([person.shown(joints, index) for joints in (skeleton.WRISTS, skeleton.ELBOWS)])
    for each in repetitions(reach, 0.25):
        outward = slice(max(each.top.start - round(0.35 * FPS), 0), each.peak + 1)
        thrust = (
            np.ptp(shown[outward], axis=0).max() > 0.25
            and stretch[each.peak] - stretch[outward].min() > 0.22
            and np.ptp(hand[outward, UP]) < 0.75 * length
            and hand[max(each.peak - round(0.7 * FPS), 0) : each.peak + 1, UP].max() < 0.7 * length
        )
        if (
            thrust
            and len(each.frames) < 1.3 * FPS
            and reach[each.peak] > 0.75
            and np.gradient(reach)[outward].max() * FPS > 2
        ):
            found.append(_event("punch", each, each.reached, side, "forward", each.size * TORSO))
    return (event for event in found if seen[_row(event.peak)])


def _waves(person: _Person, index: int) -> Iterator[Event]:
    """A hand that stays up, and goes to and fro at an even pace."""
    finger, elbow = person.body.fingers[:, index], person.body.elbows[:, index]
    height = finger[:, UP] - np.maximum(elbow[:, UP], -0.45)
    up = (finger[:, UP] > -0.55) & ((height > 0.15) | (np.linalg.norm(finger, axis=1) > 0.9))
    up &= person.body.lean[:, 1] < 0.7  # in a bow, even hanging hands are as high as the shoulders
    for frames in episodes(up.astype(float), 1, 0):
        if np.median(finger[frames, OUT]) < -0.12 and np.median(finger[frames, UP]) < 0:  # on the chest
            continue
        level = person.shown(skeleton.INDEXES, index)[frames] if person.track.filmed else finger[frames, ::2]
        level = level - person.body.smoothed(level, 0.5)
        across = level @ np.linalg.svd(level, full_matrices=False)[2][0]
        found = strokes(across, 0.1 if person.track.filmed else 0.05)
        swings = [_spanning("wave", frames[way.start : way.stop], SIDES[index]) for way in found if len(way) < FPS]
        for run in chains(swings, 0.7):
            waits = np.array([later.peak - swing.peak for swing, later in zip(run, run[2:], strict=False)])
            even = len(waits) > 1 and np.mean(np.abs(np.log(waits / np.median(waits))) < 0.3) >= 0.7
            lasts, busy = run[-1].end - run[0].start, sum(swing.end - swing.start for swing in run)
            slow = person.track.filmed and len(run) < 6 and lasts > 0.5 * len(run)  # a dancer's arm, more likely
            if even and not slow and busy > 0.5 * lasts and lasts > 0.4 * min(len(frames) / FPS, 5):
                span = range(max(_row(run[0].start) - 9, 0), min(_row(run[-1].end) + 9, len(finger)))
                climbs = np.array([np.ptp(finger[_frames(swing), UP]) for swing in run])
                lifting = np.sum(climbs[[0, -1]] > 1.5 * np.median(climbs) + 0.05)  # the hand going up and down
                yield _spanning("wave", span, SIDES[index], size=(len(run) - lifting) // 2)


def _claps(person: _Person) -> Iterator[Event]:
    points = person.body.smoothed(person.track.points[:, (*skeleton.WRISTS, *skeleton.INDEXES)], 0.02) / TORSO
    between = (points[:, ::2] - points[:, 1::2]).mean(1) * (1, 1, 0.5 if person.track.filmed else 1)
    gap = np.linalg.norm(between, axis=1)
    hands = person.body.hands
    high = (np.abs(hands[..., UP] + 0.2).max(1) < 0.6) & person.track.seen[:, skeleton.WRISTS].all(1)
    closing = -np.gradient(gap) * FPS
    found = [each for each in repetitions(-np.minimum(gap, 1), 0.12) if gap[each.peak] < 0.3 and high[each.peak]]
    claps, wrists = [], [person.shown(skeleton.WRISTS, index) for index in range(2)]
    for each in found:
        speed = closing[max(each.top.start - 6, 0) : each.top.start + 1].max()
        inward = hands[max(each.top.start - 12, 0) : each.peak + 1, :, OUT].max(0) - hands[each.peak, :, OUT]
        swung = abs(person.body.turn[each.peak]) > 1  # the hands pass each other as the body turns
        if each.rose and speed > 0.8 and len(each.top) < FPS and inward.min() > 0.1 * each.size and not swung:
            alike = min(np.ptp(wrist[max(each.top.start - 9, 0) : each.peak + 1], axis=0).max() for wrist in wrists)
            claps.append(_event("clap", each, True, "both", size=speed * (alike > 0.25 and len(each.top) < FPS / 2)))
    for run in chains(claps, 0.2):  # hands that meet once or twice, gently, are only gesturing
        yield from (replace(clap, size=0) for clap in run if (len(run) > 2 and _quick(run, 0.8)) or clap.size > 3)


def _head(person: _Person) -> Iterator[Event]:
    points = person.track.points
    nose = (points[:, skeleton.NOSE] - points[:, skeleton.EARS].mean(1)) / TORSO
    for kind, signal, least in (("nod", -nose[:, UP], 0.04), ("shake", person.body.head[:, OUT], 0.1)):
        for each in repetitions(person.body.smoothed(signal, 0.05), least):
            if each.rose and each.fell and len(each.frames) < 1.2 * FPS:
                yield replace(_event(kind, each, True), minor=True)


def _states(person: _Person) -> Iterator[Event]:
    """Postures, which are never what the person does, but can be asked about."""
    track, joints = person.track, (skeleton.NOSE, *skeleton.SHOULDERS, *skeleton.INDEXES, *skeleton.ANKLES)
    points = person.body.smoothed(track.points[..., : 2 if track.filmed else 3], 0.1) / TORSO
    speed = (np.linalg.norm(np.gradient(points[:, joints], axis=0), axis=-1) * track.seen[:, joints]).max(1) * FPS
    for frames in episodes(np.where(track.seen.any(1), -speed, -1), -0.12, -0.3):
        yield from [replace(_spanning("still", frames), minor=True)] * (len(frames) >= 0.5 * FPS)
    over = (points[:, skeleton.WRISTS, UP] - points[:, skeleton.EARS, UP].max(1, keepdims=True)) * ~person.lying[
        :, None
    ]
    for frames in episodes(over.max(1), 0.15, 0):
        side = "both" if over[frames].min(1).max() > 0.1 else SIDES[over[frames].max(0).argmax()]
        yield replace(_spanning("overhead", frames, side, "up"), minor=True)


def _lasting(labels: np.ndarray, least: int) -> Iterator[tuple[int, range]]:
    """Runs of one label. A short run between or beside longer ones takes a neighbour's, unless it is all there is."""
    labels = labels.copy()
    for frames in episodes(labels + 1.0, 1, 0):
        part = labels[frames]
        edges = np.r_[0, np.flatnonzero(np.diff(part)) + 1, len(part)]
        lengths = np.repeat(np.diff(edges), np.diff(edges))
        long = np.flatnonzero(lengths >= min(least, lengths.max()))
        labels[frames] = part[long[np.interp(range(len(part)), long, range(len(long))).round().astype(int)]]
    start = 0
    for label, run in groupby(labels.tolist()):
        yield label, range(start, start := start + len(list(run)))


def chains(events: Iterable[Event], pause: float) -> list[list[Event]]:
    """In order, parted wherever more than so many seconds lie between two."""
    runs: list[list[Event]] = []
    for event in sorted(events, key=lambda event: event.start):
        if not runs or event.start - runs[-1][-1].end > pause:
            runs.append([])
        runs[-1].append(event)
    return runs


def _quick(run: list[Event], seconds: float) -> bool:
    """Whether they come more often than one in so many seconds."""
    return run[-1].peak - run[0].peak < seconds * (len(run) - 1)


def _minor(event: Event, minor: bool) -> Event:
    return replace(event, minor=event.minor or bool(minor))


def _mask(length: int, events: Iterable[Event]) -> np.ndarray:
    mask = np.zeros(length, bool)
    for event in events:
        mask[_frames(event)] = True
    return mask


def _frames(event: Event) -> range:
    return range(_row(event.start), _row(event.end))


def _row(seconds: float) -> int:
    return round(seconds * FPS)


def _event(kind: str, each: Repetition, whole: bool, side: str = "", way: str = "", size: float = 0.0) -> Event:
    return replace(_spanning(kind, each.frames, side, way, size, whole), peak=each.peak / FPS)


def _spanning(kind: str, frames: range, side: str = "", way: str = "", size: float = 0.0, whole: bool = True) -> Event:
    middle = frames[len(frames) // 2]
    return Event(kind, frames.start / FPS, frames.stop / FPS, middle / FPS, side, way, float(size), bool(whole))
