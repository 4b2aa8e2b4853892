"""What to perform, as people type it: "wave 2s, bow at 0:12, then wave x3"."""

import re
from dataclasses import dataclass

from .. import limits
from ..errors import UserError
from ..timecode import seconds
from ..typed import unlisted

_BETWEEN = re.compile(
    r"(?<!\d),|,(?!\d)|[;\n、。→]|->|\.(?=\s|$)|\b(?:and\s+)?(?:then|after\s+that|afterwards|followed\s+by|finally)\b",
    re.IGNORECASE,
)
_UNIT = r"(?:ms|s|secs?|seconds?|m|mins?|minutes?)"
_LENGTH = rf"(?:\d+\s*m(?:in)?\s*)?-?[\d.,]*\d\s*{_UNIT}"
_TIME = rf"(?:{_LENGTH}|-?[\d:.,]*\d)"
_COUNTS = {"once": 1, "twice": 2, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_NUMBER = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)})"
_ENDINGS = {
    "at": rf"(?:\sat\s+|@\s*)({_TIME})",
    "seconds": rf"(?:\sfor\s+({_TIME})|[\s(:=]\s*({_LENGTH})\)?)",
    "count": rf"\s(?:[x×]\s*(\d{{1,3}})|(\d{{1,3}})[x×]|({_NUMBER})\s+times|(once|twice))",
}


@dataclass(frozen=True)
class Step:
    words: str
    at: float | None = None  # when it begins in the result
    seconds: float | None = None  # how long it lasts


def read_script(text: str) -> tuple[Step, ...]:
    steps: list[Step] = []
    for part in limits.checked_items(
        [part.strip() for part in _BETWEEN.split(unlisted(text)) if part.strip()], "actions"
    ):
        steps += _steps(part)
        limits.check(len(steps), limits.ITEMS, "With their repeats there are {} actions or more")
    if not steps:
        raise UserError("There is nothing to perform. List what should happen, like: wave 2s, bow at 0:12.")
    return tuple(steps)


def _steps(text: str) -> list[Step]:
    words, found = text, {}
    for name, ending in [*_ENDINGS.items()] * len(_ENDINGS):  # in any order
        if name not in found and (match := re.search(ending + "$", words, re.IGNORECASE)):
            words, found[name] = words[: match.start()].rstrip(" :="), match[match.lastindex or 0].lower()
    if first := re.match(rf"at\s+({_TIME})\s+", words, re.IGNORECASE):
        words, found["at"] = words[first.end() :], first[1]
    at, length = (seconds(found[name]) if name in found else None for name in ("at", "seconds"))
    count = _COUNTS.get(found.get("count", "once")) or int(found["count"])
    if length == 0 or count == 0 or not words:
        raise UserError(f"“{text}” asks for nothing. Name an action, with a length or a count above 0 if you give one.")
    return [Step(words, None if repeat else at, length) for repeat in range(count)]
