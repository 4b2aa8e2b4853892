"""For engines that draw transitions ahead of rendering: what they start from, and where their frames are kept.

Pictures are Y, Cb and Cr in the library's format, unless another is asked for.
"""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..library.scratch import Scratch
from ..media.colour import Picture
from ..media.encode import write_video
from ..media.video import Format
from ..parallel import in_order
from ..search.path import MotionPath, Transition
from .playback import Playhead, transition_drawings


def stored(path: MotionPath, transition: Transition, pictures: Iterable[Picture]) -> Transition:
    """The transition showing these pictures, one for each of its frames. Their file lasts as long as it does."""
    file = Scratch.new(".mkv")
    whole = (picture for picture, _ in zip(pictures, range(transition.length), strict=True))
    write_video(Path(file), path.library.format, whole)
    return replace(transition, frames=file, latents=None)


def context_positions(path: MotionPath, transition: Transition, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Where in the library the result is in the `count` frames before a transition, and in as many after it.

    A loop wraps around. Past the result's ends, or from another transition on, the real footage plays on instead.
    """
    library, steps = path.library, np.arange(1, count)

    def side(node: int, frame: int, direction: int) -> np.ndarray:
        frames = frame + direction * steps
        frames = frames % len(path) if path.loop else frames[(frames >= 0) & (frames < len(path))]
        shown = np.r_[node, path.positions[frames]]
        shown = shown[: np.isnan(np.r_[shown, np.nan]).argmax()]
        further = shown[-1] + direction * steps[: count - len(shown)]
        return np.r_[shown, further.clip(library.shot_start[node], library.shot_stop[node] - 1)]

    return side(transition.take_off, transition.start - 1, -1)[::-1], side(transition.landing, transition.stop, 1)


def context(
    path: MotionPath, transition: Transition, count: int = 1, format: Format | None = None
) -> tuple[list[Picture], list[Picture]]:
    """The real pictures at `context_positions`, in playing order. Treat them as read-only."""
    with closing(Playhead(path.library, format or path.library.format)) as playhead:
        before, after = ([playhead(at)() for at in side] for side in context_positions(path, transition, count))
    return before, after


def shown(path: MotionPath, transition: Transition, format: Format | None = None) -> Generator[Picture, None, None]:
    """Its stored frames, or else the path's engine's. All are given, even if the result ends before it does."""
    playing, cued = (Playhead(path.library, format or path.library.format) for _ in range(2))
    with closing(playing), closing(cued), closing(transition_drawings(path, transition, playing, cued)) as drawings:
        yield from in_order(drawings)


def morphed(path: MotionPath, transition: Transition, format: Format | None = None) -> Generator[Picture, None, None]:
    """The morph's frames, whatever else the transition holds."""
    return shown(replace(path, engine=None), replace(transition, frames=None), format)
