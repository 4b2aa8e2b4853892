"""Answers from the measurements alone. Whatever is counted, timed, sided or ordered is answered here or not at all."""

import math
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..tracking import skeleton
from .events import Event
from .measured import Measured, bouts, fits
from .posture import ESTIMATE, busier, posture
from .query import ORDINALS, Mention, Query, claimed_count, places_in
from .selection import TRAVEL, anchored, asked_about, chosen, related, rows_of, timed, within
from .track import FPS
from .vocabulary import KINDS
from .wording import Answer, direction, limb, listed, period, spans, story, unknown, yes_or_no

_COMPARISONS = {
    **dict.fromkeys(("more", "over"), operator.gt),
    **dict.fromkeys(("fewer", "less"), operator.lt),
    **{"at least": operator.ge, "at most": operator.le, "": operator.eq},
}
_ANGULAR = ("turn", "spin", "bow", "lean")
_COMPARED = r"deeper|shallower|higher|bigger|smaller|slower|faster|quicker|longer|shorter|slow\w* down|speed\w* up"
_OPENING, _CLOSING = r"first|start\w*|begin\w*|initial\w*", r"last|end|ends|final\w*|finish\w*"


def fact(measured: Measured, query: Query) -> Answer | None:
    """None if the question is about what is seen rather than about the movement."""
    if query.intent == "open":
        return None
    if query.start > measured.duration:
        return unknown(f"the clip lasts only {measured.duration:.1f} s")
    found = [
        (relation, anchor) for relation, anchor in query.anchors if not anchor.unknown and anchored(measured, anchor)
    ]
    lost = [anchor for anchor in query.anchors if anchor not in found]
    note = "".join(
        f" {_missing(anchor)[0].upper()}{_missing(anchor)[1:]}, so this goes by the rest of the question."
        for _, anchor in lost
    )
    uncut = query.intent == "count" and all(relation != "after" for relation, _ in lost)  # "before she tires"
    if lost and not uncut and not (found and query.intent in ("action", "side", "direction")):
        return unknown(_out_of_view(measured, lost[0][1]) or _missing(lost[0][1]))
    for _, anchor in (pair for pair in found if not measured.matching(pair[1])):
        note += f" No {_name(anchor)} is seen, so this goes by when the person {story(anchored(measured, anchor))}."
    answer = _answer(measured, replace(query, anchors=tuple(found)))
    return answer and replace(answer, text=answer.text + note)


def _answer(measured: Measured, query: Query) -> Answer | None:
    subject, negated = query.subjects[0], query.says("not|never|without")
    if reason := next(filter(None, (_out_of_view(measured, mention) for mention in query.subjects)), ""):
        return unknown(reason)
    if not (negated and query.intent == "whether") and (answer := posture(measured, query)):
        return answer
    if query.intent == "whether" and query.says(_COMPARED) and (subject.kinds or len(query.rest.split()) < 2):
        return _compared(measured, query)
    if query.intent in ("whether", "action", "tempo") and query.rest and not subject.kinds and not subject.side:
        return None
    if query.intent == "whether" and not subject.named and not query.says(r"mov\w+"):
        return None
    if strange := next((mention for mention in query.subjects if mention.unknown), None):
        return unknown(_missing(strange))
    if negated and query.intent not in ("whether", "count"):
        return unknown("ask what the person does, not what they leave out")
    answer = _ANSWERS[query.intent](measured, query)
    if answer and negated and answer.short in ("yes", "no"):  # either word would be misread
        return replace(answer, text=answer.text.partition(" ")[2], short="")
    return answer


def _missing(mention: Mention) -> str:
    if mention.unknown:
        return f"“{mention.unknown}” is not among the movements that are measured"
    return f"no {_name(mention)} is seen in this clip"


def _out_of_view(measured: Measured, mention: Mention) -> str:
    parts = {KINDS[kind].part for kind in mention.kinds if kind in KINDS} or {mention.part}
    return "" if any(map(measured.shows, parts)) else f"the person's {min(parts)}s are out of view"


