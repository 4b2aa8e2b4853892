"""Showing a library's actions: a list, and a picture of each."""

from dataclasses import dataclass
from textwrap import shorten

import cv2
import numpy as np

from ..library.library import Library
from ..media.colour import Colour
from ..tracking.skeleton import person_box
from .describe import describe
from .tags import Action, bodies, named, segments, source_times

_SIDE, _CAPTION = 192, 48  # pixels
_MOMENTS = (0.15, 0.5, 0.85)
_MOST = 120  # pictures


@dataclass(frozen=True)
class Entry:
    nodes: range
    segment: str  # such as "A2", or empty for an action that is not a segment
    tags: tuple[str, ...]
    place: str
    description: str

    @property
    def title(self) -> str:
        return " = ".join(filter(None, [self.segment, ", ".join(self.tags)]))

    def __str__(self) -> str:
        return f"{self.title}  ({self.place})  {self.description}"


def entries(library: Library) -> list[Entry]:
    """The segments by letter, then the other named actions."""
    given, times = named(library), source_times(library)
    found = sorted(segments(library), key=lambda action: action.tags[0])
    actions = found + [Action((), nodes) for nodes in dict.fromkeys(a.nodes for a in given)]
    listed: dict[range, Entry] = {}
    for action, body in zip(actions, bodies(library, actions), strict=True):
        nodes = action.nodes
        clip = f"{library.clips[library.clip[nodes.start]].video.path.name} " * (len(library.clips) > 1)
        place = f"{clip}{times[nodes[0]]:.1f}-{times[nodes[-1]] + 1 / library.fps:.1f} s"
        tags = tuple(tag for other in given if other.nodes == nodes for tag in other.tags)
        listed.setdefault(nodes, Entry(nodes, "".join(action.tags[1:]).upper(), tags, place, describe(body)))
    return list(listed.values())


def pictures(library: Library, listed: list[Entry]) -> list[np.ndarray]:
    """RGB, all of one size. In very long footage, the first few segments of each letter."""
    turn = [int(entry.segment[1:] or 0) for entry in listed]
    return [_picture(library, listed[index]) for index in sorted(np.argsort(turn, kind="stable")[:_MOST])]


def _picture(library: Library, entry: Entry) -> np.ndarray:
    picture = np.full((_SIDE + _CAPTION, _SIDE * len(_MOMENTS), 3), 24, np.uint8)
    box = np.array(person_box(library.poses[entry.nodes, :, :2], library.format.width, library.format.height))
    for index, moment in enumerate(_MOMENTS):
        small = Colour().to_rgb(library.thumbnail(entry.nodes[int(moment * len(entry.nodes))]))
        left, top, right, bottom = box * len(small) / library.format.height
        zoom = _SIDE / max(right - left, bottom - top)
        view = [[zoom, 0, (_SIDE - zoom * (left + right)) / 2], [0, zoom, (_SIDE - zoom * (top + bottom)) / 2]]
        tile = cv2.warpAffine(small, np.array(view), (_SIDE, _SIDE), flags=cv2.INTER_CUBIC)
        picture[_CAPTION:, index * _SIDE : (index + 1) * _SIDE] = tile
    for text, y, size in ((f"{entry.title}  ({entry.place})", 22, 0.7), (shorten(entry.description, 84), 41, 0.45)):
        cv2.putText(picture, text, (6, y), cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 1, cv2.LINE_AA)
    return picture
