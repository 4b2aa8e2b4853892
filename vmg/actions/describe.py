"""What a stretch of movement shows, measured from the poses and put into words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.signal import find_peaks

from .body import FORWARD, OUT, RUNNING, SIDES, UP, Body

# Each kind's first wording is the one that people see. The others widen what a text can match.
WORDINGS = {
    "still": ("keeps still", "stands and waits", "rests, doing nothing"),
    "walk": ("walks {way}", "steps {way}"),
    "run": ("runs {way}", "moves quickly {way}"),
    "turn": ("turns {way}", "turns around"),
    "spin": ("spins {way}", "twirls around"),
    "jump": ("jumps", "hops off the ground"),
    "crouch": ("crouches", "squats down", "bends the knees and gets low"),
    "sit": ("sits or stays low", "sits down"),
    "bow": ("bows", "bends forward", "leans the upper body down"),
    "lean": ("leans {way}", "tilts sideways"),
    "kick": ("kicks with {leg}", "swings {leg} up"),
    "knee": ("lifts {leg}", "raises a knee", "balances on one foot"),
    "raise": ("raises {arm}", "puts {hand} up", "lifts {hand} high"),
    "lift": ("lifts {hand}", "raises {hand}", "puts {hand} up"),
    "wave": ("waves {hand}", "waves hello or goodbye"),
    "spread": ("holds {arm} out to the side", "spreads {arm} wide", "points to the side"),
    "reach": ("reaches forward with {arm}", "points ahead", "holds out {hand}"),
    "punch": ("punches with {hand}", "thrusts {arm} forward"),
    "chop": ("swings {arm} down hard", "chops downward"),
    "clap": ("claps", "applauds"),
    "face": ("brings {hand} to the face", "touches the head"),
    "gesture": ("gestures with {hand}", "moves {hand} while talking"),
    "nod": ("nods", "moves the head up and down"),
    "shake": ("shakes the head", "looks from side to side"),
    "dance": ("moves the whole body", "dances"),
    "shift": ("moves a little", "shifts and fidgets"),
}
_WAYS = {"forward": "forward", "backward": "backward", "left": "to the left", "right": "to the right", "": ""}


@dataclass(frozen=True)
class Movement:
    kind: str  # a key of WORDINGS
    times: tuple[range, ...] = ()  # the frames of each repetition
    side: str = ""  # of a limb: left, right or both
    way: str = ""  # forward, backward, left or right

    @property
    def count(self) -> int:
        return len(self.times)

    def wordings(self) -> list[str]:
        limb = {"both": "both {}s", "": "the {}"}.get(self.side, f"the {self.side} {{}}")
        words = {part: limb.format(part) for part in ("arm", "hand", "leg")}
        return [wording.format(way=_WAYS[self.way], **words).strip() for wording in WORDINGS[self.kind]]

    def __str__(self) -> str:
        return self.wordings()[0] + {1: "", 2: " twice"}.get(self.count, f" {self.count} times")


def describe(body: Body) -> str:
    """Such as "crouches 5 times, reaches forward with both arms"."""
    return ", ".join(map(str, movements(body)))


def movements(body: Body) -> list[Movement]:
    """At least one, those of the whole body first. Left and right are the person's own."""
    travel = list(_travel(body))
    going = any(move.kind in ("walk", "run") and sum(map(len, move.times)) > len(body) / 2 for move in travel)
    found = [*travel, *([] if going else _trunk_and_legs(body)), *_arms(body, going)]
    if (
        len({move.kind for move in found} - {"face", "lift", "reach"}) >= 4
        and np.median(_pace(body, body.hands)) > 0.8
        and not going
    ):
        found.insert(0, Movement("dance", (range(len(body)),)))
    return found if any(move.kind != "sit" for move in found) else [*found, _small(body)]


