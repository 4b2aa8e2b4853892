"""Answers that are read straight off the track: angles, which limbs move, and where the person faces and goes."""

import math
from dataclasses import replace

import numpy as np

from ..actions.body import SIDES
from ..tracking import skeleton
from .events.event import Event
from .measured import JOINTS, Measured
from .query import Query
from .selection import anchored, asked_about, rows_of
from .track import FPS
from .vocabulary import ARM, LEG
from .wording import Answer, Span, listed, unknown, yes_or_no

ESTIMATE = " From one camera this is an estimate."
_NAMED = {
    "knee": "knees?|legs?",
    "elbow": "elbows?|arms?",
    "hip": "hips?",
    "ankle": "ankles?",
    "shoulder": "shoulders?",
    "trunk": r"trunk|torso|back(?! (?:squat|up|down))|lean\w*",
}
_SCALES = {"trunk": "0° is upright", "shoulder": "0° is hanging", "ankle": "90° is square"}
_LIMBS = {"hand": (skeleton.WRISTS, skeleton.SHOULDERS), "leg": (skeleton.ANKLES, skeleton.HIPS)}
_MOVES = 0.1  # metres
_STRAIGHT = 140  # degrees: a tracker seldom gives more than 160 for a straight limb
_SCREEN = "camera|screen|picture|image|frame|viewer|lens|us"
_WAYS = ("towards the camera", "to the left of the picture", "away from the camera", "to the right of the picture")


def posture(measured: Measured, query: Query) -> Answer | None:
    """None if the question is about something else."""
    subject, closed = query.subjects[0], query.intent == "whether"
    if query.intent == "angle" or (query.intent == "extreme" and query.says("angles?|degrees?")):
        return _angle(measured, query)
    if closed and query.says(rf"^(?:is|are|was|were) (?:\w+ ){{0,2}}(?:{ARM}|{LEG}) (?:\w+ )?(?:bent|straight|locked)"):
        return _bent(measured, query)
    if closed or query.intent == "direction":
        faces = query.says("fac(?:ing|es)|(?:s?he|they|person|i) face|(?:his|her|their|my) back (?:\\w+ )?to")
        if faces and (not closed or query.says(_SCREEN)):
            return _facing(measured, query)
        if query.says(_SCREEN) and query.says(r"(?:mov|walk|run|step|go|com|approach)\w*") and not subject.part:
            return _travel(measured, query)
    if query.intent == "side":
        instant = query.start == query.end and "raise" in subject.kinds
        if instant or query.says("higher|highest|lower"):
            return _higher(measured, query)
        if not query.anchors and not set(subject.kinds) - {"still", "repeat"} and query.rest in ("", "gesture"):
            idle = subject.kinds == ("still",) or query.says("not|never|less|least")
            query = replace(query, subjects=(replace(subject, kinds=()),))
            if idle or query.says("more|most") or not (subject.part and measured.actions):
                return busier(measured, query, idle) if subject.part or idle else _moving(measured, query)
    part = (subject.part or query.says("head")) and query.rest in ("", "head") and not (subject.kinds or subject.way)
    if closed and part and query.says(r"(?:mov|us)(?:e|es|ed|ing)"):
        return _moving(measured, query)
    return None


def busier(measured: Measured, query: Query, idle: bool = False) -> Answer:
    """Which limb travels further, or less far."""
    word = "leg" if query.subjects[0].part == "leg" else "hand"
    places, evidence = _limbs(measured, query, word), _evidence(measured, query, "all movement")
    ways = np.linalg.norm(np.diff(places[::3], axis=0), axis=-1).sum(0)
    if np.ptp(places, axis=0).max() < _MOVES:
        return unknown(f"neither {word} moves much")
    if ways.min() > 0.7 * ways.max():
        return Answer(f"Both {word}s move about as much.", "neither" if idle else f"both {word}s", evidence)
    name = f"{SIDES[ways.argmin() if idle else ways.argmax()]} {word}"
    return Answer(f"{name.capitalize()}. It moves {'less' if idle else 'more'} than the other.", name, evidence)


