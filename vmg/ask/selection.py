"""Which of the measured events a question is about."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .events.event import Event, row_at
from .measured import Measured, bouts, fits
from .query import Mention, Query

TRAVEL = ("walk", "run", "turn", "spin")
_STATES = {"sit", "upright", "lie", "still", "overhead"}


def asked_about(measured: Measured, query: Query, subject: Mention, near: bool = False) -> list[Event]:
    if subject.index is not None and (query.anchors or query.start):
        found = within(measured, query, measured.matching(replace(subject, index=None), near))
        return found[subject.index : subject.index + 1 or None]
    return within(measured, query, measured.matching(subject, near))


def timed(measured: Measured, query: Query) -> list[Event]:
    subject = query.subjects[0] if query.subjects[0].named else replace(query.subjects[0], kinds=("repeat",))
    return asked_about(measured, query, subject)


def within(measured: Measured, query: Query, events: Sequence[Event]) -> list[Event]:
    """Those in the question's time, and before, after or during what it names."""
    if query.start == query.end:
        return [event for event in events if event.start - 0.15 <= query.start <= event.end + 0.15]
    edged = query.says(r"(?:at|near|towards?) the (?:very )?(?:start|beginning|end)(?! of the \w)")
    if edged and query.intent != "action" and not query.says("total|count|score"):
        late = query.says("end")
        reach = 0.4 if query.says("^(?:is|was|are)") and _STATES & {*query.subjects[0].kinds} else measured.duration / 5
        events = [e for e in events if (measured.duration - e.end if late else e.start) < max(reach, 0.4)]
    start, end = query.start, query.end
    for relation, anchor in sorted(query.anchors, key=lambda pair: pair[0]):  # "after" comes first
        found = anchored(measured, anchor)
        if relation == "while":
            events = [e for e in events if any(a.start <= e.peak <= a.end or e.start <= a.peak <= e.end for a in found)]
        elif relation == "after":
            start = max(start, bouts(found)[0][-1].peak + 0.01)
        else:
            end = min(end, next((event for event in found if event.peak > start), found[0]).peak - 0.01)
    return [event for event in events if start <= event.peak <= end]


def anchored(measured: Measured, anchor: Mention) -> list[Event]:
    """What a question's "after they wave" refers to, or else the nearest thing, such as a raised hand."""
    found = measured.matching(anchor) or measured.matching(anchor, near=True)
    if not anchor.kinds:  # "moves left" is travel, and "uses the left hand" is not both
        found = [event for event in found if event.kind in TRAVEL] or found
    distinct = [event for event in measured.actions if any(_same(event, other) for other in found)]
    return distinct or found


def _same(a: Event, b: Event) -> bool:
    return a.kind == b.kind and b.start <= a.peak <= b.end


def related(measured: Measured, query: Query, events: Sequence[Event]) -> list[Event]:
    """The bout of these events that lies most directly before, after or during each thing that the question names."""
    single = any(anchor.index is not None for _, anchor in query.anchors)
    anchors = [(relation, anchor, anchored(measured, anchor)) for relation, anchor in query.anchors]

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


def chosen(measured: Measured, query: Query, wanted: Callable[[Event], bool]) -> list[Event]:
    subject = query.subjects[0]
    if subject.kinds and subject.kinds != ("repeat",):
        return list(filter(wanted, asked_about(measured, query, subject)))
    events = within(measured, replace(query, anchors=()), measured.actions)
    for relation, anchor in query.anchors:
        events += [event for event in anchored(measured, anchor) if relation == "while" and event not in events]
    events = [event for event in events if wanted(event) and fits(event, replace(subject, kinds=()))]
    return related(measured, query, events) if query.anchors else events[: 1 if subject.index == 0 else None]


def rows_of(measured: Measured, start: float, end: float) -> np.ndarray:
    first = min(row_at(start), len(measured.track) - 1)
    return np.arange(first, max(row_at(min(end, measured.duration)), first + 1))
