"""Files that must last exactly as long as a value in memory, such as a result that the host has cached."""

import atexit
import uuid
import weakref
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from ..files import workshop
from .cache import cache_folder

_until_exit = ExitStack()
atexit.register(_until_exit.close)


class Scratch(str):
    """The name of a file that is deleted when the last reference to this very string goes."""

    @classmethod
    def new(cls, suffix: str) -> "Scratch":
        folder = _own_folder(cache_folder() / "scratch")
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"video-{uuid.uuid4().hex[:12]}{suffix}"
        name = cls(path)
        weakref.finalize(name, _remove, path)
        return name


def _remove(path: Path) -> None:
    with suppress(OSError):  # still open on Windows; a later process will sweep it up
        path.unlink()


@cache
def _own_folder(root: Path) -> Path:
    return _until_exit.enter_context(workshop(root))
