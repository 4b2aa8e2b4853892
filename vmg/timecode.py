"""Times as people type them."""

import re

from .errors import UserError

_NUMBER = r"(\d+(?:[.,]\d*)?|[.,]\d+)"
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d*)?)\s*s?")
_UNITS = re.compile(
    rf"(?:{_NUMBER}\s*h\s*)?(?:{_NUMBER}\s*m(?:in(?:ute)?s?)?(?!s)\s*)?(?:{_NUMBER}\s*(?:s|sec(?:ond)?s?)?)?"
)
_MILLISECONDS = re.compile(rf"{_NUMBER}\s*ms")


def seconds(text: str) -> float:
    """`62.5`, `62,5`, `2s`, `500ms`, `1m 2.5s`, `1:02.5` or `0:01:02,500`."""
    typed = text.strip().lower()
    for form, units in ((_CLOCK, (3600, 60, 1)), (_UNITS, (3600, 60, 1)), (_MILLISECONDS, (0.001,))):
        if typed and (found := form.fullmatch(typed)):
            return sum(
                unit * float(part.replace(",", ".")) for unit, part in zip(units, found.groups("0"), strict=True)
            )
    raise UserError(f"“{text.strip()}” is not a time. Write it like 62.5 or 1:02.5.")


def span(text: str) -> tuple[float, float]:
    """`5-9`, `0:05 to 0:09`, or `5-end`."""
    ends = re.split(r"[-–—]|\.\.|\bto\b", text.lower())
    if len(ends) != 2:
        raise UserError(f"“{text.strip()}” is not a range of time. Write it like 5-9 or 0:05-0:09.")
    start, end = seconds(ends[0]), float("inf") if ends[1].strip() == "end" else seconds(ends[1])
    if end <= start:
        raise UserError(f"The range “{text.strip()}” does not run forwards. Put the earlier time first.")
    return start, end
