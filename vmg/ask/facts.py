"""Answers from the measurements alone. Whatever is counted, timed, sided or ordered is answered here or not at all."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..tracking import skeleton
from .events import Event
from .measured import JOINTS, Measured, bouts, fits
from .query import ORDINALS, Mention, Query, claimed_count
from .track import FPS
from .vocabulary import KINDS
from .wording import Answer, direction, limb, listed, period, spans, story, unknown

_COMPARISONS = {
    **dict.fromkeys(("more", "over"), operator.gt),
    **dict.fromkeys(("fewer", "less"), operator.lt),
    **{"at least": operator.ge, "at most": operator.le, "": operator.eq},
}
_TRAVEL = ("walk", "run", "turn", "spin")
_ANGULAR = ("turn", "spin", "bow", "lean")
_OPENING, _CLOSING = r"first|start\w*|begin\w*|initial\w*", r"last|end|ends|final\w*|finish\w*"


def fact(measured: Measured, query: Query) -> Answer | None:
    """None if the question is about what is seen rather than about the movement."""
    subject = query.subjects[0]
    if query.intent == "open" or (query.intent in ("whether", "action", "tempo") and query.rest and not subject.kinds):
        return None
    if query.intent == "whether" and not subject.named and not query.says(r"mov\w+"):
        return None
    if query.start > measured.duration:
        return unknown(f"the clip lasts only {measured.duration:.1f} s")
    for mention in (*query.subjects, *(anchor for _, anchor in query.anchors)):
        if mention.unknown:
            return unknown(f"“{mention.unknown}” is not among the movements that are measured")
        parts = {KINDS[kind].part for kind in mention.kinds if kind in KINDS} or {mention.part}
        if not any(map(measured.shows, parts)):
            return unknown(f"the person's {min(parts)}s are out of view")
    for _, anchor in query.anchors:
        if not _anchored(measured, anchor):
            return unknown(f"no {_name(anchor)} is seen in this clip")
    return _ANSWERS[query.intent](measured, query)


def _count(measured: Measured, query: Query) -> Answer:
    if query.says("different|distinct|kinds|types") and query.subjects[0].kinds in ((), ("repeat",)):
        names = list(dict.fromkeys(KINDS[event.kind].name for event in _within(measured, query, measured.actions)))
        return Answer(f"{len(names)}: {listed(names) or 'none'}.", str(len(names)), spans(measured.actions))
    answers = [_counted(measured, query, subject) for subject in query.subjects]
    evidence = tuple(span for answer in answers for span in answer.spans)
    return Answer(" ".join(dict.fromkeys(answer.text for answer in answers)), answers[0].short, evidence)


def _counted(measured: Measured, query: Query, subject: Mention) -> Answer:
    subject = subject if subject.named else replace(subject, kinds=("repeat",))
    events, note = _subject(measured, query, subject), ""
    if not events and (events := _subject(measured, query, subject, near=True)):
        if subject.kinds:
            return Answer(f"0. No {_name(subject)} is seen, but the person {story(events)}.", "0", spans(events))
        note = " That exercise is not recognised, and these are the nearest."
    if not events:
        return replace(_absent(measured, query, subject, "0. "), short="0" if _visible(measured, subject) else "")
    whole = [event for event in events if event.whole]
    kind = KINDS[Counter(event.kind for event in whole or events).most_common(1)[0][0]]
    if cut := len(events) - len(whole):
        note += f" {'Another is' if cut == 1 else 'Others are'} cut off by the clip's start or end, and not counted."
    count, noun = len(whole), kind.one if len(whole) == 1 else kind.many
    if events[0].kind == "wave":
        swings = round(sum(event.size for event in events))
        return Answer(f"{count} {noun}, with {swings} swings to and fro.", str(count), spans(events))
    return Answer(f"{count} {noun}.{note}", str(count), spans(events))


def _whether(measured: Measured, query: Query) -> Answer | None:
    if not query.subjects[0].named or query.subjects[0].kinds == ("still",):
        moves = [event for event in _within(measured, query, measured.actions) if event.whole]
        if not moves and np.ptp(measured.track.points[:, skeleton.WRISTS], axis=0).max() > 0.15:
            told = "moves only in small ways"
        else:
            told = story(moves)
        return _yes(bool(told) != query.subjects[0].named, f"The person {told or 'keeps still'}.", moves)
    found = [_subject(measured, query, subject) for subject in query.subjects]
    events = sorted((event for each in found for event in each), key=lambda event: event.start)
    if not measured.shows("leg") and not events and {"sit", "upright", "lie"} & set(query.subjects[0].kinds):
        return None
    if not events or (not all(found) and not query.says("or")):
        absent = _absent(measured, query, query.subjects[found.index([])], "Neither. " if query.says("or") else "No. ")
        return absent if absent.text.startswith("I") else replace(absent, short=absent.text.partition(".")[0].lower())
    if len(found) > 1 and query.says("or|more|fewer"):
        best = (min if query.says("fewer|less") else max)(found, key=len)
        name = "both" if all(found) and not query.says("more|fewer|less") else KINDS[(best or events)[0].kind].name
        if query.says("or"):
            return Answer(f"{name.capitalize()}. The person {story(events)}.", name, spans(events))
        return _yes(best is found[0] and len(found[0]) != len(found[1]), f"The person {story(events)}.", events)
    if query.says("parallel") and measured.shows("leg"):
        lowest = measured.track.points[[round(event.peak * FPS) for event in events], :, 1]
        deep = int(np.sum(lowest[:, skeleton.HIPS].mean(1) <= lowest[:, skeleton.KNEES].mean(1)))
        return _yes(deep > 0, f"The hips reach the height of the knees in {deep} of {len(events)}.", events)
    if claim := claimed_count(query):
        counted = _counted(measured, query, query.subjects[0])
        return _yes(_COMPARISONS[claim[0]](int(counted.short or 0), claim[1]), counted.text, events)
    if len(found) > 1 and query.says("then") and found[0][0].peak > found[-1][-1].peak:
        return _yes(False, f"The person {story(events)}.", events)
    if query.subjects[0].index in (0, -1) and query.says("(?:first|last)$|the (?:first|last) (?:thing|action)"):
        edge = measured.actions[query.subjects[0].index :][:1]
        return _yes(edge[0].kind == events[0].kind if edge else True, f"The person {story(measured.actions)}.", edge)
    return None if query.rest else _yes(True, f"The person {story(events)}.", events)


def _action(measured: Measured, query: Query) -> Answer:
    events = _within(measured, replace(query, anchors=()), measured.actions)
    if query.subjects[0].named and len(query.subjects) > 1:
        return _whether(measured, replace(query, rest="")) or unknown("none of these is seen")
    events = [event for event in events if fits(event, replace(query.subjects[0], kinds=()))]
    if query.anchors:
        events = _related(measured, query, events)
    elif (index := query.subjects[0].index) is not None and not query.says(_CLOSING):
        events = [*bouts(events)[index:], []][0]
    elif query.says(_OPENING) != query.says(_CLOSING) and events:
        events = bouts(events)[-query.says(_CLOSING)]
    if not events:
        return unknown("no distinct movement is measured there")
    spent = Counter[str]()
    for event in events:
        spent[event.kind] += round(FPS * (event.end - event.start))
    return Answer(f"The person {story(events)}.", KINDS[spent.most_common(1)[0][0]].name, spans(events))


def _order(measured: Measured, query: Query) -> Answer:
    if len(query.subjects) < 2:
        events = _within(measured, query, measured.actions)
        names = [KINDS[bout[0].kind].name for bout in bouts(events)]
        return (
            Answer(f"The person {story(events)}.", ", ".join(names), spans(events))
            if events
            else _action(measured, query)
        )
    found = [_subject(measured, query, subject) for subject in query.subjects]
    if not all(found):
        return unknown(f"no {_name(query.subjects[found.index([])])} is seen in this clip")
    events = sorted((event for each in found for event in each), key=lambda event: event.peak)
    if query.says("before or after|after or before"):
        short = "before" if found[0][0].peak < found[1][0].peak else "after"
    else:
        short = KINDS[events[-query.says("last|later")].kind].name
        if query.says(r"^(?:do|does|did|is|was)") and not query.says("or"):
            short = "yes" if events[-query.says("last|later")] in found[0] else "no"
    return Answer(f"{short.capitalize()}. The person {story(events)}.", short, spans(events))


def _side(measured: Measured, query: Query) -> Answer:
    subject = query.subjects[0]
    events = _chosen(measured, query, lambda event: bool(event.side) and event.kind != "jack")
    if not events and not subject.kinds and not query.anchors:
        return _busier(measured, query)
    if not events:
        return _cannot(measured, query, "it is not done with one limb")
    counts = Counter(map(limb, events)).most_common()
    name, most = counts[0]
    if len(counts) > 1:
        told = listed([f"{'' if 'both' in each else 'the '}{each} {_times(count)}" for each, count in counts])
        same = counts[1][1] == most and not query.says(_OPENING)
        return Answer(f"{told.capitalize()}.", limb(replace(events[0], side="both")) if same else name, spans(events))
    if query.says("arms?|foot|feet") and not query.says("hands?|legs?"):
        name = name.replace("hand", "arm").replace("legs", "feet").replace("leg", "foot")
    return Answer(f"{name.capitalize()}. The person {story(events)}.", name, spans(events))


def _busier(measured: Measured, query: Query) -> Answer:
    """With no distinct movement to go by: which limb travels further."""
    legs, points = query.subjects[0].part == "leg", measured.track.points[_rows(measured, query.start, query.end)]
    ends, roots = (skeleton.ANKLES, skeleton.HIPS) if legs else (skeleton.WRISTS, skeleton.SHOULDERS)
    ways = np.linalg.norm(np.diff((points[:, ends] - points[:, roots])[::3], axis=0), axis=-1).sum(0)
    word, evidence = "leg" if legs else "hand", ((query.start, min(query.end, measured.duration), "all movement"),)
    if ways.max() < 0.3:
        return unknown(f"neither {word} moves much")
    if ways.min() > 0.7 * ways.max():
        return Answer(f"Both {word}s move about as much.", f"both {word}s", evidence)
    name = f"{('left', 'right')[ways.argmax()]} {word}"
    return Answer(f"{name.capitalize()}. It moves more than the other.", name, evidence)


def _direction(measured: Measured, query: Query) -> Answer | None:
    subject = query.subjects[0]
    if not subject.kinds and query.says(r"fac\w+|look\w*|point\w*|camera"):
        return None if query.says(r"look\w*|point\w*") or not measured.track.filmed else _facing(measured, query)
    if any(KINDS[kind].part in ("arm", "leg") for kind in subject.kinds if kind in KINDS) and query.says("left|right"):
        return _side(measured, query)
    if subject.kinds == ("step",):
        query = replace(query, subjects=(replace(subject, kinds=("walk", "run")),))
    events = _chosen(measured, query, lambda event: bool(event.way) and event.kind in _TRAVEL)
    if not (events := events or _chosen(measured, query, lambda event: bool(event.way))):
        return _cannot(measured, query, "the person goes nowhere")
    main = max(events, key=lambda event: event.end - event.start)
    turning = f" Seen from above, that is {'anti' * (main.way == 'left')}clockwise." * query.says(r"\w*clockwise")
    text = f"{direction(main).capitalize()}. The person {story(events)}.{turning}"
    return Answer(text, direction(main), spans(events))


def _facing(measured: Measured, query: Query) -> Answer:
    shoulders = measured.track.points[_rows(measured, query.start, query.end)][:, skeleton.SHOULDERS]
    x, _, z = np.median(shoulders[:, 0] - shoulders[:, 1], axis=0)
    ways = ("towards the camera", "to the left of the picture", "away from the camera", "to the right of the picture")
    way = ways[round(math.atan2(z, x) / (math.pi / 2)) % 4]
    return Answer(f"Mostly {way}.", way, ((query.start, min(query.end, measured.duration), "facing"),))


def _when(measured: Measured, query: Query) -> Answer:
    if not (events := _timed(measured, query)):
        return _cannot(measured, query)
    if query.says(r"bottom|top|peak|lowest|highest"):
        times = [f"{event.peak:.1f} s" for event in events]
    elif query.says(r"start\w*|begin\w*|began") != query.says(r"ends?|ended|finish\w*|stop\w*"):
        times = [f"{events[0].start if query.says(r'start.*|beg.*') else events[-1].end:.1f} s"]
    else:
        times = [period(event.start, event.end) for event in events]
    return Answer(f"At {listed(times)}.", times[0], spans(events))


def _duration(measured: Measured, query: Query) -> Answer:
    if not query.subjects[0].named and not query.anchors and not query.says("each|one|average"):
        return Answer(
            f"{measured.duration:.1f} s.", f"{measured.duration:.1f} s", ((0, measured.duration, "the clip"),)
        )
    if not (events := _timed(measured, query)):
        return _cannot(measured, query)
    lengths = [event.end - event.start for event in [event for event in events if event.whole] or events]
    each, total = f"{np.mean(lengths):.1f} s", f"{sum(lengths):.1f} s"
    if len(lengths) == 1:
        return Answer(f"{each}.", each, spans(events))
    if query.says("total|altogether|overall|all|spend|spent"):
        return Answer(f"{total} in all, or {each} each.", total, spans(events))
    return Answer(f"{each} each on average, and {total} in all.", each, spans(events))


def _tempo(measured: Measured, query: Query) -> Answer:
    travel = [event for event in _subject(measured, query, query.subjects[0]) if event.kind in ("walk", "run")]
    if travel and travel[0].size and not query.says("cadence|per"):
        speed = f"{sum(event.size for event in travel) / sum(event.end - event.start for event in travel):.1f} m/s"
        return Answer(f"About {speed}, for an adult of average height.", speed, spans(travel))
    events = _timed(measured, replace(query, subjects=(Mention(("step",)),)) if travel else query)
    if len(events) < 2:
        return _cannot(measured, query, "it is not repeated")
    wait = float(np.median(np.diff([event.peak for event in events])))
    rate = f"{60 / wait:.0f} {KINDS[events[0].kind].many} a minute"
    return Answer(f"About {rate}, or one every {wait:.1f} s.", f"{60 / wait:.0f}", spans(events))


def _size(measured: Measured, query: Query) -> Answer:
    if (not query.subjects[0].kinds and query.says("far|distance")) or query.subjects[0].kinds == ("step",):
        query = replace(query, subjects=(replace(query.subjects[0], kinds=("walk", "run")),))
    if not (events := [event for event in _timed(measured, query) if event.size and event.kind != "wave"]):
        return _cannot(measured, query, "its size is not measured")
    if events[0].kind in _ANGULAR:
        size = f"{math.degrees(max(event.size for event in events)):.0f}°"
        return Answer(f"About {size} at most.", size, spans(events))
    walks = events[0].kind in ("walk", "run")
    size = f"{sum(e.size for e in events):.1f} m" if walks else f"{100 * max(e.size for e in events):.0f} cm"
    return Answer(
        f"About {size} {'in all' if walks else 'at most'}, for an adult of average height.", size, spans(events)
    )


def _extreme(measured: Measured, query: Query) -> Answer:
    if query.says("angles?|degrees?"):
        return _angle(measured, query)
    events = [event for event in _timed(measured, query) if event.whole]
    timed = query.says("slowest|fastest|quickest|longest|shortest")
    if not (values := [event.end - event.start if timed else event.size for event in events]) or not any(values):
        return _cannot(measured, query, "its size is not measured")
    index = int((np.argmin if query.says("shallowest|fastest|quickest|shortest") else np.argmax)(values))
    place, event = ORDINALS[index] if index < len(ORDINALS) else f"number {index + 1}", events[index]
    amount = f"{values[index]:.1f} s" if timed else f"about {100 * values[index]:.0f} cm"
    amount = f"about {math.degrees(values[index]):.0f}°" if event.kind in _ANGULAR and not timed else amount
    alike = " They are all much alike." * bool(len(values) > 1 and np.ptp(values) < 0.1 * max(values))
    return Answer(f"The {place}, at {period(event.start, event.end)}: {amount}.{alike}", place, spans([event]))


def _angle(measured: Measured, query: Query) -> Answer:
    names = {"knee": "knees?|legs?", "elbow": "elbows?", "shoulder": "shoulders?", "trunk": r"trunk|torso|back|lean\w*"}
    names |= {joint: f"{joint}s?" for joint in JOINTS.keys() - names} | {"elbow": "elbows?|arms?"}
    subject = query.subjects[0]
    joint = next((joint for joint, words in names.items() if query.says(words)), "")
    if not joint and set(subject.kinds) & set(_ANGULAR):
        return _size(measured, query)
    if not joint:
        return unknown(f"name a joint: {', '.join(JOINTS)} or trunk")
    events = [event for _, anchor in query.anchors[:1] for event in _anchored(measured, anchor)]
    events = events or (_subject(measured, query, replace(subject, side="")) if subject.kinds else [])
    windows = [(event.start, event.end) for event in events] or [(query.start, query.end)]
    rows = np.concatenate([_rows(measured, *window) for window in windows])
    sides = [index for index, side in enumerate(("left", "right")) if query.says(side)] or [0, 1]
    angles = np.ma.masked_invalid(measured.angles(joint)[rows][:, sides]).mean(1)
    if not angles.count():
        return unknown(f"the {joint} is out of view")
    opens = (joint in ("trunk", "shoulder")) or query.says(r"straight\w*|exten\w+|largest|widest")
    row = int(angles.argmax() if opens else angles.argmin())
    time, degrees = rows[row] / FPS, f"{angles[row]:.0f}°"
    scale = {"trunk": "0° is upright", "shoulder": "0° is hanging", "ankle": "90° is square"}.get(
        joint, "180° is straight"
    )
    lead = "About" if len(rows) == 1 else "Up to about" if opens else "Down to about"
    doubt = " From one camera this is an estimate." * measured.track.filmed
    evidence = ((max(time - 0.1, 0), time + 0.1, f"{joint} at {degrees}"),)
    return Answer(f"{lead} {degrees}, at {time:.1f} s ({scale}).{doubt}", degrees, evidence)


def _subject(measured: Measured, query: Query, subject: Mention, near: bool = False) -> list[Event]:
    if subject.index is not None and (query.anchors or query.start):
        found = _within(measured, query, measured.matching(replace(subject, index=None), near))
        return found[subject.index : subject.index + 1 or None]
    return _within(measured, query, measured.matching(subject, near))


def _timed(measured: Measured, query: Query) -> list[Event]:
    subject = query.subjects[0] if query.subjects[0].named else replace(query.subjects[0], kinds=("repeat",))
    return _subject(measured, query, subject)


def _within(measured: Measured, query: Query, events: Sequence[Event]) -> list[Event]:
    """Those in the question's time, and before, after or during what it names."""
    if query.start == query.end:
        return [event for event in events if event.start - 0.15 <= query.start <= event.end + 0.15]
    if query.intent != "action" and query.says(
        r"(?:at|near|towards?) the (?:very )?(?:start|beginning|end)(?! of the \w)"
    ):
        late, edge = query.says("end"), max(0.2 * measured.duration, 1)
        events = [event for event in events if (event.end > measured.duration - edge if late else event.start < edge)]
    start, end = query.start, query.end
    for relation, anchor in sorted(query.anchors, key=lambda pair: pair[0]):  # "after" comes first
        found = _anchored(measured, anchor)
        if relation == "while":
            events = [e for e in events if any(a.start <= e.peak <= a.end or e.start <= a.peak <= e.end for a in found)]
        elif relation == "after":
            start = max(start, bouts(found)[0][-1].peak + 0.01)
        else:
            end = min(end, next((event for event in found if event.peak > start), found[0]).peak - 0.01)
    return [event for event in events if start <= event.peak <= end]