def _moving(measured: Measured, query: Query) -> Answer:
    names, subject = [], query.subjects[0]
    for word in (word for word in _LIMBS if measured.shows(word.replace("hand", "arm"))):
        moves = np.ptp(_limbs(measured, query, word), axis=0).max(1) > _MOVES
        names += [f"both {word}s"] if moves.all() else [f"{SIDES[index]} {word}" for index in np.flatnonzero(moves)]
    points = measured.track.trusted[_rows(measured, query)]
    head = points[:, skeleton.NOSE] - points[:, skeleton.SHOULDERS].mean(1)
    names += ["head"] * bool(np.ptp(head, axis=0).max() > 0.3 * _MOVES)
    told = f"The person moves {listed([name if 'both' in name else f'the {name}' for name in names]) or 'no limb'}."
    evidence = _evidence(measured, query, "all movement")
    if query.intent != "whether":
        return Answer(told, ", ".join(names), evidence)
    word = {"arm": "hand", "leg": "leg"}.get(subject.part, "head")
    allowed = (f"{subject.side} {word}", *[f"both {word}s"] * (subject.side == "both" or not query.says("only")))
    return _verdict(any(name in allowed if subject.side else word in name for name in names), told, evidence)


def _higher(measured: Measured, query: Query) -> Answer:
    word, rows = "leg" if query.subjects[0].part == "leg" else "hand", _rows(measured, query)
    heights = measured.track.points[rows][:, _LIMBS[word][0], 1].max(0)
    evidence, gap = _evidence(measured, query, "heights"), float(np.ptp(heights))
    if gap < _MOVES:
        return Answer(f"Both {word}s are about as high.", f"both {word}s", evidence)
    low = query.says("lower")
    name = f"{SIDES[heights.argmin() if low else heights.argmax()]} {word}"
    return Answer(
        f"{name.capitalize()}. It is about {100 * gap:.0f} cm {'lower' if low else 'higher'}.", name, evidence
    )


def _facing(measured: Measured, query: Query) -> Answer:
    if not measured.track.filmed:
        return unknown("a motion file has no camera")
    shoulders = measured.track.points[_rows(measured, query)][:, skeleton.SHOULDERS]
    x, _, z = np.median(shoulders[:, 0] - shoulders[:, 1], axis=0)
    way = _WAYS[round(math.atan2(z, x) / (math.pi / 2)) % 4]
    told, evidence = f"The person faces mostly {way}.", _evidence(measured, query, "facing")
    return _verdict(way == _way(query), told, evidence) if query.intent == "whether" else Answer(told, way, evidence)


def _travel(measured: Measured, query: Query) -> Answer:
    """As the camera sees it."""
    if not measured.track.filmed:
        return unknown("a motion file has no camera")
    hips, rows = measured.track.points[:, skeleton.HIPS].mean(1), _rows(measured, query)
    found: list[Span] = []
    for walk in (e for e in measured.events if e.kind in ("walk", "run")):
        if not np.isin(rows_of(measured, walk.start, walk.end), rows).any():
            continue
        x, _, z = np.diff(hips[rows_of(measured, walk.start, walk.end)[[0, -1]]], axis=0)[0]
        ways = [way for way, far in zip(_WAYS, (z, -x, -z, x), strict=True) if far > max(0.25, 0.4 * math.hypot(x, z))]
        found += [(walk.start, walk.end, " and ".join(ways))] * bool(ways)
    if not found:
        searched = _evidence(measured, query, "searched")
        return (
            _verdict(False, "No walk is seen.", searched) if query.intent == "whether" else unknown("no walk is seen")
        )
    told = f"The person goes {', then '.join(way for *_, way in found)}."
    if query.intent == "whether":
        return _verdict(any(_way(query) in way for *_, way in found), told, tuple(found))
    return Answer(told, max(found, key=lambda span: span[1] - span[0])[2], tuple(found))


def _way(query: Query) -> str:
    return next(
        (way for word, way in zip(("left", "away|back", "right"), _WAYS[1:], strict=True) if query.says(word)), _WAYS[0]
    )