def _count(measured: Measured, query: Query) -> Answer:
    if query.says("different|distinct|kinds|types") and query.subjects[0].kinds in ((), ("repeat",)):
        names = list(dict.fromkeys(KINDS[event.kind].name for event in within(measured, query, measured.actions)))
        return Answer(f"{len(names)}: {listed(names) or 'none'}.", str(len(names)), spans(measured.actions))
    answers = [_counted(measured, query, subject) for subject in query.subjects]
    answers.sort(key=lambda answer: answer.short in ("", "0"))
    evidence = tuple(span for answer in answers for span in answer.spans)
    texts = [answer.text.removeprefix("0. " * (len(answers) > 1)) for answer in answers]
    if query.qualifiers and answers[0].short not in ("", "0"):
        texts.append(f"That is all of them: “{query.qualifiers}” is not checked.")
    return Answer(" ".join(dict.fromkeys(texts)), answers[0].short, evidence)


def _counted(measured: Measured, query: Query, subject: Mention) -> Answer:
    subject = subject if subject.named else replace(subject, kinds=("repeat",))
    events, note = asked_about(measured, query, subject), ""
    if not events and (events := asked_about(measured, query, subject, near=True)):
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
    subject = query.subjects[0]
    if not subject.named or (subject.kinds == ("still",) and not query.says("ever|any")):
        return _moves(measured, query)
    if query.rest and not subject.kinds:  # "Is the left hand in a pocket?": a side is never left to the model
        return unknown(f"“{query.rest}” is not measured")
    found = [asked_about(measured, query, each) for each in query.subjects]
    if query.says("only|one (?:arm|hand)"):
        found = [[e for e in each if e.side != "both" or subject.side == "both"] for each in found]
    events = sorted((event for each in found for event in each), key=lambda event: event.start)
    if not measured.shows("leg") and not events and {"sit", "upright", "lie"} & set(subject.kinds):
        return None
    told = f"The person {story(events)}."
    if len(found) > 1 and events and query.says("than") and not query.says("or"):
        return yes_or_no(
            _COMPARISONS["fewer" if query.says("fewer|less") else "more"](*map(len, found[:2])), told, events
        )
    if not events or (not all(found) and not query.says("or")):
        absent = _absent(measured, query, query.subjects[found.index([])], "Neither. " if query.says("or") else "No. ")
        return absent if absent.text.startswith("I") else replace(absent, short=absent.text.partition(".")[0].lower())
    if len(found) > 1 and query.says("or"):
        best = (min if query.says("fewer|less") else max)(found, key=len)
        name = "both" if all(found) and not query.says("more|fewer|less") else KINDS[(best or events)[0].kind].name
        return Answer(f"{name.capitalize()}. {told}", name, spans(events))
    if query.says("parallel") and measured.shows("leg"):
        return _parallel(measured, events)
    if claim := claimed_count(query):
        comparison, amount, in_seconds = claim
        if in_seconds:
            lasts = sum(bout[-1].end - bout[0].start for bout in bouts(events))
            return yes_or_no(_COMPARISONS[comparison](round(lasts), amount), f"It lasts {lasts:.1f} s.", events)
        counted = _counted(measured, query, subject)
        return yes_or_no(_COMPARISONS[comparison](int(counted.short or 0), amount), counted.text, events)
    if len(found) > 1 and query.says("then") and found[0][0].peak > found[-1][-1].peak:
        return yes_or_no(False, told, events)
    if subject.index in (0, -1) and query.says("(?:first|last)$|the (?:first|last) (?:thing|action)"):
        edge = measured.actions[subject.index :][:1]
        return yes_or_no(
            edge[0].kind == events[0].kind if edge else True, f"The person {story(measured.actions)}.", edge
        )
    if query.qualifiers:
        return Answer(f"{unknown(f'“{query.qualifiers}” is not measured').text} {told}", "", spans(events))
    return yes_or_no(True, told, events)


def _moves(measured: Measured, query: Query) -> Answer:
    rows = rows_of(measured, query.start, query.end)
    pauses = [rows_of(measured, event.start, event.end) for event in measured.matching(Mention(("still",)))]
    still = np.isin(rows, np.concatenate([[], *pauses])).mean()
    moves = within(measured, query, measured.actions)
    told = story(moves) or ("keeps still" if still > 0.95 else "moves only in small ways")
    return yes_or_no((told == "keeps still") == query.subjects[0].named, f"The person {told}.", moves)


