"""Knowing files by their content, and writing them so that nobody ever sees half of one."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .progress import Progress, silent


def digest(path: Path, progress: Progress = silent) -> str:
    """The file's SHA-256."""
    checksum, size = hashlib.sha256(), path.stat().st_size
    with path.open("rb") as file:
        while chunk := file.read(1 << 22):
            checksum.update(chunk)
            progress(f"Reading {path.name}", file.tell(), size)
    return checksum.hexdigest()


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