def _anchored(measured: Measured, anchor: Mention) -> list[Event]:
    found = measured.matching(anchor)
    if not anchor.kinds:  # "moves left" is travel, and "uses the left hand" is not both
        found = [event for event in found if event.kind in _TRAVEL] or found
    distinct = [event for event in measured.actions if any(_same(event, other) for other in found)]
    return distinct or found


def _same(a: Event, b: Event) -> bool:
    return a.kind == b.kind and b.start <= a.peak <= b.end


def _related(measured: Measured, query: Query, events: Sequence[Event]) -> list[Event]:
    """The bout of these events that lies most directly before, after or during each thing that the question names."""
    single = any(anchor.index is not None for _, anchor in query.anchors)
    anchors = [(relation, anchor, _anchored(measured, anchor)) for relation, anchor in query.anchors]

    def distance(bout: list[Event], relation: str, anchor: Mention, found: list[Event]) -> float:
        own = bout[0] in found
        if relation == "while":
            shared = max(min(a.end, bout[-1].end) - max(a.start, bout[0].start) for a in found)
            return (
                math.inf if shared < 0.3 else (own == (query.intent == "action" and bool(anchor.kinds))) - shared / 99
            )
        ends = [(a.peak, bout[0].peak) if relation == "after" else (bout[-1].peak, a.peak) for a in found]
        passed = [sum(e.end - e.start for e in measured.actions if a < e.peak < b) + a / 1e5 for a, b in ends if a < b]
        return min(passed, default=math.inf) + 5 * own

    candidates = [[event] for event in events] if single else bouts(events)
    scored = [(sum(distance(bout, *anchor) for anchor in anchors), bout) for bout in candidates]
    cost, best = min(scored, key=lambda pair: pair[0], default=(math.inf, []))
    return best if cost < math.inf else []


