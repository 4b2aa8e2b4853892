"""Names for the segments that the action rule uses."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..actions.labels import VERSION
from ..actions.tags import segments, source_times
from ..files import replacing
from ..library.library import Library
from .answer import Asker
from .clip import library_clip
from .events.event import Event
from .measured import measurements
from .query import Mention, Query
from .vocabulary import KINDS
from .wording import direction, limb

_QUESTION = "What is the person doing? Give one or two words."
_RESTING = 0.15  # torso lengths per second


@dataclass(frozen=True)
class Named:
    segment: str  # such as "A2"
    tag: str
    start: float  # seconds into its video
    end: float


def name_segments(library: Library, asker: Asker) -> list[Named]:
    """Each by what is measured in it. For the rest, the model looks at one segment of each letter."""
    clip, times = library_clip(library), source_times(library)
    measured = measurements(clip, asker.progress)
    named, seen = [], {}  # type: list[Named], dict[str, str]
    for action in segments(library):
        letter, nodes = action.tags[0], action.nodes
        first, last = float(times[nodes[0]]), float(times[nodes[-1]] + 1 / library.fps)
        start, end = (time - clip.reels[library.clip[nodes[0]]].offset for time in (first, last))
        spent = Counter[str]()
        for event in measured.actions if measured else ():
            spent[_tag(event)] += max(round(100 * (min(event.end, end) - max(event.start, start)) / (end - start)), 0)
        tag, share = (*spent.most_common(1), ("", 0))[0]
        if share < 30 and np.median(library.motion[nodes]) < _RESTING:
            tag = "rest"
        elif share < 30:
            if letter not in seen:
                said = asker.look(clip, _QUESTION, Query("", "action", (Mention(),), (), start, end)).short.lower()
                words = re.findall(r"[a-z]+", re.sub(r"^(?:the|a) \w+ is |^s?he is ", "", said))
                seen[letter] = " ".join(words) if 0 < len(words) <= 4 else ""
            tag = seen[letter]
        named += [Named(action.tags[1].upper(), tag, round(first, 3), round(last, 3))] * bool(tag)
    return named


def as_names(named: list[Named]) -> str:
    """As the box of Name Actions takes them."""
    tags = dict.fromkeys(each.tag for each in named)
    return "\n".join(f"{' '.join(each.segment for each in named if each.tag == tag)} = {tag}" for tag in tags)


def write_tags(file: Path, named: list[Named]) -> None:
    """As a tag file, which is read if it lies beside the video under the same name."""
    rows = [{"tag": each.tag, "start": each.start, "end": each.end} for each in named]
    with replacing(file) as partial:
        partial.write_text(json.dumps({"version": VERSION, "tags": rows}, indent=2) + "\n", "utf-8")


def _tag(event: Event) -> str:
    if event.kind in ("raise", "wave"):
        return f"{event.kind} {limb(event)}"
    goes = event.kind in ("walk", "run", "turn", "spin", "lean") and event.way not in ("", "forward")
    return KINDS[event.kind].name + (f" {direction(event)}" if goes else "")
