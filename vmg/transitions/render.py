"""From a path to a video file, a few frames at a time."""

from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ..defaults import EngineName
from ..library.library import Library
from ..media.audio import Sound
from ..media.decode import Reader
from ..media.encode import write_video
from ..media.video import Format
from ..parallel import in_order, prefetched
from ..progress import Progress, counted, silent
from ..search.path import MotionPath
from .engine import Drawing, Engine, Streams, cross_fade, hard_cut
from .guide import guide_of
from .morph import morph
from .retime import between

ENGINES: dict[EngineName, Engine] = {
    EngineName.MORPH: morph,
    EngineName.CROSS_FADE: cross_fade,
    EngineName.CUT: hard_cut,
}
_DRAFT_PIXELS = 320 * 240


def render(path: MotionPath, output: Path, draft: bool = False, progress: Progress = silent) -> None:
    """A draft is small, and shows the nearest real frame where the full render would make one in between."""
    format = path.library.format.within(_DRAFT_PIXELS) if draft else path.library.format
    write_drawings(_drawings(path, format, draft), len(path), output, format, path.sound, progress)


def write_drawings(
    drawings: Generator[Drawing, None, None],
    count: int,
    output: Path,
    format: Format,
    sound: Sound | None,
    progress: Progress,
    times: np.ndarray | None = None,
) -> None:
    """Decode, draw and encode at the same time."""
    with closing(drawings), closing(in_order(drawings)) as drawn, closing(prefetched(drawn, 2)) as pictures:
        write_video(output, format, counted(pictures, "Rendering", count, progress), sound, times)


class _Playhead:
    """Reads the library, with one file open at a time."""

    def __init__(self, library: Library, format: Format, draft: bool) -> None:
        self._library, self._format, self._draft = library, format, draft
        self._reader: Reader | None = None

    def __call__(self, position: float) -> Drawing:
        clip, frame = self._library.source(position)
        video = self._library.clips[clip].video
        if self._reader is None or self._reader.video is not video:
            self.close()
            self._reader = Reader(video, self._format)
        if self._draft or abs(frame - round(frame)) < 0.02:
            return self._reader[round(frame)].view
        return partial(between, self._reader[int(frame)], self._reader[int(frame) + 1], frame % 1)

    def close(self) -> None:
        if self._reader:
            self._reader.close()


def _drawings(path: MotionPath, format: Format, draft: bool) -> Generator[Drawing, None, None]:
    library, done = path.library, 0
    scale = format.width / library.format.width, format.height / library.format.height
    with closing(_Playhead(library, format, draft)) as playing, closing(_Playhead(library, format, draft)) as cued:
        for transition in path.transitions:
            yield from map(playing, path.positions[done : transition.start])
            nodes = transition.outgoing, transition.incoming
            pairs = zip(map(playing, nodes[0]), map(cued, nodes[1]), strict=True)
            pictures = ((one(), other()) for one, other in pairs)
            poses = *(library.poses[run, :, :2] for run in nodes), guide_of(library, transition)
            drawings = (path.engine or morph)(Streams(pictures, *(pose * scale for pose in poses)))
            yield from islice(drawings, len(path) - transition.start)
            playing, cued, done = cued, playing, transition.start + transition.length
        yield from map(playing, path.positions[done:])
