"""PSNR and MOVIE, on RGB values from 0 to 255."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..progress import Progress, silent
from .frames import Frames, check_alike
from .subject import Box, Subject, cropped

MAX_PSNR = 100.0  # dB; stands for the infinity of identical pictures, which JSON cannot hold


@dataclass(frozen=True, eq=False)
class Pair:
    """A real video and its regeneration, compared in `subject`'s box in each frame, or whole."""

    real: Frames
    generated: Frames
    subject: Subject | None = None

    def __post_init__(self) -> None:
        check_alike(self.real, self.generated)

    def images(self, stage: str, progress: Progress) -> Iterator[tuple[np.ndarray, np.ndarray, Box]]:
        frames, whole = range(len(self.real)), (0, 0, self.real.width, self.real.height)
        for frame, real, generated in zip(frames, self.real.rgb(frames), self.generated.rgb(frames), strict=True):
            progress(stage, frame, len(frames))
            yield real, generated, self.subject.box(frame, frame + 1) if self.subject else whole


def squared_errors(pair: Pair, progress: Progress = silent) -> np.ndarray:
    """[T, 2]: the mean squared error of each frame, and of its difference from the one before (NaN for the first)."""
    rows, before = [], None
    for real, generated, box in pair.images("Comparing pixels", progress):
        error = np.subtract(real, generated, dtype=np.int16)
        inside = cropped(error, box)
        rows.append((_mean_square(inside), np.nan if before is None else _mean_square(inside - cropped(before, box))))
        before = error
    return np.array(rows)


def psnr(squared_error: np.ndarray) -> np.ndarray:
    return 10 * np.log10(255**2 / np.maximum(squared_error, 255**2 / 10 ** (MAX_PSNR / 10)))


def movie(errors: np.ndarray) -> float:
    """The supplement's MOVIE, from `squared_errors`: the sum of the two means."""
    steps = errors[~np.isnan(errors[:, 1]), 1]
    return float(errors[:, 0].mean() + (steps.mean() if len(steps) else 0))


def _mean_square(values: np.ndarray) -> float:
    return float(np.square(values, dtype=np.int32).mean())
