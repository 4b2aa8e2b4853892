"""A result before another background, or its mask, streamed into a file."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count, cycle, repeat
from pathlib import Path
from typing import Any

import numpy as np

from ..flow import grid
from ..library.clip import Source
from ..media.colour import Picture, rgb_bytes
from ..media.decode import Reader, resized
from ..media.video import Format, probe
from ..progress import Progress, silent
from ..search.path import MotionPath
from . import playback
from .engine import Drawing
from .matte import Matte
from .render import output_format, write_drawings

Backdrop = Callable[[Format], Generator[Picture, None, None]]
"""Gives a picture for each output frame, without end."""


def studio(format: Format) -> Generator[Picture, None, None]:
    """A pale wall, lit in the middle."""
    away = np.linalg.norm(grid(format.width, format.height) / (format.width, format.height) - 0.5, axis=-1)
    light = np.exp(-4 * away**2)[..., None]
    yield from repeat(format.colour.from_rgb(rgb_bytes(light * (0.86, 0.87, 0.9) + (1 - light) * (0.3, 0.36, 0.5))))


def green(format: Format) -> Generator[Picture, None, None]:
    yield from repeat(format.colour.from_rgb(np.full((format.height, format.width, 3), (0, 177, 64), np.uint8)))


def images(batch: Sequence[Any], format: Format) -> Generator[Picture, None, None]:
    """One for each frame, over and over. They are as `rgb_bytes` takes them."""

    def picture(index: int) -> Picture:
        rgb = rgb_bytes(batch[index])
        return format.colour.from_rgb(_middle(resized(rgb, *_covering(rgb.shape[1], rgb.shape[0], format)), format))

    yield from repeat(picture(0)) if len(batch) == 1 else map(picture, cycle(range(len(batch))))


def footage(source: Source, format: Format) -> Generator[Picture, None, None]:
    """At its own pace, over and over."""
    video = probe(source.path)
    frames, (width, height) = source.frames(video), _covering(video.format.width, video.format.height, format)
    times = video.times[frames.start : frames.stop] - video.times[frames.start]
    with Reader(video, replace(format, width=width, height=height)) as reader:
        for frame in count():
            moment = (frame / float(format.fps) + 1e-3) % (times[-1] + 1 / float(video.format.fps))
            yield _middle(reader[frames[int(np.searchsorted(times, moment, "right")) - 1]], format)


def render_before(
    path: MotionPath, backdrop: Backdrop | None, output: Path, draft: bool = False, progress: Progress = silent
) -> None:
    """With no backdrop, the mask itself: white on black."""
    format, frames = output_format(path, draft), range(len(path))
    playback.check_decoded(path)
    matte = Matte(path, frames, format, progress)

    def draw(frame: int, drawing: Drawing, behind: Picture | None) -> Picture:
        outline = matte(frame, picture := drawing())
        if behind is None:
            return format.colour.from_rgb(np.dstack([outline.mask(format.width, format.height)] * 3))
        return outline.over(picture, behind)

    def drawings() -> Generator[Drawing, None, None]:
        behind = backdrop(format) if backdrop else (None for _ in frames)
        with closing(playback.drawings(path, frames, format, draft)) as plain, closing(behind):
            yield from (partial(draw, *parts) for parts in zip(frames, plain, behind, strict=False))

    write_drawings(drawings(), len(path), output, format, path.sound, progress)


def _covering(width: int, height: int, format: Format) -> tuple[int, int]:
    """The least even size of this shape that covers the format."""
    scale = max(format.width / width, format.height / height)
    return max(2 * round(width * scale / 2), format.width), max(2 * round(height * scale / 2), format.height)


def _middle(picture: np.ndarray, format: Format) -> np.ndarray:
    top, left = (len(picture) - format.height) // 2, (picture.shape[1] - format.width) // 2
    return np.ascontiguousarray(picture[top : top + format.height, left : left + format.width])
