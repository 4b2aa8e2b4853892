"""A range of a result, frame by frame, for tools that work on pictures."""

from collections.abc import Generator
from contextlib import closing
from functools import partial

import numpy as np

from ..errors import UserError
from ..media.audio import Sound
from ..parallel import in_order
from ..progress import Progress, counted, silent
from ..search.path import MotionPath
from . import playback
from .engine import Drawing
from .matte import Matte


def frame_range(path: MotionPath, first: int, count: int) -> range:
    """As many of `count` frames as there are; 0 takes all the rest."""
    if not 0 <= first < len(path):
        raise UserError(f"The result has frames 0 to {len(path) - 1}, and none at {first}. Choose an earlier one.")
    return range(len(path))[first:][: count or None]


def masked_frames(
    path: MotionPath, frames: range, progress: Progress = silent
) -> Generator[tuple[np.ndarray, np.ndarray], None, None]:
    """RGB and the person's mask, as bytes."""
    playback.check_decoded(path)
    format = path.library.format
    matte = Matte(path, frames, format, progress)

    def both(frame: int, drawing: Drawing) -> tuple[np.ndarray, np.ndarray]:
        picture = drawing()
        return format.colour.to_rgb(picture), matte(frame, picture).mask(format.width, format.height)

    drawings = playback.drawings(path, frames, format)
    tasks = (partial(both, *pair) for pair in zip(frames, drawings, strict=True))
    with closing(drawings), closing(in_order(tasks)) as made:
        yield from counted(made, "Drawing frames", len(frames), progress)


def sound_during(path: MotionPath, frames: range) -> Sound | None:
    if path.sound is None:
        return None
    start, stop = (round(frame / path.library.fps * path.sound.rate) for frame in (frames.start, frames.stop))
    samples = path.sound.samples[:, start:stop]
    return Sound(np.pad(samples, ((0, 0), (0, stop - start - samples.shape[1]))), path.sound.rate)
