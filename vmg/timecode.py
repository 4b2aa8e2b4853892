"""Times as people type them."""

import re
import unicodedata

from .errors import UserError

_LONGEST, _LATEST = 40, 1e7  # characters; seconds
_NUMBER = r"(\d+(?:[.,]\d*)?(?:e[-+]?\d\d?)?|[.,]\d+)"
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d*)?)\s*s?")
_UNITS = re.compile(
    rf"(?:{_NUMBER}\s*h\s*)?(?:{_NUMBER}\s*m(?:in(?:ute)?s?)?(?!s)\s*)?(?:{_NUMBER}\s*(?:s|sec(?:ond)?s?)?)?"
)
_MILLISECONDS = re.compile(rf"{_NUMBER}\s*ms")


def seconds(text: str) -> float:
    """`62.5`, `62,5`, `2s`, `500ms`, `1m 2.5s`, `1:02.5` or `0:01:02,500`."""
    typed = unicodedata.normalize("NFKC", text).strip().lower()
    for form, units in ((_CLOCK, (3600, 60, 1)), (_UNITS, (3600, 60, 1)), (_MILLISECONDS, (0.001,))):
        if 0 < len(typed) <= _LONGEST and (found := form.fullmatch(typed)):
            parts = (float(part.replace(",", ".")) for part in found.groups("0"))
            if (total := sum(unit * part for unit, part in zip(units, parts, strict=True))) <= _LATEST:
                return total
    raise UserError(f"“{text.strip()[:_LONGEST]}” is not a time. Write it like 62.5 or 1:02.5.")


def span(text: str) -> tuple[float, float]:
    """`5-9`, `0:05 to 0:09`, or `5-end`."""
    ends = re.split(r"[-–—]|\.\.|\bto\b", text.lower())
    if len(ends) != 2:
        raise UserError(f"“{text.strip()}” is not a range of time. Write it like 5-9 or 0:05-0:09.")
    start, end = seconds(ends[0]), float("inf") if ends[1].strip() == "end" else seconds(ends[1])
    if end <= start:
        raise UserError(f"The range “{text.strip()}” does not run forwards. Put the earlier time first.")
    return start, end
