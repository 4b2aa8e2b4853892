"""What is done, in which order, with which limb and which way."""

from collections import Counter
from dataclasses import replace

from ..measured import Measured, bouts, fits
from ..posture import busier
from ..query import Mention, Query
from ..selection import TRAVEL, asked_about, chosen, related, within
from ..track import FPS
from ..vocabulary import KINDS
from ..wording import Answer, direction, limb, listed, spans, story, unknown
from .absence import cannot_tell, noun_for
from .counts import tell_whether

_OPENING, _CLOSING = r"first|start\w*|begin\w*|initial\w*", r"last|end|ends|final\w*|finish\w*"


def tell_action(measured: Measured, query: Query) -> Answer:
    events = within(measured, replace(query, anchors=()), measured.actions)
    if query.subjects[0].named and len(query.subjects) > 1:
        return tell_whether(measured, replace(query, rest="")) or unknown("none of these is seen")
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


def tell_order(measured: Measured, query: Query) -> Answer:
    if len(query.subjects) < 2:
        events = within(measured, query, measured.actions)
        names = [KINDS[bout[0].kind].name for bout in bouts(events)]
        return (
            Answer(f"The person {story(events)}.", ", ".join(names), spans(events))
            if events
            else tell_action(measured, query)
        )
    found = [asked_about(measured, query, subject) for subject in query.subjects]
    if not all(found):
        return unknown(f"no {noun_for(query.subjects[found.index([])])} is seen in this clip")
    events = sorted((event for each in found for event in each), key=lambda event: event.peak)
    if query.says("before or after|after or before"):
        short = "before" if found[0][0].peak < found[1][0].peak else "after"
    else:
        short = KINDS[events[-query.says("last|later")].kind].name
        if query.says(r"^(?:do|does|did|is|was)") and not query.says("or"):
            short = "yes" if events[-query.says("last|later")] in found[0] else "no"
    return Answer(f"{short.capitalize()}. The person {story(events)}.", short, spans(events))


def tell_side(measured: Measured, query: Query) -> Answer:
    subject = query.subjects[0]
    events = chosen(measured, query, lambda event: bool(event.side) and event.kind != "jack")
    if not events and not subject.kinds and not query.anchors:
        return busier(measured, query)
    if not events:
        return cannot_tell(measured, query, "it is not done with one limb")
    counts = Counter(map(limb, events)).most_common()
    name, most = counts[0]
    if len(counts) > 1:
        told = listed([f"{'' if 'both' in each else 'the '}{each} {_times(count)}" for each, count in counts])
        same = counts[1][1] == most and not query.says(_OPENING)
        return Answer(f"{told.capitalize()}.", limb(replace(events[0], side="both")) if same else name, spans(events))
    if query.says("arms?|foot|feet") and not query.says("hands?|legs?"):
        name = name.replace("hand", "arm").replace("legs", "feet").replace("leg", "foot")
    return Answer(f"{name.capitalize()}. The person {story(events)}.", name, spans(events))


def tell_direction(measured: Measured, query: Query) -> Answer | None:
    subject = query.subjects[0]
    if not subject.kinds and query.says(r"look\w*|point\w*"):
        return unknown("where the person looks or points is not measured")
    if any(KINDS[kind].part in ("arm", "leg") for kind in subject.kinds if kind in KINDS) and query.says("left|right"):
        return tell_side(measured, query)
    if subject.kinds == ("step",):
        query = replace(query, subjects=(replace(subject, kinds=("walk", "run")),))
    events = chosen(measured, query, lambda event: bool(event.way) and event.kind in TRAVEL)
    if not (events := events or chosen(measured, query, lambda event: bool(event.way))):
        return cannot_tell(measured, query, "the person goes nowhere")
    main = max(events, key=lambda event: event.end - event.start)
    turning = f" Seen from above, that is {'anti' * (main.way == 'left')}clockwise." * query.says(r"\w*clockwise")
    text = f"{direction(main).capitalize()}. The person {story(events)}.{turning}"
    return Answer(text, direction(main), spans(events))


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
