"""How many, and whether."""

import operator
from collections import Counter
from dataclasses import replace

import numpy as np

from ...tracking import skeleton
from ..events.event import Event, row_at
from ..measured import Measured, bouts
from ..query import Mention, Query, claimed_count
from ..selection import asked_about, rows_of, within
from ..vocabulary import KINDS
from ..wording import Answer, listed, spans, story, unknown, yes_or_no
from .absence import none_seen, noun_for, would_be_seen

_COMPARISONS = {
    **dict.fromkeys(("more", "over"), operator.gt),
    **dict.fromkeys(("fewer", "less"), operator.lt),
    **{"at least": operator.ge, "at most": operator.le, "": operator.eq},
}


def tell_count(measured: Measured, query: Query) -> Answer:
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
            return Answer(f"0. No {noun_for(subject)} is seen, but the person {story(events)}.", "0", spans(events))
        note = " That exercise is not recognised, and these are the nearest."
    if not events:
        return replace(
            none_seen(measured, query, subject, "0. "), short="0" if would_be_seen(measured, subject) else ""
        )
    whole = [event for event in events if event.whole]
    kind = KINDS[Counter(event.kind for event in whole or events).most_common(1)[0][0]]
    if cut := len(events) - len(whole):
        note += f" {'Another is' if cut == 1 else 'Others are'} cut off by the clip's start or end, and not counted."
    count, noun = len(whole), kind.one if len(whole) == 1 else kind.many
    if events[0].kind == "wave":
        swings = round(sum(event.size for event in events))
        return Answer(f"{count} {noun}, with {swings} swings to and fro.", str(count), spans(events))
    return Answer(f"{count} {noun}.{note}", str(count), spans(events))


def tell_whether(measured: Measured, query: Query) -> Answer | None:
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
        absent = none_seen(
            measured, query, query.subjects[found.index([])], "Neither. " if query.says("or") else "No. "
        )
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
    lowest = measured.track.points[[row_at(event.peak) for event in events], :, 1]
    above = lowest[:, skeleton.HIPS].mean(1) - lowest[:, skeleton.KNEES].mean(1)
    if measured.track.filmed and 0 < above.min() < 0.22:  # a camera at head height adds as much
        return unknown(
            "the hips come near the height of the knees, and only a camera at that height could tell", events
        )
    deep = int(np.sum(above <= 0))
    return yes_or_no(deep > 0, f"The hips reach the height of the knees in {deep} of {len(events)}.", events)