def _parallel(measured: Measured, events: list[Event]) -> Answer:
    lowest = measured.track.points[[round(event.peak * FPS) for event in events], :, 1]
    above = lowest[:, skeleton.HIPS].mean(1) - lowest[:, skeleton.KNEES].mean(1)
    if measured.track.filmed and 0 < above.min() < 0.22:  # a camera at head height adds as much
        return unknown(
            "the hips come near the height of the knees, and only a camera at that height could tell", events
        )
    deep = int(np.sum(above <= 0))
    return yes_or_no(deep > 0, f"The hips reach the height of the knees in {deep} of {len(events)}.", events)


def _compared(measured: Measured, query: Query) -> Answer:
    """One repetition against another that the question names, or else the last against the first."""
    subject = replace(query.subjects[0], index=None, kinds=query.subjects[0].kinds or ("repeat",))
    events, places = [event for event in asked_about(measured, query, subject) if event.whole], places_in(query.text)
    places = places if len(places) == 2 else [-1, 0] if not query.says("than") else []
    if len(events) < 2 or not places or not all(-len(events) <= place < len(events) for place in places):
        return unknown("there are no two such repetitions to compare")
    pair, in_time = [events[place] for place in places], query.says(r"slow\w*|faster|quicker|longer|shorter|speed\w*")
    a, b = (event.end - event.start if in_time else event.size for event in pair)
    if not a or not b:
        return unknown("its size is not measured")
    less = query.says(r"faster|quicker|shorter|shallower|smaller|speed\w*")
    told = listed(
        [f"the one at {event.start:.1f} s {'lasts' if in_time else 'is'} {_amount(event, in_time)}" for event in pair]
    )
    alike = abs(a - b) < 0.1 * max(a, b)
    return yes_or_no(not alike and (a < b) == less, f"{told.capitalize()}{', which is much alike' * alike}.", pair)


def _amount(event: Event, in_time: bool) -> str:
    if in_time:
        return f"{event.end - event.start:.1f} s"
    return f"about {math.degrees(event.size):.0f}°" if event.kind in _ANGULAR else f"about {100 * event.size:.0f} cm"


def _action(measured: Measured, query: Query) -> Answer:
    events = within(measured, replace(query, anchors=()), measured.actions)
    if query.subjects[0].named and len(query.subjects) > 1:
        return _whether(measured, replace(query, rest="")) or unknown("none of these is seen")
    events = [event for event in events if fits(event, replace(query.subjects[0], kinds=()))]
    if query.subjects[0].part and not events:  # the arms in a squat, say
        parts = [event for event in measured.events if event.minor and event.kind != "overhead"]
        events = [e for e in within(measured, query, parts) if KINDS[e.kind].part == query.subjects[0].part]
    elif query.anchors:
        events = related(measured, query, events)
    elif (index := query.subjects[0].index) is not None and not query.says(_CLOSING):
        events = [*bouts(events)[index:], []][0]
    elif query.says(_OPENING) != query.says(_CLOSING) and events:
        events = bouts(events)[-query.says(_CLOSING)]
    if not events and query.start == query.end:
        events = within(measured, query, measured.matching(Mention(("still",))))
    if not events:
        return unknown("no distinct movement is measured there")
    spent = Counter[str]()
    for event in events:
        spent[event.kind] += round(FPS * (event.end - event.start))
    return Answer(f"The person {story(events)}.", KINDS[spent.most_common(1)[0][0]].name, spans(events))


def _order(measured: Measured, query: Query) -> Answer:
    if len(query.subjects) < 2:
        events = within(measured, query, measured.actions)
        names = [KINDS[bout[0].kind].name for bout in bouts(events)]
        return (
            Answer(f"The person {story(events)}.", ", ".join(names), spans(events))
            if events
            else _action(measured, query)
        )
    found = [asked_about(measured, query, subject) for subject in query.subjects]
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
    events = chosen(measured, query, lambda event: bool(event.side) and event.kind != "jack")
    if not events and not subject.kinds and not query.anchors:
        return busier(measured, query)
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