def _chosen(measured: Measured, query: Query, wanted: Callable[[Event], bool]) -> list[Event]:
    subject = query.subjects[0]
    if subject.kinds and subject.kinds != ("repeat",):
        return list(filter(wanted, _subject(measured, query, subject)))
    events = _within(measured, replace(query, anchors=()), measured.actions)
    for relation, anchor in query.anchors:
        events += [event for event in _anchored(measured, anchor) if relation == "while" and event not in events]
    events = [event for event in events if wanted(event) and fits(event, replace(subject, kinds=()))]
    return _related(measured, query, events) if query.anchors else events[: 1 if subject.index == 0 else None]


def _cannot(measured: Measured, query: Query, reason: str = "") -> Answer:
    subject = query.subjects[0]
    if reason and (not subject.kinds or _timed(measured, query)):
        return unknown(reason)
    return unknown(f"no {_name(subject)} is seen {_where(query)}")


def _absent(measured: Measured, query: Query, subject: Mention, lead: str) -> Answer:
    if not _visible(measured, subject):
        return unknown("the person's legs are out of view" if subject.kinds else "that exercise is not recognised")
    searched = (query.start, min(query.end, measured.duration), "searched")
    return Answer(f"{lead}No {_name(subject)} is seen {_where(query)}.", "", (searched,))