def _bent(measured: Measured, query: Query) -> Answer:
    joint, rows = "knee" if query.says(LEG) else "elbow", _rows(measured, query)
    both = np.ma.masked_invalid(measured.angles(joint)[rows])
    if not both.count(0).all():
        return unknown(f"a {joint} is out of view")
    evidence = _evidence(measured, query, f"{joint}s")
    if query.says("than"):
        return unknown(
            f"the left {joint} bends to about {both[:, 0].min():.0f}° and the right to {both[:, 1].min():.0f}°"
        )
    angles = both[:, _sides(query)].mean(1)
    low, high = angles.min(), angles.max()
    told = f"The {joint}'s angle is about {low:.0f}°{f' to {high:.0f}°' * bool(high - low > 5)} (180° is straight)."
    if low < _STRAIGHT - 15 and high > _STRAIGHT + 15:
        return Answer(f"At times. {told}", "sometimes", evidence)
    return _verdict(bool(np.ma.median(angles) < _STRAIGHT) == query.says("bent"), told, evidence)


def _angle(measured: Measured, query: Query) -> Answer | None:
    joint = next((joint for joint, words in _NAMED.items() if query.says(words)), "")
    if not joint:
        return None if query.subjects[0].kinds else unknown(f"name a joint: {', '.join(JOINTS)} or trunk")
    rows = _rows(measured, query)
    angles = np.ma.masked_invalid(measured.angles(joint)[rows][:, _sides(query)]).mean(1)
    if not angles.count():
        return unknown(f"the {joint} is out of view")
    opens = query.says(r"straight\w*|exten\w+|largest|widest|max\w* (?:\w+ )?angle") or (
        joint in ("trunk", "shoulder") and not query.says(r"smallest|min\w*")
    )
    row, lead = (angles.argmax(), "Up to about") if opens else (angles.argmin(), "Down to about")
    held = _events(measured, query)
    if held and held[0].kind in ("raise", "overhead") and joint == "elbow" and not query.says(r"min\w*|smallest"):
        row, lead = np.searchsorted(rows, held[0].peak * FPS).clip(max=len(rows) - 1), "About"
    if angles.mask.any() and angles.mask[row]:
        return unknown(f"the {joint} is out of view")
    time, degrees = rows[row] / FPS, f"{angles[row]:.0f}°"
    text = (
        f"{'About' if len(rows) == 1 else lead} {degrees}, at {time:.1f} s ({_SCALES.get(joint, '180° is straight')})."
    )
    text += f" It ranges from {angles.min():.0f}° to {angles.max():.0f}°." * bool(np.ptp(angles.compressed()) > 5)
    evidence = ((max(time - 0.1, 0), time + 0.1, f"{joint} at {degrees}"),)
    return Answer(text + ESTIMATE * measured.track.filmed, degrees, evidence)


def _events(measured: Measured, query: Query) -> list[Event]:
    """Those during which the posture is asked for."""
    if query.start == query.end:
        return []
    during = [
        event for relation, anchor in query.anchors if relation == "while" for event in anchored(measured, anchor)
    ]
    subject = replace(query.subjects[0], side="")
    return during or (asked_about(measured, query, subject) if subject.kinds and query.intent != "whether" else [])


def _rows(measured: Measured, query: Query) -> np.ndarray:
    start, end = query.start, query.end
    for relation, anchor in query.anchors:
        found = anchored(measured, anchor)
        start = max(start, found[-1].end) if relation == "after" else start
        end = min(end, found[0].start) if relation == "before" else end
    if query.says(r"at the (?:very )?(?:start|beginning|end)(?! of)"):
        start, end = (measured.duration - 0.3, end) if query.says("end") else (0, 0.3)
    windows = [(event.start, event.end) for event in _events(measured, query)] or [(start, end)]
    return np.concatenate([rows_of(measured, *window) for window in windows])


def _limbs(measured: Measured, query: Query, word: str) -> np.ndarray:
    """[T, 2, 2 or 3]: the hands from the shoulders, or the feet from the hips."""
    margin = 0.4 * (query.start == query.end)
    points = measured.track.trusted[
        _rows(measured, replace(query, start=max(query.start - margin, 0), end=query.end + margin))
    ]
    return points[:, _LIMBS[word][0]] - points[:, _LIMBS[word][1]]


def _sides(query: Query) -> list[int]:
    return [index for index, side in enumerate(SIDES) if query.says(side)] or [0, 1]


def _evidence(measured: Measured, query: Query, shows: str) -> tuple[Span, ...]:
    rows = _rows(measured, query)
    return ((rows.min() / FPS, (rows.max() + 1) / FPS, shows),)


def _verdict(true: bool, reason: str, evidence: tuple[Span, ...]) -> Answer:
    return replace(yes_or_no(true, reason), spans=evidence)
