"""From a path to a video file, a few frames at a time."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from ..defaults import EngineName
from ..media.audio import Sound
from ..media.encode import write_video
from ..media.video import Format
from ..parallel import in_order, prefetched
from ..progress import Progress, counted, silent
from ..search.path import MotionPath
from . import playback
from .engine import Drawing, Engine, cross_fade, hard_cut
from .morph import morph

ENGINES: dict[EngineName, Engine] = {
    EngineName.MORPH: morph,
    EngineName.CROSS_FADE: cross_fade,
    EngineName.CUT: hard_cut,
}
_DRAFT_PIXELS = 320 * 240


def render(path: MotionPath, output: Path, draft: bool = False, progress: Progress = silent) -> None:
    """A draft is small, and shows the nearest real frame where the full render would make one in between."""
    format = output_format(path, draft)
    drawings = playback.drawings(path, range(len(path)), format, draft)
    write_drawings(drawings, len(path), output, format, path.sound, progress)


def output_format(path: MotionPath, draft: bool) -> Format:
    return path.library.format.within(_DRAFT_PIXELS) if draft else path.library.format


def write_drawings(
    drawings: Generator[Drawing, None, None],
    count: int,
    output: Path,
    format: Format,
    sound: Sound | None,
    progress: Progress,
    times: np.ndarray | None = None,
    whole_sound: bool = False,
) -> None:
    """Decode, draw and encode at the same time."""
    with closing(drawings), closing(in_order(drawings)) as drawn, closing(prefetched(drawn, 2)) as pictures:
        write_video(output, format, counted(pictures, "Rendering", count, progress), sound, times, whole_sound)
