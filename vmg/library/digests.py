"""Knowing a large file's content without reading it again."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from ..files import digest, file_identity, replacing
from ..progress import Progress, silent
from .cache import cache_folder

_LARGE = 64_000_000  # bytes; smaller files take under a fifth of a second
_SETTLED = 3  # seconds. Some drives keep times so coarsely that a change sooner after the last would not show.


def remembered_digest(path: Path, progress: Progress = silent) -> str:
    """The file's SHA-256. A large one is read only if its place, size or times are new."""
    status = path.stat()
    if status.st_size < _LARGE or abs(time.time() - status.st_mtime) < _SETTLED:
        return digest(path, progress)
    state = " ".join(map(str, file_identity(path)))
    note = cache_folder() / "digests" / hashlib.sha256(bytes(path.resolve())).hexdigest()
    with suppress(OSError, ValueError):
        known = note.read_text("ascii")
        if known == _note(state, known[:64]):
            return known[:64]
    found = digest(path, progress)
    with suppress(OSError), replacing(note) as partial:
        partial.write_text(_note(state, found), "ascii")
    return found


def _note(state: str, found: str) -> str:
    """The second half does not fit if the note is damaged or the file has changed."""
    return found + hashlib.sha256(f"{found} {state}".encode()).hexdigest()
