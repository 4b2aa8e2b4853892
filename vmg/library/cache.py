"""Results kept on disk by content. An entry is one zip file: written whole, checksummed, deleted when least used."""

import os
import struct
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

import platformdirs

from ..errors import UserError
from ..files import NoRoom, replacing

NAME = "video-motion-graphs"
T = TypeVar("T")
DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, struct.error, zlib.error, zipfile.BadZipFile)
in_use: WeakKeyDictionary[object, Path] = WeakKeyDictionary()  # entries that are not evicted while their reader lives


def cache_folder() -> Path:
    return Path(os.environ.get("VMG_CACHE") or platformdirs.user_cache_path(NAME, appauthor=False))


def cached(key: str, write: Callable[[zipfile.ZipFile], None], read: Callable[[zipfile.ZipFile], T]) -> T:
    """Read the entry, writing it first if it is missing or damaged. For one that is read bit by bit, see `Entry`."""
    path = entry_path(key)
    with suppress(*DAMAGE):
        archive = zipfile.ZipFile(path)
        if archive.testzip() is None:
            touch(path)
            return read(archive)
        archive.close()
    write_entry(path, write)
    result = read(zipfile.ZipFile(path))
    evict(path)
    return result


def entry_path(key: str) -> Path:
    return cache_folder() / "analyses" / f"{key}.vmg"


def touch(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def write_entry(path: Path, write: Callable[[zipfile.ZipFile], None]) -> None:
    size_limit()  # a mistake in it shows before the work
    written = False
    try:
        with replacing(path) as partial:
            with zipfile.ZipFile(partial, "w") as archive:
                write(archive)
            written = True
    except NoRoom as error:
        raise NoRoom(
            f"The disk that holds the cache, {cache_folder()}, is full. Free some space, or move it with VMG_CACHE."
        ) from error
    except PermissionError as error:
        if not (written and path.exists()):  # on Windows, another job that made the same entry is reading it
            raise UserError(f"Cannot write in the cache ({error}). Choose another folder with VMG_CACHE.") from error


def size_limit() -> float:
    """In bytes."""
    try:
        return float(os.environ.get("VMG_CACHE_GB") or 10) * 1e9
    except ValueError:
        raise UserError("VMG_CACHE_GB must be a number of gigabytes, such as 10.") from None


def evict(newest: Path) -> None:
    entries, total, limit, kept = [], 0, size_limit(), {newest, *in_use.values()}
    for path in newest.parent.glob("*.vmg"):
        with suppress(OSError):
            entries.append((path.stat(), path))
    for status, path in sorted(entries, key=lambda entry: (entry[1] not in kept, -entry[0].st_mtime_ns)):
        total += status.st_size
        if total > limit and path not in kept:
            with suppress(OSError):
                path.unlink()
