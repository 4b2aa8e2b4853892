"""What the encoders are pre-trained on: stretches of motion, with their video where there is one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..ask.clip import MotionClip, open_clip
from ..ask.track import FPS as TRACK_FPS
from ..errors import UserError
from ..files import digest
from ..flow import optical_flow
from ..mocap.humanml import FPS, WIDTH
from ..progress import Progress, counted, silent
from .defaults import WINDOW, Shape
from .folders import Notes, Recording, stored_features

SPACING = 4  # frames of motion from one picture of a piece to the next; key frames are every other one
_STEP = 2 / FPS  # seconds over which the flow is taken, whatever the video's rate
_LENGTH = 2 * WINDOW  # frames, at least, in each piece of a long recording


@dataclass(frozen=True, eq=False)
class Piece:
    """Pieces do not overlap, so that those held out share no frame with the others."""

    name: str  # of its recording
    whole: Callable[[], np.ndarray]  # the recording's [T, 263]
    frames: range
    footage: MotionClip | None

    def motion(self, start: int = 0, count: int | None = None) -> np.ndarray:
        """The last frame is held if there are too few."""
        rows = self.frames.start + start + np.arange(count or len(self.frames))
        return self.whole()[rows.clip(max=self.frames[-1])]

    def pictures(self, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """[N, height, width, 6], each picture and one just after it, and their flow in hundredths of the height."""
        assert self.footage
        times = np.arange(0, max(len(self.frames), WINDOW), SPACING)[:, None] / FPS + [0, _STEP]
        times = (self.frames.start / FPS + times).clip(max=self.frames[-1] / FPS)
        both = self.footage.frames(times.ravel(), (shape.width, shape.height))
        grey = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in both]
        flow = np.stack([optical_flow(*pair, finest=0) for pair in zip(grey[::2], grey[1::2], strict=True)])
        return np.concatenate([both[::2], both[1::2]], -1), (flow * 100 / shape.height).astype(np.float16)


def read_pieces(clips: Sequence[Recording], note: Notes, progress: Progress = silent) -> list[Piece]:
    """A video without a motion file is tracked."""
    pieces: list[Piece] = []
    for clip in counted(clips, "Reading the clips", len(clips), progress):
        try:
            pieces += _pieces(clip, progress)
        except UserError as error:
            if len(clips) == 1:
                raise
            note(f"Left out: {error}")
    if not pieces:
        raise UserError("None of the clips has a second of a person's movement. Give other videos or motion files.")
    return pieces


def _pieces(clip: Recording, progress: Progress) -> Iterator[Piece]:
    footage = open_clip(clip.video, progress=progress) if clip.video else None
    whole: Callable[[], np.ndarray]
    if (motion := stored_features(clip.file)) is not None:  # a data set's own arrays stay on disk
        name, shots = digest(clip.file), [np.arange(len(motion))]
        whole = partial(_loaded, clip.file)
    else:
        moving = footage if footage and not clip.motion else open_clip(clip.file)
        motion = moving.features(progress)
        name, shots, whole = moving.key, _shots(moving, len(motion)), motion.view
    for shot in shots:
        shot = shot[shot < footage.duration * FPS] if footage else shot
        for rows in np.array_split(shot, max(len(shot) // _LENGTH, 1)) if len(shot) >= FPS else ():
            yield Piece(name, whole, range(rows[0], rows[-1] + 1), footage)


def _loaded(file: Path) -> np.ndarray:
    return np.load(file).reshape(-1, WIDTH).astype(np.float32)


def _shots(clip: MotionClip, count: int) -> list[np.ndarray]:
    """The runs of frames with the person in view and no cut."""
    track = clip.track()
    assert track
    rows = (np.arange(count) * TRACK_FPS // FPS).clip(max=len(track) - 1)
    shot = np.where(track.seen[rows].any(1), np.searchsorted(track.breaks, rows, side="right"), -1)
    return [run for run in np.split(np.arange(count), np.flatnonzero(np.diff(shot)) + 1) if shot[run[0]] >= 0]
