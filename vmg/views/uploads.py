"""Videos that arrive in pieces. Until it is whole, each waits in a hidden folder under a name that is no video's."""

import filecmp
import itertools
import re
import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import UserError
from ..library.folders import SUFFIXES

_TICKET = re.compile(r"[0-9a-f]{32}-([0-9]{1,15})")  # it ends with the file's size
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)", re.IGNORECASE)  # on Windows
_SPARE = 200_000_000  # bytes to leave free on the disk
_ABANDONED = 24 * 3600  # seconds


@dataclass(frozen=True)
class Uploads:
    folder: Path

    def begin(self, name: str, size: int) -> str:
        """A ticket for the pieces of one file."""
        name = _safe(name)
        self._waiting.mkdir(parents=True, exist_ok=True)
        for part in self._waiting.glob("*.part"):
            with suppress(OSError):
                if time.time() - part.stat().st_mtime > _ABANDONED:
                    part.unlink()
        if size <= 0:
            raise UserError(f"{name} is empty. Copy it from the camera again.")
        if size + _SPARE > shutil.disk_usage(self.folder).free:
            raise UserError(f"ComfyUI's disk has no room for {name} ({size / 1e9:.1f} GB). Free some space.")
        ticket = f"{uuid.uuid4().hex}-{size}"
        (self._waiting / f"{ticket}.part").touch()
        return ticket

    def write(self, ticket: str, offset: int, piece: bytes) -> None:
        """Pieces come in order, but one may be sent again."""
        part, size = self._part(ticket)
        if not 0 <= offset <= part.stat().st_size or offset + len(piece) > size:
            raise UserError("This piece does not fit the upload. Upload the file again.")
        with part.open("r+b") as file:
            file.seek(offset)
            file.write(piece)

    def cancel(self, ticket: str) -> None:
        self._part(ticket)[0].unlink()

    def finish(self, files: Sequence[tuple[str, str]]) -> str:
        """Give each ticket its name. Several files get a new folder. Returns what to choose as the footage."""
        whole = [(self._whole(ticket), _safe(name)) for ticket, name in files]
        if not whole or len(dict(whole)) < len(whole):
            raise UserError("List each uploaded file once.")
        if len(whole) == 1:
            return _placed(*whole[0], self.folder).name
        folder = _claimed(self.folder / "clips", Path.mkdir)
        for part, name in whole:
            _placed(part, name, folder)
        return f"{folder.name}/"

    @property
    def _waiting(self) -> Path:
        return self.folder / ".vmg-uploads"

    def _part(self, ticket: str) -> tuple[Path, int]:
        if not ((found := _TICKET.fullmatch(ticket)) and (part := self._waiting / f"{ticket}.part").is_file()):
            raise UserError("There is no such upload. Upload the file again.")
        return part, int(found[1])

    def _whole(self, ticket: str) -> Path:
        part, size = self._part(ticket)
        if part.stat().st_size < size:
            raise UserError("Only a part of the file has arrived. Upload it again.")
        return part


def _safe(name: str) -> str:
    """A visible name, with no folder in it, that every system takes."""
    file = PurePosixPath(_FORBIDDEN.sub("_", name).lstrip(". ").rstrip())
    if file.suffix.lower() not in SUFFIXES:
        raise UserError(f"“{file.name[:80]}” is not a video. Choose a file such as an MP4 or MOV.")
    stem = file.stem.encode()[:160].decode(errors="ignore")
    return f"{'_' * bool(_DEVICE.match(stem))}{stem}{file.suffix}"


def _placed(part: Path, name: str, folder: Path) -> Path:
    """Under a name that no other file has. The very same file is not kept twice."""
    if (folder / name).is_file() and filecmp.cmp(part, folder / name, shallow=False):
        part.unlink()
        return folder / name
    target = _claimed(folder / name, lambda path: path.touch(exist_ok=False))
    try:
        return part.replace(target)
    except OSError:
        target.unlink()
        raise


def _claimed(wanted: Path, create: Callable[[Path], None]) -> Path:
    for number in itertools.count(1):
        path = wanted if number == 1 else wanted.with_stem(f"{wanted.stem} ({number})")
        with suppress(FileExistsError):
            create(path)
            break
    return path
