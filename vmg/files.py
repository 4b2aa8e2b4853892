"""Knowing files by their content, and writing them so that nobody ever sees half of one."""

import errno
import hashlib
import math
import os
import platform
import shutil
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import UserError
from .progress import Progress, silent

_HERE = f".vmg-{zlib.crc32(platform.node().encode()):08x}-"  # how this machine's workshops begin
_FOREIGN, _LONE_LOCK = 2 * 24 * 3600, 60  # seconds
_NO_LOCK = (OSError, NotImplementedError)  # a time-out is the first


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


def file_identity(path: Path) -> tuple[int, ...]:
    """Changes even if a file is swapped for one of the same size and date, and sometimes when its content has not."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


class NoRoom(UserError, OSError):
    """A disk is full."""


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a hidden path near `target`, with its suffix, that replaces `target` only if the block succeeds."""
    try:
        with workshop(target.parent) as folder:
            yield (partial := folder / f".partial{target.suffix}")
            if target.is_file():  # so that a power cut cannot take both the old and the new
                with partial.open("r+b") as file:
                    os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise NoRoom(
            f"There is no room for {target.name} in {target.parent} ({error.strerror}). "
            "Free some space on that disk, and run the job again."
        ) from error


@contextmanager
def workshop(parent: Path) -> Iterator[Path]:
    """A hidden folder that lasts as long as the block. If the process is killed, the next one there removes it."""
    from filelock import FileLock

    parent.mkdir(parents=True, exist_ok=True)
    sweep(parent)
    folder = parent / f"{_HERE}{uuid.uuid4().hex[:12]}.partial"
    lock = FileLock(f"{folder}.lock", timeout=0, thread_local=False)
    try:
        with suppress(*_NO_LOCK):  # on a drive without locks, nobody can take one to sweep either
            lock.acquire()
        folder.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def sweep(parent: Path) -> None:
    """Remove the workshops whose locks nobody holds."""
    from filelock import FileLock

    for path in list(parent.glob(".vmg-*.partial*")):
        folder = path.with_name(path.name.removesuffix(".lock"))
        with suppress(*_NO_LOCK):
            # A lock comes before its folder, and another machine's locks may not show here.
            patience = _FOREIGN if not path.name.startswith(_HERE) else _LONE_LOCK if path != folder else -math.inf
            if time.time() - path.stat().st_mtime > patience:
                with FileLock(f"{folder}.lock", timeout=0):
                    shutil.rmtree(folder, ignore_errors=True)
                Path(f"{folder}.lock").unlink()


def check_writable(target: Path, others: Iterable[Path] = ()) -> None:
    """Refuse, before any long step, a file that cannot be written or that the same job uses for something else."""
    if target.is_dir():
        raise UserError(f"{target} is a folder. Give a file name.")
    if any(target.resolve() == other.resolve() or _same(target, other) for other in others):
        raise UserError(
            f"{target.name} is also used for something else in this job and would be lost. Choose another name."
        )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise UserError(f"Cannot write in {target.parent} ({error.strerror}). Choose another folder.") from error
    try:
        if target.is_file():
            target.open("r+b").close()
    except OSError as error:
        raise UserError(
            f"Cannot replace {target} ({error.strerror}). Close the program that has it open, or choose another name."
        ) from error
    if target.exists() and not target.is_file():
        raise UserError(f"{target} is a device or a pipe. Give a file name.")


def _same(one: Path, other: Path) -> bool:
    """Even under another spelling, as on macOS's drives, where case does not count."""
    return one.exists() and other.exists() and one.samefile(other)
