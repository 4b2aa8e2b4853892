"""Results kept on disk by content. An entry is one zip file: written whole, checksummed, deleted when least used."""

import os
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import platformdirs

from ..errors import UserError
from ..files import replacing

NAME = "video-motion-graphs"
T = TypeVar("T")
DAMAGE = (OSError, EOFError, KeyError, ValueError, NotImplementedError, zipfile.BadZipFile)
_ABANDONED = 24 * 3600  # seconds after which a half-written entry has no writer


def cache_folder() -> Path:
    return Path(os.environ.get("VMG_CACHE") or platformdirs.user_cache_path(NAME, appauthor=False))


def cached(key: str, write: Callable[[zipfile.ZipFile], None], read: Callable[[zipfile.ZipFile], T]) -> T:
    """Read the entry, writing it first if it is missing or damaged. The reader may keep the archive open."""
    path = cache_folder() / "analyses" / f"{key}.vmg"
    with suppress(*DAMAGE):
        archive = zipfile.ZipFile(path)
        if archive.testzip() is None:
            with suppress(OSError):
                path.touch()
            return read(archive)
        archive.close()
    limit = _limit()
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        write(archive)
    result = read(zipfile.ZipFile(path))
    _evict(path, limit)
    return result


def _limit() -> float:
    try:
        return float(os.environ.get("VMG_CACHE_GB") or 10) * 1e9
    except ValueError:
        raise UserError("VMG_CACHE_GB must be a number of gigabytes, such as 10.") from None


def _evict(newest: Path, limit: float) -> None:
    """Whoever has an entry open can go on reading it: POSIX keeps its bytes, and Windows refuses to delete it."""
    entries = []
    for path in newest.parent.glob("*.vmg"):
        with suppress(OSError):
            entries.append((path.stat(), path))
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += status.st_size
        unwanted = time.time() - status.st_mtime > _ABANDONED if path.name.startswith(".") else total > limit
        if unwanted and path != newest:
            with suppress(OSError):
                path.unlink()