def _travel(body: Body) -> Iterator[Movement]:
    velocity = body.smoothed(body.travel, 0.3)
    speed = np.hypot(velocity[:, OUT], velocity[:, FORWARD])
    for frames in episodes(speed, 0.6, 0.35):
        left, _, forward = body[frames].travel.sum(0) / body.fps
        if np.hypot(left, forward) > 1.5:
            way = SIDES[int(left < 0)] if abs(left) > abs(forward) else "forward" if forward > 0 else "backward"
            yield Movement("run" if np.median(speed[frames]) > RUNNING else "walk", (frames,), way=way)
    yield from turns(body)


def turns(body: Body) -> Iterator[Movement]:
    for way, turn in zip(SIDES, (body.turn, -body.turn), strict=True):
        angles = {frames: turn[frames].sum() / body.fps for frames in episodes(body.smoothed(turn, 0.3), 0.4, 0.15)}
        yield from _counted("turn", [frames for frames, angle in angles.items() if 1 < angle < 4.7], way=way)
        yield from _counted("spin", [frames for frames, angle in angles.items() if angle >= 4.7], way=way)


def _trunk_and_legs(body: Body) -> Iterator[Movement]:
    low = episodes(body.crouch, 0.25, 0.15)
    held = [frames for frames in low if np.sum(np.abs(body.travel[frames, UP]) < 0.15) > 1.5 * body.fps]
    lowered = low if np.ptp(body.crouch) > 0.15 else []
    yield from _counted("sit", held if lowered else low)
    yield from _counted("crouch", lowered)
    bent = episodes(body.lean[:, 1] - max(min(body.lean[:, 1].min(), 0.3), 0), 0.35, 0.2)
    yield from _counted("bow", [frames for frames in bent if body.crouch[frames].max() < 0.25])
    for way, lean in zip(SIDES, (body.lean[:, 0], -body.lean[:, 0]), strict=True):
        yield from _counted("lean", episodes(lean, 0.35, 0.15), way=way)
    floor = body.travel[:, UP].cumsum() / body.fps + body.feet[..., UP].min(1)
    flights = episodes(floor - np.median(floor), 0.2, 0.08)
    landed = [frames for frames in flights if frames.start and frames.stop < len(body) and len(frames) < body.fps]
    yield from _counted("jump", [frames for frames in landed if body.travel[frames, UP].max() > 1])
    for index, side in enumerate(SIDES):
        lifts = episodes(body.feet[:, index, UP] - body.feet[:, 1 - index, UP], 0.5, 0.2)
        kicks = [frames for frames in lifts if np.hypot(*body.feet[frames, index][:, [OUT, FORWARD]].T).max() > 1.1]
        yield from _counted("kick", kicks, side)
        yield from _counted("knee", [frames for frames in lifts if frames not in kicks], side)


def _arms(body: Body, going: bool) -> Iterator[Movement]:
    """What both arms do at the same time is said once."""
    left, right = (arm_movements(body, index) for index in range(2))
    for kind in ("wave", "raise") if going else left:
        together = [a for a in left[kind] if any(_overlap(a, b) for b in right[kind])]
        yield from _counted(kind, together, "both")
        for side, own, other in zip(SIDES, (left, right), (right, left), strict=True):
            yield from _counted(kind, [a for a in own[kind] if not any(_overlap(a, b) for b in other[kind])], side)
    apart = np.linalg.norm(body.hands[:, 0] - body.hands[:, 1] * [-1, 1, 1] + [0.65, 0, 0], axis=1)
    claps = [frame for frame in find_peaks(-apart, -0.35, prominence=0.15)[0] if body.hands[frame, :, UP].min() > -0.7]
    if len(claps) > 2 and np.median(np.diff(claps)) < 0.7 * body.fps and not going:
        yield Movement("clap", tuple(range(frame, frame + 1) for frame in claps))


