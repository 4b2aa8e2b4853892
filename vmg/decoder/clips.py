"""Training windows: consecutive frames in a square around the person, read from the videos as they are needed."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from ..errors import FootageError, UserError
from ..library.clip import Clip, Source, analyse
from ..library.folders import video_files
from ..media.decode import Reader
from ..progress import Progress, silent
from ..tracking import skeleton

_SECONDS = 4.0  # of a stretch, roughly
_LOOSEST = 1.25  # a window's side, in sides of the tightest square around the person


@dataclass(frozen=True, eq=False)
class Window:
    frames: np.ndarray  # [T, size, size, 3] RGB bytes
    poses: np.ndarray  # [T, 33, 3]: x and y in the window's pixels, visibility


@dataclass(frozen=True, eq=False)
class Stretch:
    """Part of a shot. Stretches do not overlap, so one that is held out shares no frame with training."""

    clip: Clip
    frames: range

    def draw(self, length: int, size: int, random: np.random.Generator, zoom: float = 1.0) -> Window:
        """A random window. With a `zoom` above 1 it shows only a part, around one of the person's joints."""
        first = int(random.integers(self.frames.start, self.frames.stop - length + 1))
        poses, format = self.clip.poses[first : first + length], self.clip.video.format
        picture = np.array([format.width, format.height])
        low, high = np.reshape(skeleton.person_box(poses[..., :2], format.width, format.height), (2, 2))
        side = min((high - low).max() * random.uniform(1, _LOOSEST), picture.max()) / zoom
        centre = (low + high) / 2 if zoom == 1 else random.choice(poses[length // 2, :, :2])
        spare = picture - side  # where negative, the picture's edge is repeated
        corner = np.clip(centre - side / 2, np.minimum(spare / 2, 0), np.maximum(spare, spare / 2))
        return self._window(range(first, first + length), corner, size / side, size)

    def _window(self, frames: range, corner: np.ndarray, scale: float, size: int) -> Window:
        format = self.clip.video.format
        read = format.within(round(format.width * format.height * scale**2))
        rest = scale * format.height / read.height if read == format else 1.0  # enlargement; the reader shrinks
        scales = rest * np.array([read.width / format.width, read.height / format.height])
        shift = np.round(corner * scales)
        move = np.column_stack([rest * np.eye(2), (rest - 1) / 2 - shift])
        with Reader(self.clip.video, read) as reader:
            pictures = (read.colour.to_rgb(reader[frame]) for frame in frames)
            crops = [
                cv2.warpAffine(p, move, (size, size), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE) for p in pictures
            ]
        poses = self.clip.poses[frames.start : frames.stop].copy()
        poses[..., :2] = poses[..., :2] * scales - shift
        return Window(np.stack(crops), poses)


def clips_in(footage: Iterable[Path], progress: Progress = silent) -> tuple[list[Clip], list[str]]:
    """Videos and folders of them, of any mix of shapes and rates, and what was left out. A library has `clips` too."""
    clips, notes = [], []
    for file in dict.fromkeys(file for path in footage for file in video_files(path)):
        try:
            clip = analyse(Source(file), progress=progress)
            if not clip.shots:
                raise FootageError(f"No person could be followed in {file.name}.")
            clips.append(clip)
        except FootageError as error:
            notes.append(f"Left out: {error}")
    if notes and not clips:
        raise UserError("\n".join(["There is nothing to learn from. Choose videos of a real person.", *notes[:5]]))
    return clips, notes


def stretches(clips: Iterable[Clip], length: int) -> list[Stretch]:
    """The trainer's examples. Each holds a window of `length` frames."""
    found = []
    for clip in clips:
        usual = max(round(_SECONDS * clip.video.format.fps), length)
        for shot in (shot for shot in clip.shots if len(shot) >= length):
            edges = np.linspace(shot.start, shot.stop, max(len(shot) // usual, 1) + 1).astype(int).tolist()
            found += [Stretch(clip, range(start, stop)) for start, stop in pairwise(edges)]
    if not found:
        raise UserError(
            f"There is nothing to learn from. Give footage that shows a person for {length} frames in a row."
        )
    return found


def identity(examples: Sequence[Stretch]) -> str:
    """Changes when the footage does, so that a run is not resumed on other data. Moving the files does not."""
    parts = [(each.clip.video.state[0], len(each.clip.video), each.frames.start, each.frames.stop) for each in examples]
    return hashlib.sha256(np.array(parts, np.int64).tobytes()).hexdigest()[:16]
