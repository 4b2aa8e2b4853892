"""Show given frames at given times."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ... import limits, timecode
from ...errors import UserError
from ...library.library import Library
from ...typed import unlisted
from ..cues import END, Cue
from ..moments import Moment
from .rule import Costs

if TYPE_CHECKING:
    from ..stills import Still

_FORM = "Write keyframes like 0=3.2, 4=17.5: the result's time, and then the footage's."


@dataclass(frozen=True, eq=False)
class Keyframe:
    at: float  # seconds, or END
    shows: "Moment | Still"
    name: str


@dataclass(frozen=True, eq=False)
class KeyframeRule:
    keyframes: tuple[Keyframe, ...]
    sound = None

    @classmethod
    def parse(cls, text: str, still: Callable[[str], "Still | None"] = lambda name: None) -> "KeyframeRule":
        """Such as `0=3.2, 4=walk.mp4@17.5, end=pose.png`. `still` gives the picture that a text names, if it does."""
        keyframes = [
            Keyframe(
                {"start": 0.0, "end": END}[when.lower()]
                if when.lower() in ("start", "end")
                else timecode.seconds(when),
                still(what.strip("\"'“”")) or Moment.parse(what),
                f"{when}={what}",
            )
            for when, what in _pairs(unlisted(text))
        ]
        if not keyframes:
            raise UserError(f"No keyframes are given. {_FORM}")
        return cls(tuple(sorted(keyframes, key=lambda keyframe: keyframe.at)))

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        return Costs.none(library, times)

    def cues(self, library: Library) -> list[Cue]:
        def choices(shows: "Moment | Still") -> tuple[range, ...]:
            nodes = [shows.node(library)] if isinstance(shows, Moment) else shows.matches(library)
            return tuple(range(node, node + 1) for node in nodes)

        return [Cue(choices(key.shows), key.name, key.at, strict=True) for key in self.keyframes]


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """A comma may be a decimal one, so the text is taken apart at its equals signs."""
    lines = [*filter(None, (line.strip(" \t,") for line in re.split(r"[;\n]", text)))]
    limits.check(max(len(lines), text.count("=")), limits.ITEMS, "There are {} keyframes")
    for line in lines:
        sides = line.split("=") if "=" in line else re.split(r"\t+|->|→", line)  # as pasted from a spreadsheet
        when, *others = limits.checked_items([side.strip() for side in sides], "keyframes")
        if not others:
            raise UserError(f"“{line}” is not a keyframe. {_FORM}")
        for middle in others[:-1]:
            found = re.fullmatch(r"(.*\S)\s*,\s+(.+)|([^,]+),([^,]+)|(\S+)\s+(\S+)", middle)
            if not found:
                raise UserError(f"It is unclear where a keyframe ends in “{middle}”. Put a comma and a space there.")
            what, following = filter(None, found.groups())
            yield when, what.strip()
            when = following
        yield when, others[-1]
