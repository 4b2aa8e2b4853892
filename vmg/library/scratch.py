"""Files that must last exactly as long as a value in memory, such as a result that the host has cached."""

import shutil
import uuid
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock

from .cache import cache_folder


class Scratch(str):
    """The name of a file that is deleted when the last reference to this very string goes."""

    @classmethod
    def new(cls, suffix: str) -> "Scratch":
        folder = _own_folder(cache_folder() / "scratch")[0]
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"video-{uuid.uuid4().hex[:12]}{suffix}"
        name = cls(path)
        weakref.finalize(name, _remove, path)
        return name


def _remove(path: Path) -> None:
    with suppress(OSError):  # still open on Windows; a later process will sweep it up
        path.unlink()


@cache
def _own_folder(root: Path) -> tuple[Path, BaseFileLock]:
    """A folder that this process holds a lock on. Folders that nobody holds were left by processes that have ended."""
    root.mkdir(parents=True, exist_ok=True)
    for folder in filter(Path.is_dir, root.iterdir()):
        with suppress(OSError):  # a time-out is one too
            with FileLock(f"{folder}.lock", timeout=0):
                shutil.rmtree(folder)
            Path(f"{folder}.lock").unlink()
    folder = root / uuid.uuid4().hex
    lock = FileLock(f"{folder}.lock", thread_local=False)
    lock.acquire()
    return folder, lock
