"""Training the model on a user's own motion. torch is imported only once the data has been read."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..library.library import Library
from ..mocap.bvh import find_bvh
from ..progress import Progress, silent
from ..training.settings import OnReport, Result, Settings
from .defaults import FINE_TUNING, SHIPPED
from .takes import captured_take, tracked_take


def shots(library: Library) -> list[tuple[np.ndarray, float]]:
    """A library as footage to train on: each stretch that plays without a break."""
    return [(library.poses[shot], library.fps) for shot in library.shots]


def train_mdm(
    output: Path,
    mocap: Sequence[Path] = (),
    footage: Iterable[tuple[np.ndarray, float]] = (),
    start: Path | None = SHIPPED,
    settings: Settings = FINE_TUNING,
    progress: Progress = silent,
    on_report: OnReport | None = None,
) -> Result:
    """Write weights for `MotionDiffusion` to `output`, beginning from those in `start`, or from scratch with None.

    `mocap` names BVH files or folders. `footage` gives each clip's poses ([T, 33, 3]: x and y in pixels, and
    visibility) and frame rate.
    """
    takes = [tracked_take(poses, fps) for poses, fps in footage]
    files = find_bvh(mocap)
    for done, file in enumerate(files):
        progress("Reading motion capture", done, len(files))
        takes.append(captured_take(file))

    from ..training.trainer import train
    from .task import MdmTask

    return train(lambda: MdmTask(takes, start), output, settings, progress, on_report)
