"""The clips in a folder, which may be laid out as HumanML3D is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import limits
from ..ask.clip import MOTION_SUFFIXES
from ..errors import UserError
from ..library.folders import is_video
from ..mocap.humanml import read_array

Notes = Callable[[str], None]
"""Told what is left out, and why."""

_MOTION_FOLDERS = ("new_joint_vecs", "new_joints")
_MOST = 500_000_000  # bytes in a file of captions, such as VATEX's


@dataclass(frozen=True)
class Recording:
    """A motion file, a video, or both of one performance with one start. Times are seconds."""

    motion: Path | None
    video: Path | None
    start: float = 0.0
    end: float | None = None

    @property
    def file(self) -> Path:
        file = self.motion or self.video
        assert file
        return file

    @classmethod
    def of(cls, file: Path) -> "Recording":
        return cls(file, None) if file.suffix.lower() in MOTION_SUFFIXES else cls(None, file)


def recordings(source: Path) -> list[Recording]:
    """A file, or the clips in and below a folder. A motion file and a video of the same name are a pair.

    In HumanML3D's layout, motion is in `new_joint_vecs` or `new_joints`, any videos are in `videos`, and `train.txt`
    lists the clips to learn from.
    """
    if source.is_file():
        return [Recording.of(source)]
    if not source.is_dir():
        raise UserError(f"There is no file or folder {source}. Check its name.")
    root = source.parent if source.name in _MOTION_FOLDERS else source
    laid_out = next((root / name for name in _MOTION_FOLDERS if (root / name).is_dir()), None)
    motions = _by_name(laid_out or root, lambda file: file.suffix.lower() in MOTION_SUFFIXES)
    videos = _by_name(root / "videos" if laid_out else root, is_video)
    names = {*motions, *videos}
    if laid_out and (root / "train.txt").is_file():
        names &= {line.strip() for line in read_text(root / "train.txt").splitlines()}
    if not names:
        raise UserError(f"{source} has no videos, .bvh files or .npy files to learn from. Choose another folder.")
    return [Recording(motions.get(name), videos.get(name)) for name in sorted(names)]


def caption_file(recording: Recording) -> Path:
    """Beside the clip, or in HumanML3D's `texts`."""
    file = recording.file
    for folder in file.parents:
        if folder.name in (*_MOTION_FOLDERS, "videos") and (folder.parent / "texts").is_dir():
            return folder.parent / "texts" / file.relative_to(folder).with_suffix(".txt")
    return file.with_suffix(".txt")


def stored_features(file: Path) -> np.ndarray | None:
    """HumanML3D's [T, 263], if that is what the file holds. This is several times quicker than opening it as a clip."""
    values = read_array(file) if file.suffix.lower() == ".npy" else None
    return values if values is not None and values.ndim == 2 else None


def read_text(file: Path) -> str:
    try:
        return limits.read_text(file, _MOST)
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}. Check its name.") from error


def _by_name(folder: Path, wanted: Callable[[Path], bool]) -> dict[str, Path]:
    files = sorted(filter(wanted, folder.rglob("[!.]*")))
    return {file.relative_to(folder).with_suffix("").as_posix(): file for file in files}
