"""Movements of the legs, the trunk and the head, and postures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...actions.body import FORWARD, OUT, SIDES, UP
from ...actions.describe import episodes
from ...tracking import skeleton
from ..repetitions import Repetition, repetitions
from ..track import FPS, TORSO
from .event import Event, chains, covered, event_of, frames_of, made_minor, row_at, spanning
from .person import Person


def find_lowerings(person: Person) -> Iterator[Event]:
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
            yield spanning("sit", range(each.frames.start, low.stop), way="down", whole=each.rose)
        elif drop > 0.5 or ((drop > 0.4 or (each.rose and each.fell)) and not _takes_off(person, each)):
            lowering = event_of(kind, each, each.rose and each.fell, side, "down", drop * TORSO)
            yield made_minor(lowering, drop < 0.4 and kind == "squat" and split[each.peak] > 0.9)
        else:
            continue
        if each.fell and kind != "lunge":
            rising = range(min(low.stop, each.frames.stop - 1), each.frames.stop)
            yield replace(spanning("stand", rising, way="up"), minor=kind != "sit")
    upright = ~seated & (person.tilt < 0.5) & (body.crouch < 0.3) & person.track.seen[:, skeleton.ANKLES].any(1)
    for frames in episodes(body.smoothed(upright.astype(float), 0.1), 0.95, 0.5):
        if seated.mean() <= 0.7:
            yield replace(spanning("upright", frames), minor=True)
    if seated.mean() > 0.7 and np.ptp(person.hips) < 0.4 and not person.lying.any():
        yield spanning("sit", range(len(body)), whole=False)


def _straightens(lean: np.ndarray, each: Repetition) -> bool:
    ways = (lean[each.frames.start : each.top.start + 1], lean[each.top.stop - 1 : each.frames.stop])
    seen = [way.max() for way, shown in zip(ways, (each.rose, each.fell), strict=True) if shown]
    return bool(seen) and min(seen) > lean[each.top].min() + 0.2


def _takes_off(person: Person, each: Repetition) -> bool:
    """Whether a dip is only the start or the landing of a jump."""
    around = slice(max(each.frames.start - FPS // 3, 0), each.frames.stop + FPS // 3)
    floor = (person.hips - person.standing)[around]
    return bool(floor.max() - np.median(floor) > 0.15 and np.abs(person.body.travel[around, UP]).max() > 2)


def find_floor(person: Person) -> Iterator[Event]:
    """Exercises that are not done standing."""
    body = person.body
    hands = body.hands[..., UP].mean(1)
    for each in repetitions(hands, 0.25):
        if person.lying[each.peak] and body.lean[each.peak, 1] > 0.9 and hands[each.frames].min() < -0.5:
            yield event_of("push-up", each, each.rose and each.fell, way="down", size=each.size * TORSO)
    for each in repetitions(np.where(person.standing < 0.6, -person.tilt, -np.pi / 2), 0.25):
        if person.standing[each.frames].max() < 0.5 and body.lean[each.frames, 1].min() < -0.9:
            yield event_of("sit-up", each, each.reached, way="up")
    for each in repetitions(person.hips, 0.3):
        hang, lift = hands[each.frames], person.hips[each.frames]
        if hang.max() > 0.6 and hands[each.peak] < hang.max() - 0.3 and np.ptp(hang + lift) < 0.7 * each.size:
            yield event_of("pull-up", each, each.reached, way="up", size=each.size * TORSO)
    for frames in episodes(body.smoothed(person.lying.astype(float), 0.3), 0.95, 0.5):
        yield spanning("lie", frames)


def find_jumps(person: Person) -> Iterator[Event]:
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
                yield event_of("jump", replace(each, frames=air), each.rose and each.fell, way="up", size=height)


def find_hops(person: Person) -> Iterator[Event]:
    """Quick, low jumps in a row, as over a rope. The feet hardly rise, but the hips turn as only in free fall."""
    speed, floor = (np.pad(v, 6, "edge") for v in (person.body.travel[:, UP], person.hips - person.standing))
    taken, hops = covered(len(person.body), find_jumps(person)), []
    for each in repetitions(person.hips, 0.08):
        around = slice(each.peak, each.peak + 13)
        fall, lift = speed[around][4] - speed[around][8], floor[around][6] - floor[around].min()
        if fall * FPS / 4 > 12.5 and lift > 0.03 and len(each.frames) < 0.8 * FPS and not person.lying[each.peak]:
            hops.append(event_of("jump", each, each.rose and each.fell, way="up", size=lift * TORSO))
    return (hop for run in chains(hops, 0.3) if len(run) > 3 for hop in run if not taken[row_at(hop.peak)])


def find_jacks(person: Person, found: list[Event]) -> Iterator[Event]:
    for event in found:
        if event.kind == "raise" and event.side == "both" and event.end - event.start < 2.5:
            frames = frames_of(event)
            apart, hands = person.apart[frames, OUT], person.body.hands[frames, :, UP].mean(1)
            if np.ptp(apart) > 0.35 and np.corrcoef(apart, hands)[0, 1] > 0.6:
                yield replace(event, kind="jack", way="", minor=False)


def find_legs(person: Person) -> Iterator[Event]:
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
                yield event_of(kind, each, each.reached, side, way, each.size * TORSO)


def find_trunk(person: Person) -> Iterator[Event]:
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
            yield event_of("bow", each, each.reached, way="forward", size=each.size)
    for way, sign in zip(SIDES, (1, -1), strict=True):
        for each in repetitions(np.maximum(sign * lean[:, 0], 0), 0.3):
            if not person.lying[each.peak]:
                yield event_of("lean", each, each.reached, way=way, size=each.size)


def find_head(person: Person) -> Iterator[Event]:
    points = person.track.points
    nose = (points[:, skeleton.NOSE] - points[:, skeleton.EARS].mean(1)) / TORSO
    for kind, signal, least in (("nod", -nose[:, UP], 0.04), ("shake", person.body.head[:, OUT], 0.1)):
        for each in repetitions(person.body.smoothed(signal, 0.05), least):
            if each.rose and each.fell and len(each.frames) < 1.2 * FPS:
                yield replace(event_of(kind, each, True), minor=True)


def find_states(person: Person) -> Iterator[Event]:
    """Postures, which are never what the person does, but can be asked about."""
    track, joints = person.track, (skeleton.NOSE, *skeleton.SHOULDERS, *skeleton.INDEXES, *skeleton.ANKLES)
    points = person.body.smoothed(track.trusted, 0.1) / TORSO
    speed = (np.linalg.norm(np.gradient(points[:, joints], axis=0), axis=-1) * track.seen[:, joints]).max(1) * FPS
    for frames in episodes(np.where(track.seen.any(1), -speed, -1), -0.12, -0.3):
        yield from [replace(spanning("still", frames), minor=True)] * (len(frames) >= 0.5 * FPS)
    over = (points[:, skeleton.WRISTS, UP] - points[:, skeleton.EARS, UP].max(1, keepdims=True)) * ~person.lying[
        :, None
    ]
    for frames in episodes(over.max(1), 0.15, 0):
        side = "both" if over[frames].min(1).max() > 0.1 else SIDES[over[frames].max(0).argmax()]
        yield replace(spanning("overhead", frames, side, "up"), minor=True)
