"""Steps, walks, runs and turns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...actions.body import FORWARD, OUT, RUNNING, SIDES, UP
from ...actions.describe import episodes, turns
from ...tracking import skeleton
from ..repetitions import repetitions, strokes
from ..track import FPS, TORSO
from .body import find_hops, find_jumps
from .event import Event, chains, covered, in_quick_succession, row_at, spanning
from .person import Person

_WAYS = ("left", "forward left", "forward", "forward right", "right", "backward")


def find_gait(person: Person) -> Iterator[Event]:
    body, steps = person.body, list(_steps(person))
    yield from steps
    velocity = body.smoothed(body.travel, 0.25)
    speed = np.hypot(velocity[:, OUT], velocity[:, FORWARD])
    stepping = uniform_filter1d(covered(len(body), steps).astype(float), FPS) > 0.1
    if person.legs:
        speed *= stepping
    elif person.track.filmed:  # a change of size is more often a lean than a walk
        speed = np.abs(body.smoothed(np.gradient(person.track.points[:, skeleton.HIPS[0], 0]), 0.25)) * FPS / TORSO
    going = np.zeros(len(body), bool)
    for frames in episodes(speed, 0.55, 0.35):
        distance, count = np.hypot(*body[frames].travel.sum(0)[::2]) / FPS, sum(row_at(s.peak) in frames for s in steps)
        going[frames] = distance > 0.7 and count > 1 if person.legs else distance > 2
    bearing = np.degrees(np.arctan2(*body.smoothed(velocity, 0.4)[:, ::2].T))
    straight = np.where(np.abs(body.smoothed(body.turn, 0.8)) > 0.15, 40, 40 if person.track.filmed else 16)
    aside = np.digitize(np.abs(bearing), (60, 125)) + (np.abs(bearing) > straight)
    ways = np.where(aside == 3, 5, 2 - np.sign(bearing).astype(int) * aside)
    # A runner's hips are highest when the feet are furthest apart, and a walker's are lowest.
    bounce, stride = (v - body.smoothed(v, 0.25) for v in (person.hips, np.abs(person.apart[:, FORWARD])))
    together, *spreads = body.smoothed(np.column_stack([bounce * stride, bounce**2, stride**2]), 0.4).T
    springy = together / np.sqrt(spreads[0] * spreads[1] + 1e-9)
    flights = [run for run in chains([*find_jumps(person), *find_hops(person)], 0.15) if len(run) > 3]
    flying = covered(len(body), (replace(run[0], end=run[-1].end) for run in flights if in_quick_succession(run, 0.45)))
    running = (speed > RUNNING - springy * np.where(springy > 0, 1.5, 0.8)) | (flying & (speed > RUNNING / 2))
    labels = np.where(going, ways + 10 * running, -1)
    for run in chains(steps, 0.7):  # on the spot, on a treadmill, or with the camera going along
        frames = range(row_at(run[0].start), row_at(run[-1].end))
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
            yield spanning("run" if label >= 10 else "walk", frames, way=way, size=distance)
    toes = (person.track.points[:, skeleton.TOES] - person.track.points[:, skeleton.HEELS]).sum(1)
    footing = np.unwrap(np.arctan2(*body.smoothed(toes, 0.15)[:, ::2].T))
    for move in turns(body):
        for frames in move.times:
            if not any(row in frames for row in person.track.breaks):
                angle = abs(body.turn[frames].sum()) / FPS
                twists = angle < 2 and person.legs and not going[frames].any() and np.ptp(footing[frames]) < 0.9
                turn = spanning(move.kind, frames, way=move.way, size=angle)
                yield replace(turn, minor=bool(twists), walking=bool(going[frames].mean() > 0.5))


def _steps(person: Person) -> Iterator[Event]:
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
            yield replace(spanning("step", frames, SIDES[side]), minor=True)
            taken[max(frames.start - 3, 0) : frames.stop + 3] = True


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
