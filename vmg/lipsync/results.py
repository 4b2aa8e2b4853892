"""Lip-sync for a video that a path made. Its person is not looked for again."""

from pathlib import Path

from ..library.clip import Source, analyse
from ..library.scratch import Scratch
from ..media.audio import Sound
from ..media.video import probe
from ..progress import Progress
from ..search.path import MotionPath
from ..transitions.guide import pose_track
from ..transitions.render import render
from .faces import Body
from .sync import Engine, lip_sync


def body_in(source: Source, path: MotionPath | None, person: int, progress: Progress) -> Body:
    """The path's poses serve only a video that still has all its frames and its shape."""
    if path is not None:
        video, format = probe(source.path, progress), path.library.format
        frames, scale = source.frames(video), video.format.width / format.width
        if len(frames) == len(path) and abs(video.format.height / format.height / scale - 1) < 0.02:
            return Body(source, video, frames, pose_track(path) * (scale, scale, 1))
    return Body.of(analyse(source, person, progress))


def within(sound: Sound, path: MotionPath | None) -> Sound:
    """A path that was asked to be shorter than its speech ends the speech, too."""
    return Sound(sound.samples[:, : round(len(path) / path.library.fps * sound.rate)], sound.rate) if path else sound


def render_talking(
    path: MotionPath, speech: Sound, engine: Engine, output: Path, draft: bool, progress: Progress
) -> list[str]:
    file = Scratch.new(output.suffix)
    render(path, Path(file), draft, progress)
    return lip_sync(body_in(Source(Path(file)), path, 0, progress), within(speech, path), engine, output, progress)
