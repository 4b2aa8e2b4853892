"""Movements of the arms and hands."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...actions.body import FORWARD, OUT, SIDES, UP
from ...actions.describe import arm_movements, episodes
from ...tracking import skeleton
from ..repetitions import repetitions, strokes
from ..track import FPS, TORSO
from .event import Event, chains, event_of, frames_of, in_quick_succession, row_at, spanning
from .person import Person


def find_arms(person: Person) -> Iterator[Event]:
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


def _mirrored(person: Person, event: Event) -> Event:
    """For when the other hand goes along, and only just misses the mark."""
    if event.kind != "raise" or event.side == "both":
        return event
    heights, own = person.body.hands[frames_of(event), :, UP], SIDES.index(event.side)
    apart = np.abs(heights[:, 0] - heights[:, 1]).max()
    return replace(event, side="both") if apart < 0.35 * np.ptp(heights[:, own]) else event


def _arm(person: Person, index: int) -> Iterator[Event]:
    body, side = person.body, SIDES[index]
    hand, elbow = body.hands[:, index], body.elbows[:, index]
    seen = person.track.seen[:, skeleton.WRISTS[index]] | person.track.seen[:, skeleton.ELBOWS[index]]
    length = np.median(np.linalg.norm(elbow, axis=1) + np.linalg.norm(hand - elbow, axis=1))
    others = arm_movements(body, index)
    if person.track.filmed:  # where depth puts the hand far in front of the face
        nose = person.shown(skeleton.INDEXES, index) - person.shown((skeleton.NOSE, skeleton.NOSE), index)
        near = episodes(-np.linalg.norm(nose, axis=1) - (elbow[:, UP] > 0.1), -0.23, -0.3)
        others["face"] = [frames for frames in near if len(frames) > 0.25 * FPS]
    found = [spanning(kind, frames, side) for kind in ("chop", "face") for frames in others[kind]]
    for each in repetitions(hand[:, UP], 0.4):
        out, up, forward = hand[each.peak]
        if up > -0.45 * length and not person.lying[each.peak]:
            bent = up < 0.1 and elbow[each.peak, UP] < -0.75 * np.linalg.norm(elbow[each.peak])
            level = abs(up) < 0.45 * length and np.hypot(out, forward) > 0.7 * length
            way = "" if bent else ("sideways" if out > forward else "forward") if level else "up"
            found.append(replace(event_of("raise", each, each.reached, side, way, each.size * TORSO), height=float(up)))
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
            found.append(event_of("punch", each, each.reached, side, "forward", each.size * TORSO))
    return (event for event in found if seen[row_at(event.peak)])


def _waves(person: Person, index: int) -> Iterator[Event]:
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
        swings = [spanning("wave", frames[way.start : way.stop], SIDES[index]) for way in found if len(way) < FPS]
        for run in chains(swings, 0.7):
            waits = np.array([later.peak - swing.peak for swing, later in zip(run, run[2:], strict=False)])
            even = len(waits) > 1 and np.mean(np.abs(np.log(waits / np.median(waits))) < 0.3) >= 0.7
            lasts, busy = run[-1].end - run[0].start, sum(swing.end - swing.start for swing in run)
            slow = person.track.filmed and len(run) < 6 and lasts > 0.5 * len(run)  # a dancer's arm, more likely
            if even and not slow and busy > 0.5 * lasts and lasts > 0.4 * min(len(frames) / FPS, 5):
                span = range(max(row_at(run[0].start) - 9, 0), min(row_at(run[-1].end) + 9, len(finger)))
                climbs = np.array([np.ptp(finger[frames_of(swing), UP]) for swing in run])
                lifting = np.sum(climbs[[0, -1]] > 1.5 * np.median(climbs) + 0.05)  # the hand going up and down
                yield spanning("wave", span, SIDES[index], size=(len(run) - lifting) // 2)


def find_claps(person: Person) -> Iterator[Event]:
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
            claps.append(event_of("clap", each, True, "both", size=speed * (alike > 0.25 and len(each.top) < FPS / 2)))
    for run in chains(claps, 0.2):  # hands that meet once or twice, gently, are only gesturing
        yield from (
            replace(clap, size=0) for clap in run if (len(run) > 2 and in_quick_succession(run, 0.8)) or clap.size > 3
        )