def arm_movements(body: Body, index: int) -> dict[str, list[range]]:
    """The frames of each kind of thing that the left (0) or right (1) arm does."""
    hand, elbow = body.hands[:, index], body.elbows[:, index]
    out, up, forward = hand.T
    length = np.median(np.linalg.norm(elbow, axis=1) + np.linalg.norm(hand - elbow, axis=1))
    shake = body.fingers[:, index] - body.smoothed(body.fingers[:, index], 0.3)
    waves = []
    for frames in episodes(np.minimum(up + 0.4, up - elbow[:, UP] + 0.1), 0.2, 0):
        swings = find_peaks(shake[frames, OUT], prominence=0.05)[0]
        if len(beats := np.diff(swings)) < 2:
            continue
        even = beats[(beats < 1.7 * body.fps) & (np.abs(np.log(beats / np.median(beats))) < 0.3)]
        if len(even) > 1 and even.sum() > 0.4 * len(frames) and np.ptp(body.crouch[frames]) < 0.3:  # not a barbell
            waves.append(frames)
    level = np.abs(up) < 0.5 * length
    reaches = episodes(level * forward / length, 0.75, 0.55)
    stretch, moment = np.linalg.norm(hand, axis=1) / length, round(0.3 * body.fps)
    punches = [
        frames
        for frames in episodes(level * stretch, 0.9, 0.75)
        if len(frames) < 0.7 * body.fps and stretch[max(frames.start - moment, 0) : frames.start + 1].min() < 0.55
    ]
    chops = [
        frames
        for frames in episodes(-np.gradient(up) * body.fps, 6, 1)
        if up[frames.start] > 0.2 and up[frames[-1]] < -0.3 and forward[frames].max() > 0.6 * length
    ]
    waves = [a for a in waves if not any(_overlap(a, b) for b in punches)]
    nose = body.head * [1 - 2 * index, 1, 1] - [0.33, 0, 0]
    lifts = episodes(np.minimum(up + 0.3, up - elbow[:, UP] - 0.15), 0.2, 0)
    others = {
        "raise": [frames for frames in lifts if up[frames].max() > 0.4],
        "lift": [frames for frames in lifts if up[frames].max() <= 0.4],
        "spread": [f for f in episodes(level * out / length, 0.7, 0.5) if len(f) > 0.7 * body.fps],
        "reach": [f for f in reaches if len(f) > 0.7 * body.fps],
        "punch": punches,
        "chop": chops,
        "face": [f for f in episodes(-np.linalg.norm(hand - nose, axis=1), -0.4, -0.5) if len(f) > 0.3 * body.fps],
    }
    calm = {kind: [a for a in runs if not any(_overlap(a, b) for b in waves)] for kind, runs in others.items()}
    return {"wave": waves, **calm}


def _small(body: Body) -> Movement:
    """For when nothing larger happens."""
    whole, sweep = (range(len(body)),), np.ptp(body.hands, axis=0).max(1) > 0.3
    nods, shakes = (find_peaks(-body.head[:, axis], prominence=0.06)[0] for axis in (UP, OUT))
    if sweep.any():
        return Movement("gesture", whole, "both" if sweep.all() else SIDES[sweep.argmax()])
    if len(beats := max(nods, shakes, key=len)) > max(1, 0.7 * len(body) / body.fps):
        return Movement("nod" if beats is nods else "shake", tuple(range(frame, frame + 1) for frame in beats))
    pace = _pace(body, np.hstack([body.hands, body.feet])) + np.linalg.norm(body.travel, axis=1)
    return Movement("still" if np.median(pace) < 0.35 else "shift", whole)


def _pace(body: Body, joints: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.gradient(body.smoothed(joints, 0.1), axis=0), axis=-1).max(1) * body.fps


def episodes(values: np.ndarray, high: float, low: float) -> list[range]:
    """The runs above `low` that reach `high`."""
    edges = np.flatnonzero(np.diff(np.r_[False, values > low, False])).reshape(-1, 2).tolist()
    return [range(start, stop) for start, stop in edges if values[start:stop].max() >= high]


def _counted(kind: str, times: list[range], side: str = "", way: str = "") -> Iterator[Movement]:
    if times:
        yield Movement(kind, tuple(times), side, way)


def _overlap(a: range, b: range) -> bool:
    return min(a.stop, b.stop) - max(a.start, b.start) > min(len(a), len(b)) / 2