def _visible(measured: Measured, subject: Mention) -> bool:
    """Whether finding none means that there are none."""
    seated = subject.kinds == ("sit",) and not measured.shows("leg")
    return bool(subject.kinds or not subject.near) and not seated


def _where(query: Query) -> str:
    return "there" if query.anchors or query.start or query.end < math.inf else "in this clip"


def _name(mention: Mention) -> str:
    kind = KINDS.get((*mention.kinds, *mention.near, "")[0])
    noun = (
        {"sit": "sitting", "stand up": "standing up", "lie down": "lying down"}.get(kind.name, kind.one) if kind else ""
    )
    plain = not (mention.side or mention.way or mention.index is not None)
    return (noun or "movement") if plain else f"such {noun or 'movement'}"


def _rows(measured: Measured, start: float, end: float) -> np.ndarray:
    first = min(round(start * FPS), len(measured.track) - 1)
    return np.arange(first, max(round(min(end, measured.duration) * FPS), first + 1))


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _yes(true: bool, reason: str, events: Sequence[Event]) -> Answer:
    return Answer(f"{'Yes' if true else 'No'}. {reason}", "yes" if true else "no", spans(events))


_ANSWERS: dict[str, Callable[[Measured, Query], Answer | None]] = {
    "count": _count,
    "whether": _whether,
    "action": _action,
    "order": _order,
    "side": _side,
    "direction": _direction,
    "when": _when,
    "duration": _duration,
    "tempo": _tempo,
    "size": _size,
    "extreme": _extreme,
    "angle": _angle,
}