def _direction(measured: Measured, query: Query) -> Answer | None:
    subject = query.subjects[0]
    if not subject.kinds and query.says(r"look\w*|point\w*"):
        return unknown("where the person looks or points is not measured")
    if any(KINDS[kind].part in ("arm", "leg") for kind in subject.kinds if kind in KINDS) and query.says("left|right"):
        return _side(measured, query)
    if subject.kinds == ("step",):
        query = replace(query, subjects=(replace(subject, kinds=("walk", "run")),))
    events = chosen(measured, query, lambda event: bool(event.way) and event.kind in TRAVEL)
    if not (events := events or chosen(measured, query, lambda event: bool(event.way))):
        return _cannot(measured, query, "the person goes nowhere")
    main = max(events, key=lambda event: event.end - event.start)
    turning = f" Seen from above, that is {'anti' * (main.way == 'left')}clockwise." * query.says(r"\w*clockwise")
    text = f"{direction(main).capitalize()}. The person {story(events)}.{turning}"
    return Answer(text, direction(main), spans(events))


def _when(measured: Measured, query: Query) -> Answer:
    if not (events := timed(measured, query)):
        return _cannot(measured, query)
    if query.says(r"bottom|top|peak|lowest|highest"):
        times = [f"{event.peak:.1f} s" for event in events]
    elif query.says(r"start\w*|begin\w*|began") != query.says(r"ends?|ended|finish\w*|stop\w*"):
        times = [f"{events[0].start if query.says(r'start.*|beg.*') else events[-1].end:.1f} s"]
    else:
        times = [period(event.start, event.end) for event in events]
    return Answer(f"At {listed(times)}.", times[0], spans(events))


def _duration(measured: Measured, query: Query) -> Answer:
    if len(query.anchors) == 2 and set(query.subjects[0].kinds) <= {"still"}:
        return _between(measured, query)
    if not query.subjects[0].named and not query.anchors and not query.says("each|one|average"):
        return Answer(
            f"{measured.duration:.1f} s.", f"{measured.duration:.1f} s", ((0, measured.duration, "the clip"),)
        )
    if not (events := timed(measured, query)):
        return _cannot(measured, query)
    whole = [event for event in events if event.whole] or events
    lengths = [event.end - event.start for event in whole]
    if query.says("descent|(?:the )?way down|eccentric|ascent|(?:the )?way up|concentric"):
        first = query.says("descent|down|eccentric") == (events[0].way == "down")
        lengths = [event.peak - event.start if first else event.end - event.peak for event in whole]
    elif query.says("set|all (?:the|of)") and len(bouts(events)) == 1:
        lengths = [events[-1].end - events[0].start]
    each, total = f"{np.mean(lengths):.1f} s", f"{sum(lengths):.1f} s"
    if len(lengths) == 1:
        return Answer(f"{each}.", each, spans(events))
    if query.says("total|altogether|overall|all|spend|spent"):
        return Answer(f"{total} in all, or {each} each.", total, spans(events))
    return Answer(f"{each} each on average, and {total} in all.", each, spans(events))


def _between(measured: Measured, query: Query) -> Answer:
    firsts, seconds = (anchored(measured, anchor) for _, anchor in query.anchors)
    order = sorted({*firsts, *seconds}, key=lambda event: event.peak)
    gaps = [(a.end, max(a.end, b.start), "between") for a, b in pairwise(order) if a in firsts and b in seconds]
    if not gaps:
        return unknown("the one does not follow the other")
    each = f"{np.mean([end - start for start, end, _ in gaps]):.1f} s"
    return Answer(f"{each}{' on average' * (len(gaps) > 1)}.", each, tuple(gaps))


