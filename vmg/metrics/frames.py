"""A video to be scored, in a file or in memory, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import UserError
from ..library.clip import Clip, Source, analyse
from ..library.scratch import Scratch
from ..media.colour import luma, rgb_bytes
from ..media.decode import Reader
from ..media.encode import write_images
from ..media.video import probe
from ..progress import Progress

Images = Generator[np.ndarray, None, None]


class Frames(ABC):
    name: str
    width: int
    height: int
    fps: float
    times: np.ndarray  # seconds from the first frame

    def __len__(self) -> int:
        return len(self.times)

    @abstractmethod
    def rgb(self, indices: Iterable[int]) -> Images:
        """These frames, as uint8 [height, width, 3]."""

    def grey(self, indices: Iterable[int]) -> Images:
        return (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in self.rgb(indices))

    @abstractmethod
    def analysed(self, person: int, progress: Progress) -> Clip:
        """The clip's `frames` are these frames."""


class FileFrames(Frames):
    def __init__(self, source: Path | Source) -> None:
        self._source = source = source if isinstance(source, Source) else Source(source)
        self._video = video = probe(source.path)
        frames = source.frames(video)
        self._first, stop = frames.start, frames.stop
        self.name, self.width, self.height = source.path.name, video.format.width, video.format.height
        self.fps, self.times = float(video.format.fps), video.times[self._first : stop] - video.times[self._first]

    def rgb(self, indices: Iterable[int]) -> Images:
        return (self._video.format.colour.to_rgb(picture) for picture in self._pictures(indices))

    def grey(self, indices: Iterable[int]) -> Images:
        return (luma(picture) for picture in self._pictures(indices))

    def analysed(self, person: int, progress: Progress) -> Clip:
        return analyse(self._source, person, progress)

    def _pictures(self, indices: Iterable[int]) -> Images:
        with Reader(self._video) as reader:
            for index in indices:
                yield reader[self._first + index]


class ArrayFrames(Frames):
    """RGB images [T, H, W, 3], as bytes or as floats in 0..1: an array, a list, or a tensor on the CPU.

    A fourth channel is ignored. Only the frame in use is converted.
    """

    def __init__(self, images: Any, fps: float = 25.0, name: str = "the images") -> None:
        shape = tuple(images[0].shape) if len(images) else ()
        if len(shape) != 3 or shape[2] not in (3, 4):
            raise UserError(f"Cannot score {name}: give at least one RGB image.")
        if not fps > 0:
            raise UserError("The frame rate must be above 0.")
        self._images, self.name, self.fps, self.times = images, name, fps, np.arange(len(images)) / fps
        self.height, self.width = shape[:2]

    def rgb(self, indices: Iterable[int]) -> Images:
        return (rgb_bytes(self._images[index]) for index in indices)

    def analysed(self, person: int, progress: Progress) -> Clip:
        path = Path(file := Scratch.new(".mkv"))
        write_images(path, self._images, Fraction(self.fps), progress)
        return analyse(Source(path, owner=file), person, progress)


def check_alike(real: Frames, generated: Frames) -> None:
    """Refuse two videos that cannot be compared frame by frame."""
    if (real.width, real.height) != (generated.width, generated.height):
        raise UserError(
            f"The sizes differ: {real.name} is {real.width}×{real.height} and {generated.name} is "
            f"{generated.width}×{generated.height}. Scale one to the other's size."
        )
    if len(real) != len(generated):
        raise UserError(
            f"The lengths differ: {real.name} has {len(real)} frames and {generated.name} has {len(generated)}. "
            "Trim them to the same frames."
        )
