"""What to say when a movement is not seen, or cannot be."""

import math

from ..measured import Measured
from ..query import Mention, Query
from ..selection import asked_about, timed
from ..vocabulary import KINDS
from ..wording import Answer, story, unknown


def why_missing(mention: Mention) -> str:
    if mention.unknown:
        return f"“{mention.unknown}” is not among the movements that are measured"
    return f"no {noun_for(mention)} is seen in this clip"


def out_of_view(measured: Measured, mention: Mention) -> str:
    parts = {KINDS[kind].part for kind in mention.kinds if kind in KINDS} or {mention.part}
    return "" if any(map(measured.shows, parts)) else f"the person's {min(parts)}s are out of view"


def cannot_tell(measured: Measured, query: Query, reason: str = "") -> Answer:
    subject = query.subjects[0]
    if reason and (not subject.kinds or timed(measured, query)):
        return unknown(reason)
    return unknown(f"no {noun_for(subject)} is seen {_where(query)}")


def none_seen(measured: Measured, query: Query, subject: Mention, lead: str) -> Answer:
    if not would_be_seen(measured, subject):
        return unknown("the person's legs are out of view" if subject.kinds else "that exercise is not recognised")
    searched = (query.start, min(query.end, measured.duration), "searched")
    others = asked_about(measured, query, Mention(subject.kinds)) if subject.kinds else []
    others = others or asked_about(measured, query, subject, near=True)
    but = f", but the person {story(others)}" * bool(others)
    return Answer(f"{lead}No {noun_for(subject)} is seen {_where(query)}{but}.", "", (searched,))


def would_be_seen(measured: Measured, subject: Mention) -> bool:
    """Whether finding none means that there are none."""
    seated = subject.kinds == ("sit",) and not measured.shows("leg")
    return bool(subject.kinds or not subject.near) and not seated


def _where(query: Query) -> str:
    edge = query.says("start|beginning|end")
    return "there" if query.anchors or query.start or query.end < math.inf or edge else "in this clip"


def noun_for(mention: Mention) -> str:
    kind = KINDS.get((*mention.kinds, *mention.near, "")[0])
    noun = kind.one if kind else ""
    noun = noun.removeprefix("time ").replace("overhead", "hand above the head").replace("on the", "lying on the")
    plain = not (mention.side or mention.way or mention.around or mention.index is not None)
    return (noun or "movement") if plain else f"such {noun or 'movement'}"
