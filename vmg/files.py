"""Knowing files by their content, and writing them so that nobody ever sees half of one."""

import hashlib
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError
from .progress import Progress, silent


def digest(path: Path, progress: Progress = silent) -> str:
    """The file's SHA-256."""
    checksum, size = hashlib.sha256(), path.stat().st_size
    with path.open("rb") as file:
        while chunk := file.read(1 << 22):
            checksum.update(chunk)
            progress(f"Reading {path.name}", file.tell(), size)
    return checksum.hexdigest()


def file_state(path: Path) -> tuple[int, int]:
    """Changes when the file does."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a hidden path beside `target`, with its suffix, that replaces `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial{target.suffix}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_writable(target: Path, others: Iterable[Path] = ()) -> None:
    """Refuse, before any long step, a file that cannot be written or that the same job uses for something else."""
    if target.is_dir():
        raise UserError(f"{target} is a folder. Give a file name.")
    if target.resolve() in {other.resolve() for other in others}:
        raise UserError(
            f"{target.name} is also used for something else in this job and would be lost. Choose another name."
        )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise UserError(f"Cannot write in {target.parent} ({error.strerror}). Choose another folder.") from error
