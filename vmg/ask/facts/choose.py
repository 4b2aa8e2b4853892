"""Which kind of answer a question gets, if any."""

from collections.abc import Callable
from dataclasses import replace

from ..measured import Measured
from ..posture import posture
from ..query import Query
from ..selection import anchored
from ..wording import Answer, story, unknown
from .absence import noun_for, out_of_view, why_missing
from .actions import tell_action, tell_direction, tell_order, tell_side
from .amounts import tell_compared, tell_duration, tell_extreme, tell_size, tell_tempo, tell_when
from .counts import tell_count, tell_whether

_COMPARED = r"deeper|shallower|higher|bigger|smaller|slower|faster|quicker|longer|shorter|slow\w* down|speed\w* up"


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
        f" {why_missing(anchor)[0].upper()}{why_missing(anchor)[1:]}, so this goes by the rest of the question."
        for _, anchor in lost
    )
    uncut = query.intent == "count" and all(relation != "after" for relation, _ in lost)  # "before she tires"
    if lost and not uncut and not (found and query.intent in ("action", "side", "direction")):
        return unknown(out_of_view(measured, lost[0][1]) or why_missing(lost[0][1]))
    for _, anchor in (pair for pair in found if not measured.matching(pair[1])):
        note += f" No {noun_for(anchor)} is seen, so this goes by when the person {story(anchored(measured, anchor))}."
    answer = _answer(measured, replace(query, anchors=tuple(found)))
    return answer and replace(answer, text=answer.text + note)


def _answer(measured: Measured, query: Query) -> Answer | None:
    subject, negated = query.subjects[0], query.says("not|never|without")
    if reason := next(filter(None, (out_of_view(measured, mention) for mention in query.subjects)), ""):
        return unknown(reason)
    if not (negated and query.intent == "whether") and (answer := posture(measured, query)):
        return answer
    if query.intent == "whether" and query.says(_COMPARED) and (subject.kinds or len(query.rest.split()) < 2):
        return tell_compared(measured, query)
    if query.intent in ("whether", "action", "tempo") and query.rest and not subject.kinds and not subject.side:
        return None
    if query.intent == "whether" and not subject.named and not query.says(r"mov\w+"):
        return None
    if strange := next((mention for mention in query.subjects if mention.unknown), None):
        return unknown(why_missing(strange))
    if negated and query.intent not in ("whether", "count"):
        return unknown("ask what the person does, not what they leave out")
    answer = _ANSWERS[query.intent](measured, query)
    if answer and negated and answer.short in ("yes", "no"):  # either word would be misread
        return replace(answer, text=answer.text.partition(" ")[2], short="")
    return answer


_ANSWERS: dict[str, Callable[[Measured, Query], Answer | None]] = {
    "count": tell_count,
    "whether": tell_whether,
    "action": tell_action,
    "order": tell_order,
    "side": tell_side,
    "direction": tell_direction,
    "when": tell_when,
    "duration": tell_duration,
    "tempo": tell_tempo,
    "size": tell_size,
    "extreme": tell_extreme,
    "angle": tell_size,
}
