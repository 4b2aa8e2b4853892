"""Moments of the footage as people name them: `17.5` in the first clip, or `walk.mp4@17.5`."""

import re
from dataclasses import dataclass

import numpy as np

from .. import timecode
from ..errors import UserError
from ..library.library import Library
from ..typed import plain

_NAMED = re.compile(r"(.*)@(.*)|(.*\.[a-z]\w{1,3})[:\s](.*)", re.IGNORECASE)


def split_clip(text: str) -> tuple[str, str]:
    """The clip's name, empty if there is none, and the rest."""
    found = _NAMED.fullmatch(text.strip())
    name, rest = (part for part in found.groups() if part is not None) if found else ("", text)
    return name.strip(" \"'“”"), rest


def source_times(library: Library, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of a clip, and their seconds in its file. Case and suffix do not matter, and #2 is the second clip."""
    files = [clip.video.path for clip in library.clips]
    named = [i for i, file in enumerate(files) if _folded(name) in ("", _folded(file.name), _folded(file.stem))]
    named = named or [i for i in range(len(files)) if name == f"#{i + 1}"]
    if not named:
        raise UserError(f"No clip is called “{name}”. Choose from: {', '.join(file.name for file in files)}.")
    nodes, times = np.flatnonzero(library.clip == named[0]), library.clips[named[0]].video.times
    return nodes, np.interp(library.frame[nodes], np.arange(len(times)), times)


def _folded(name: str) -> str:
    """macOS stores é as two characters, and a keyboard gives one."""
    return plain(name).casefold()


@dataclass(frozen=True)
class Moment:
    clip: str
    seconds: float

    @classmethod
    def parse(cls, text: str) -> "Moment":
        clip, time = split_clip(text)
        return cls(clip, timecode.seconds(time))

    def node(self, library: Library) -> int:
        nodes, times = source_times(library, self.clip)
        nearest = np.abs(times - self.seconds).argmin()
        if abs(times[nearest] - self.seconds) > 1.6 / library.fps:
            name = library.clips[library.clip[nodes[0]]].video.path.name
            raise UserError(
                f"{name} has no usable frame at {self.seconds:g} s: that is past its end, trimmed, or without the "
                f"person. The nearest is at {times[nearest]:.2f} s."
            )
        return int(nodes[nearest])