def _tempo(measured: Measured, query: Query) -> Answer:
    travel = [event for event in asked_about(measured, query, query.subjects[0]) if event.kind in ("walk", "run")]
    if travel and travel[0].size and not query.says("cadence|per"):
        speed = f"{sum(event.size for event in travel) / sum(event.end - event.start for event in travel):.1f} m/s"
        return Answer(f"About {speed}, for an adult of average height.", speed, spans(travel))
    events = timed(measured, replace(query, subjects=(Mention(("step",)),)) if travel else query)
    if len(events) < 2:
        return _cannot(measured, query, "it is not repeated")
    wait = float(np.median(np.diff([event.peak for event in events])))
    rate = f"{60 / wait:.0f} {KINDS[events[0].kind].many} a minute"
    return Answer(f"About {rate}, or one every {wait:.1f} s.", f"{60 / wait:.0f}", spans(events))


def _size(measured: Measured, query: Query) -> Answer:
    if (not query.subjects[0].kinds and query.says("far|distance")) or query.subjects[0].kinds == ("step",):
        query = replace(query, subjects=(replace(query.subjects[0], kinds=("walk", "run")),))
    if not (events := [event for event in timed(measured, query) if event.size and event.kind != "wave"]):
        return _cannot(measured, query, "its size is not measured")
    if events[0].kind in _ANGULAR:
        size = f"{math.degrees(max(event.size for event in events)):.0f}°"
        return Answer(f"About {size} at most.", size, spans(events))
    walks = events[0].kind in ("walk", "run")
    size = f"{sum(e.size for e in events):.1f} m" if walks else f"{100 * max(e.size for e in events):.0f} cm"
    text = f"About {size} {'in all' if walks else 'at most'}, for an adult of average height."
    return Answer(text + ESTIMATE * measured.track.filmed, size, spans(events))


def _extreme(measured: Measured, query: Query) -> Answer:
    events = [event for event in timed(measured, query) if event.whole]
    in_time = query.says("slowest|fastest|quickest|longest|shortest")
    if not (values := [event.end - event.start if in_time else event.size for event in events]) or not any(values):
        return _cannot(measured, query, "its size is not measured")
    index = int((np.argmin if query.says("shallowest|fastest|quickest|shortest") else np.argmax)(values))
    place, event = ORDINALS[index] if index < len(ORDINALS) else f"number {index + 1}", events[index]
    amount = _amount(event, in_time)
    alike = " They are all much alike." * bool(len(values) > 1 and np.ptp(values) < 0.1 * max(values))
    return Answer(f"The {place}, at {period(event.start, event.end)}: {amount}.{alike}", place, spans([event]))


def _cannot(measured: Measured, query: Query, reason: str = "") -> Answer:
    subject = query.subjects[0]
    if reason and (not subject.kinds or timed(measured, query)):
        return unknown(reason)
    return unknown(f"no {_name(subject)} is seen {_where(query)}")


def _absent(measured: Measured, query: Query, subject: Mention, lead: str) -> Answer:
    if not _visible(measured, subject):
        return unknown("the person's legs are out of view" if subject.kinds else "that exercise is not recognised")
    searched = (query.start, min(query.end, measured.duration), "searched")
    others = asked_about(measured, query, Mention(subject.kinds)) if subject.kinds else []
    others = others or asked_about(measured, query, subject, near=True)
    but = f", but the person {story(others)}" * bool(others)
    return Answer(f"{lead}No {_name(subject)} is seen {_where(query)}{but}.", "", (searched,))


def _visible(measured: Measured, subject: Mention) -> bool:
    """Whether finding none means that there are none."""
    seated = subject.kinds == ("sit",) and not measured.shows("leg")
    return bool(subject.kinds or not subject.near) and not seated


def _where(query: Query) -> str:
    edge = query.says("start|beginning|end")
    return "there" if query.anchors or query.start or query.end < math.inf or edge else "in this clip"


def _name(mention: Mention) -> str:
    kind = KINDS.get((*mention.kinds, *mention.near, "")[0])
    noun = kind.one if kind else ""
    noun = noun.removeprefix("time ").replace("overhead", "hand above the head").replace("on the", "lying on the")
    plain = not (mention.side or mention.way or mention.around or mention.index is not None)
    return (noun or "movement") if plain else f"such {noun or 'movement'}"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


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
    "angle": _size,
}
