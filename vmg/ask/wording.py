"""Answers, and measurements put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from .events.event import Event
from .vocabulary import KINDS

_WAYS = {
    "forward": "forward",
    "backward": "backwards",
    "left": "to their left",
    "right": "to their right",
    "forward left": "diagonally forward and to their left",
    "forward right": "diagonally forward and to their right",
    "sideways": "out to the sides",
}
_MOST = 12  # bouts in one sentence

Span = tuple[float, float, str]  # from and to, in seconds, and what it shows


@dataclass(frozen=True)
class Answer:
    text: str  # one line
    short: str = ""  # as a benchmark wants it, such as "5" or "left hand"; empty if it cannot tell
    spans: tuple[Span, ...] = ()  # the evidence
    source: str = "measurements"


def unknown(reason: str, events: Sequence[Event] = ()) -> Answer:
    return Answer(f"I cannot tell: {reason}.", "", spans(events))


def yes_or_no(true: bool, reason: str, events: Sequence[Event] = ()) -> Answer:
    return Answer(f"{'Yes' if true else 'No'}. {reason}", "yes" if true else "no", spans(events))


def spans(events: Sequence[Event]) -> tuple[Span, ...]:
    return tuple((e.start, e.end, doing([e]) + ("" if e.whole else " (cut off)")) for e in events)


def limb(event: Event) -> str:
    """Such as "left hand", "both hands" or "right leg"."""
    word = "hand" if KINDS[event.kind].part == "arm" else "leg"
    return f"both {word}s" if event.side == "both" else f"{event.side} {word}"


def direction(event: Event) -> str:
    """One word."""
    return event.way.split()[-1].replace("backward", "backwards")


def doing(bout: Sequence[Event]) -> str:
    """Such as "kicks forward with the left leg twice"."""
    event, count = bout[0], sum(each.whole for each in bout)
    own = {"both": "both {}s", "": "the {}"}.get(event.side, f"the {event.side} {{}}")
    does = KINDS[event.kind].does
    words = [
        "sits" if event.kind == "sit" and not count else does.format(arm=own.format("arm"), hand=own.format("hand"))
    ]
    if event.kind in ("walk", "run", "turn", "spin", "lean", "kick", "raise"):
        words.append(_WAYS.get(event.way, "" if event.way else "on the spot"))
    if event.side and "{" not in does and event.kind not in ("clap", "jack"):
        words.append(f"with {'' if event.side == 'both' else 'the '}{limb(event)}")
    words += ["while walking"] * event.walking
    if count > 1 and does.startswith("does a "):
        return f"does {count} {KINDS[event.kind].many}"
    if count > 1 and event.kind not in ("walk", "run", "upright"):
        words.append("twice" if count == 2 else f"{count} times")
    return " ".join(filter(None, words))


def story(events: Sequence[Event]) -> str:
    """Such as "sits down, then stands up"."""
    parts = [doing(list(run)) for _, run in groupby(events, lambda event: (event.kind, event.side, event.way))]
    more = f", and goes on with {len(parts) - _MOST} further movements" if len(parts) > _MOST else ""
    return ", then ".join(parts[:_MOST]) + more


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def period(start: float, end: float) -> str:
    return f"{start:.1f}-{end:.1f} s"
