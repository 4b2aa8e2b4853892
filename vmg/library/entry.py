"""A cache entry of many small parts, such as a picture for each frame, that is read for as long as a job lasts."""

import struct
import threading
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress

from ..errors import UserError
from ..progress import Progress, silent
from .cache import DAMAGE, entry_path, evict, in_use, touch, write_entry

_HEADER = struct.Struct("<26xHH")  # before each part of a zip file: it ends on the lengths of two fields that follow


class Entry:
    """Holds no file open, checks each part as it is read, and is written again if it is deleted or damaged."""

    def __init__(
        self, key: str, write: Callable[[zipfile.ZipFile, Progress], None], progress: Progress = silent
    ) -> None:
        """`write` must store the same parts each time, uncompressed."""
        self.path, self._write, self._lock = entry_path(key), write, threading.Lock()
        self._parts: dict[str, tuple[int, int, int]] = {}  # where, how long, and the checksum
        in_use[self] = self.path
        if not self._listed():
            self._rewrite(progress)
            evict(self.path)

    @property
    def size(self) -> int:
        return sum(size for _, size, _ in self._parts.values())

    def restore(self, progress: Progress) -> None:
        """Write it again now if it is gone, rather than inside a `read` that cannot be cancelled."""
        with self._lock:
            if not self.path.exists():
                self._rewrite(progress)

    def read(self, name: str, progress: Progress = silent) -> bytes:
        if (part := self._part(name)) is None:
            with self._lock:  # another thread or job may have mended it
                if (part := self._part(name)) is None and (not self._listed() or (part := self._part(name)) is None):
                    self._rewrite(progress)
                    part = self._part(name)
        if part is None:
            raise UserError(
                f"The cache in {self.path.parent} cannot be read. Check its disk, or move it with VMG_CACHE."
            )
        return part

    def _part(self, name: str) -> bytes | None:
        with suppress(*DAMAGE), self.path.open("rb") as file:
            offset, size, checksum = self._parts[name]
            file.seek(offset)
            file.seek(sum(_HEADER.unpack(file.read(_HEADER.size))), 1)
            if zlib.crc32(part := file.read(size)) == checksum:
                return part
        return None

    def _listed(self) -> bool:
        with suppress(*DAMAGE), zipfile.ZipFile(self.path) as archive:
            self._parts = {i.filename: (i.header_offset, i.file_size, i.CRC) for i in archive.infolist()}
            touch(self.path)
            return True
        return False

    def _rewrite(self, progress: Progress) -> None:
        write_entry(self.path, lambda archive: self._write(archive, progress))
        self._listed()
