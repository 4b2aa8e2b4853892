"""The pictures of a path, read and drawn a few at a time."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from ..errors import UserError
from ..library.library import Library
from ..media.colour import Picture
from ..media.decode import Reader
from ..media.video import Format, probe
from ..parallel import in_order
from ..search.path import MotionPath, Transition
from .engine import Drawing, Streams
from .guide import guide_of
from .morph import morph
from .retime import between


class Playhead:
    """Reads the library, with one file open at a time. A draft takes the nearest frame where others are retimed."""

    def __init__(self, library: Library, format: Format, draft: bool = False) -> None:
        self.library, self.format, self._draft = library, format, draft
        self._reader: Reader | None = None

    def __call__(self, position: float) -> Drawing:
        clip, frame = self.library.source(position)
        video = self.library.clips[clip].video
        if self._reader is None or self._reader.video is not video:
            self.close()
            self._reader = Reader(video, self.format)
        if self._draft or abs(frame - round(frame)) < 0.02:
            return self._reader[round(frame)].view
        return partial(between, self._reader[int(frame)], self._reader[int(frame) + 1], frame % 1)

    def close(self) -> None:
        if self._reader:
            self._reader.close()


def check_decoded(path: MotionPath) -> None:
    if waiting := sum(t.latents is not None for t in path.transitions):
        raise UserError(
            f"{waiting} transition(s) are still latents from the diffusion model. "
            "Pass the path through Reference Decoder, with a VAE, after HMInterp VFI."
        )


def pictures(path: MotionPath, frames: range, format: Format | None = None) -> Generator[Picture, None, None]:
    """These consecutive frames, exactly as rendering gives them. Treat them as read-only."""
    with closing(drawings(path, frames, format or path.library.format)) as undrawn:
        yield from in_order(undrawn)


def drawings(path: MotionPath, frames: range, format: Format, draft: bool = False) -> Generator[Drawing, None, None]:
    check_decoded(path)
    playing, cued, done = Playhead(path.library, format, draft), Playhead(path.library, format, draft), frames.start
    with closing(playing), closing(cued):
        for t in path.transitions:
            if t.stop > frames.start and t.start < frames.stop:
                yield from map(playing, path.positions[done : t.start])
                with closing(transition_drawings(path, t, playing, cued)) as whole:
                    yield from islice(whole, max(frames.start - t.start, 0), frames.stop - t.start)
                playing, cued, done = cued, playing, t.stop
        yield from map(playing, path.positions[done : frames.stop])


def transition_drawings(
    path: MotionPath, transition: Transition, playing: Playhead, cued: Playhead
) -> Generator[Drawing, None, None]:
    """All of its frames, even if the result ends before it does."""
    if transition.frames is None:
        yield from (path.engine or morph)(streams(transition, playing, cued))
        return
    with Reader(probe(Path(transition.frames)), playing.format) as reader:
        for index in range(len(reader.video) - transition.length, len(reader.video)):
            yield reader[index].view


def streams(transition: Transition, playing: Playhead, cued: Playhead) -> Streams:
    library, format, nodes = playing.library, playing.format, (transition.outgoing, transition.incoming)
    scale = format.width / library.format.width, format.height / library.format.height
    pairs: Iterator[tuple[Picture, Picture]] = ((playing(a)(), cued(b)()) for a, b in zip(*nodes, strict=True))
    poses = *(library.poses[run, :, :2] for run in nodes), guide_of(library, transition)
    return Streams(pairs, *(pose * scale for pose in poses))
