"""Files that must last exactly as long as a value in memory, such as a result that the host has cached."""

import atexit
import uuid
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path

from ..files import workshop
from .cache import cache_folder

_MARK = ".in-use"
_folders: dict[Path, list[Path]] = {}  # per cache; the last is the one in use
_until_exit = ExitStack()
atexit.register(_until_exit.close)


class Scratch(str):
    """The name of a file that is deleted when the last reference to this very string goes."""

    @classmethod
    def new(cls, suffix: str) -> "Scratch":
        path = _own_folder(cache_folder() / "scratch") / f"video-{uuid.uuid4().hex[:12]}{suffix}"
        name = cls(path)
        weakref.finalize(name, _remove, path)
        return name


def _remove(path: Path) -> None:
    with suppress(OSError):  # still open on Windows; a later process will sweep it up
        path.unlink()


def scratch_edition() -> int:
    """It rises when this process's files are deleted with the cache: what refers to them must be made again."""
    return sum(not (folder / _MARK).exists() for folders in _folders.values() for folder in folders)


def _own_folder(root: Path) -> Path:
    folders = _folders.setdefault(root, [])
    if not (folders and (folders[-1] / _MARK).exists()):
        folders.append(_until_exit.enter_context(workshop(root)))
        (folders[-1] / _MARK).touch()
    return folders[-1]
