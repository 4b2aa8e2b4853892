"""When, how long, how fast and how large."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..events.event import Event
from ..measured import Measured, bouts
from ..posture import ESTIMATE
from ..query import ORDINALS, Mention, Query, places_in
from ..selection import anchored, asked_about, timed
from ..vocabulary import KINDS
from ..wording import Answer, listed, period, spans, unknown, yes_or_no
from .absence import cannot_tell

_ANGULAR = ("turn", "spin", "bow", "lean")


def tell_compared(measured: Measured, query: Query) -> Answer:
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


def tell_when(measured: Measured, query: Query) -> Answer:
    if not (events := timed(measured, query)):
        return cannot_tell(measured, query)
    if query.says(r"bottom|top|peak|lowest|highest"):
        times = [f"{event.peak:.1f} s" for event in events]
    elif query.says(r"start\w*|begin\w*|began") != query.says(r"ends?|ended|finish\w*|stop\w*"):
        times = [f"{events[0].start if query.says(r'start.*|beg.*') else events[-1].end:.1f} s"]
    else:
        times = [period(event.start, event.end) for event in events]
    return Answer(f"At {listed(times)}.", times[0], spans(events))


def tell_duration(measured: Measured, query: Query) -> Answer:
    if len(query.anchors) == 2 and set(query.subjects[0].kinds) <= {"still"}:
        return _between(measured, query)
    if not query.subjects[0].named and not query.anchors and not query.says("each|one|average"):
        return Answer(
            f"{measured.duration:.1f} s.", f"{measured.duration:.1f} s", ((0, measured.duration, "the clip"),)
        )
    if not (events := timed(measured, query)):
        return cannot_tell(measured, query)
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


def tell_tempo(measured: Measured, query: Query) -> Answer:
    travel = [event for event in asked_about(measured, query, query.subjects[0]) if event.kind in ("walk", "run")]
    if travel and travel[0].size and not query.says("cadence|per"):
        speed = f"{sum(event.size for event in travel) / sum(event.end - event.start for event in travel):.1f} m/s"
        return Answer(f"About {speed}, for an adult of average height.", speed, spans(travel))
    events = timed(measured, replace(query, subjects=(Mention(("step",)),)) if travel else query)
    if len(events) < 2:
        return cannot_tell(measured, query, "it is not repeated")
    wait = float(np.median(np.diff([event.peak for event in events])))
    rate = f"{60 / wait:.0f} {KINDS[events[0].kind].many} a minute"
    return Answer(f"About {rate}, or one every {wait:.1f} s.", f"{60 / wait:.0f}", spans(events))


def tell_size(measured: Measured, query: Query) -> Answer:
    if (not query.subjects[0].kinds and query.says("far|distance")) or query.subjects[0].kinds == ("step",):
        query = replace(query, subjects=(replace(query.subjects[0], kinds=("walk", "run")),))
    if not (events := [event for event in timed(measured, query) if event.size and event.kind != "wave"]):
        return cannot_tell(measured, query, "its size is not measured")
    if events[0].kind in _ANGULAR:
        size = f"{math.degrees(max(event.size for event in events)):.0f}°"
        return Answer(f"About {size} at most.", size, spans(events))
    walks = events[0].kind in ("walk", "run")
    size = f"{sum(e.size for e in events):.1f} m" if walks else f"{100 * max(e.size for e in events):.0f} cm"
    text = f"About {size} {'in all' if walks else 'at most'}, for an adult of average height."
    return Answer(text + ESTIMATE * measured.track.filmed, size, spans(events))


def tell_extreme(measured: Measured, query: Query) -> Answer:
    events = [event for event in timed(measured, query) if event.whole]
    in_time = query.says("slowest|fastest|quickest|longest|shortest")
    if not (values := [event.end - event.start if in_time else event.size for event in events]) or not any(values):
        return cannot_tell(measured, query, "its size is not measured")
    index = int((np.argmin if query.says("shallowest|fastest|quickest|shortest") else np.argmax)(values))
    place, event = ORDINALS[index] if index < len(ORDINALS) else f"number {index + 1}", events[index]
    amount = _amount(event, in_time)
    alike = " They are all much alike." * bool(len(values) > 1 and np.ptp(values) < 0.1 * max(values))
    return Answer(f"The {place}, at {period(event.start, event.end)}: {amount}.{alike}", place, spans([event]))
