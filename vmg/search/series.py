"""A long result made in numbered parts, whose reports are kept between jobs."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..files import replacing
from ..library.library import Library
from ..metrics.report import read_report
from .editing import restored
from .path import MotionPath


@dataclass(frozen=True)
class Series:
    folder: Path
    name: str

    def state(self, part: int) -> int:
        """It changes whenever that part is made again."""
        return self._file(part).stat().st_mtime_ns if self._file(part).exists() else 0

    def before(self, part: int, library: Library) -> MotionPath | None:
        if part == 1:
            return None
        if not self.state(part - 1):
            raise UserError(f"Part {part - 1} of “{self.name}” has not been made. Make the parts in order, from 1.")
        return restored(read_report(self._file(part - 1)), library)

    def save(self, part: int, path: MotionPath) -> None:
        with replacing(self._file(part)) as file:
            file.write_text(json.dumps(path.report()), "utf-8")

    def _file(self, part: int) -> Path:
        return self.folder / f"{hashlib.sha256(self.name.strip().encode()).hexdigest()[:16]}-{part}.json"
