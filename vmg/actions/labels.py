"""Names that users give to footage: typed in the text box, or kept in a CSV or JSON file beside a clip."""

import csv
import io
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import UserError
from ..files import file_identity
from ..timecode import seconds
from ..typed import TOTALS, plain

VERSION = 1
SUFFIXES = (".csv", ".json")
SEGMENT = re.compile(r"[a-z]\d*", re.IGNORECASE)  # a letter, or one of its segments

_TIME = r"\d[\d:.,]*\s*s?"
_SPAN = re.compile(rf"(?:(?P<clip>.+?)[\s:,]+)??(?P<start>{_TIME})\s*(?:[-–—]|to)\s*(?P<end>{_TIME})", re.IGNORECASE)
_COLUMNS = {
    "tag": ("tag", "tags", "name", "label", "action"),
    "start": ("start", "begin", "from", "in"),
    "end": ("end", "stop", "to", "out"),
    "duration": ("duration", "length"),
    "segment": ("segment", "letter"),
}
_UNITS = re.compile(r"[-–]?|[(\[]?(s|secs?|seconds?|text|(h+:)?m+:s+)[)\]]?", re.IGNORECASE)  # a cell under a heading
_as_read: dict[Path, object] = {}  # per video
_changed = Counter[Path]()


@dataclass(frozen=True)
class Label:
    tag: str
    origin: str  # where it was written, for messages
    segment: str = ""  # such as "a" or "a2", in place of the times
    clip: str = ""  # a file name; the first clip if empty
    start: float = 0.0  # seconds into the clip
    end: float = math.inf


def key(name: str) -> str:
    """The spelling under which tags are compared."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip(" \"'“”‘’")


def typed_labels(text: str) -> list[Label]:
    """Lines such as `A = wave`, `B2 = bow`, `0:12-0:15 = spin`, `take2.mp4 3-5 = jump` or `take3.mp4 = clap`."""
    labels = []
    for number, line in enumerate(limits.checked_items(plain(text).splitlines(), "lines of names"), 1):
        origin = f"Line {number} of the names"
        parted = re.sub(r"([=:][^,;]*),(?=\s*[A-Za-z]\d*\s*[=:])", r"\1;", line)  # as in "A = wave, B = bow"
        for entry in [] if line.lstrip().startswith("#") else parted.split(";"):
            with _blaming(origin):
                labels += _typed(entry.strip(), origin) if entry.strip() else []
    return labels


def tag_files(video: Path) -> list[Path]:
    """Those that exist, of `clip.csv` and `clip.json` for `clip.mp4`."""
    spellings = ((video.with_suffix(suffix), video.with_suffix(suffix.upper())) for suffix in SUFFIXES)
    return [found[0] for names in spellings if (found := list(filter(Path.is_file, names)))]


def labels_beside(video: Path) -> list[Label]:
    _as_read.setdefault(video, _tag_state(video))
    return [label for file in tag_files(video) for label in read_labels(file)]


def tags_edition() -> int:
    """It rises whenever a tag file is made, changed or deleted beside a video whose tags have been read."""
    for video, state in list(_as_read.items()):
        if _tag_state(video) != state:
            _changed[video] += 1
            del _as_read[video]
    return _changed.total()


def _tag_state(video: Path) -> object:
    with suppress(OSError):
        return [file_identity(file) for file in tag_files(video)]
    return None


def read_labels(file: Path) -> list[Label]:
    try:
        text = plain(limits.read_text(file)) if file.suffix.lower() == ".csv" else limits.read_text(file)
        rows = list(_json_rows(json.loads(text)) if file.suffix.lower() == ".json" else _csv_rows(text))
    except (OSError, ValueError, RecursionError, csv.Error) as error:
        raise UserError(
            f"Cannot read tags from {file.name}: {error}. Correct it, or rename it if it is not meant as tags."
        ) from error
    limits.check(len(rows), limits.ITEMS, f"{file.name} has {{}} tags")
    labels: list[Label] = []
    for place, row in rows:
        with _blaming(origin := f"{file.name}, {place}"):
            labels += [] if row is rows[-1][1] and _is_total(row, labels) else [_label(row, origin)]
    return labels


def _is_total(row: Mapping[str, str], labels: list[Label]) -> bool:
    """Called so, and with no times of its own. A gesture may be called "total" too."""
    if not labels or not any(key(cell).rstrip(":") in TOTALS for cell in row.values()):
        return False
    with suppress(UserError):
        return math.isclose(_times(row)[0], sum(label.start for label in labels), abs_tol=0.05)
    return True


def _typed(entry: str, origin: str) -> list[Label]:
    parts = re.fullmatch(r"(.+?)\s*(?:=|->|→|\t|:(?!\d))\s*(.*)", entry)
    if not (parts := parts or re.fullmatch(rf"({_SPAN.pattern}|[A-Za-z]\d*)[\s,-]+(\D.*)", entry)):
        raise UserError(f"“{entry}” is not understood. Write it like A = wave, or 0:12-0:15 = bow.")
    where, tag = parts[1], parts.groups()[-1]
    if not (SEGMENT.fullmatch(where) or _SPAN.fullmatch(where)) and (SEGMENT.fullmatch(tag) or _SPAN.fullmatch(tag)):
        where, tag = (where, tag) if "." in where else (tag, where)
    if not key(tag):
        return []
    if all(SEGMENT.fullmatch(part) for part in re.split(r"[\s,]+", where)):
        return [Label(key(tag), origin, part) for part in re.split(r"[\s,]+", where.lower())]
    if span := _SPAN.fullmatch(where):
        return [Label(key(tag), origin, "", span["clip"] or "", *_times(span.groupdict()))]
    return [Label(key(tag), origin, clip=where)]


def _label(row: Mapping[str, str], origin: str) -> Label:
    if not (tag := key(row.get("tag", ""))):
        raise UserError("The tag is missing. Give a tag, a start and an end.")
    if SEGMENT.fullmatch(row.get("segment", "")) and not row.get("start"):
        return Label(tag, origin, row["segment"].lower())
    return Label(tag, origin, "", "", *_times(row))


def _times(row: Mapping[str, str]) -> tuple[float, float]:
    if not row.get("start") or not (row.get("end") or row.get("duration")):
        raise UserError("A time is missing. Give a start and an end, in seconds.")
    start = seconds(row["start"])
    end = seconds(row["end"]) if row.get("end") else start + seconds(row["duration"])
    if end <= start:
        raise UserError(f"It ends at {end:g} s, which is not after its start at {start:g} s. Correct the times.")
    return start, end


def _column(heading: str) -> str:
    """The field that a heading such as "Start time (s)" stands for, or nothing."""
    name = re.sub(r"\s*(time)?\s*[(\[]?(\bs|sec|secs|seconds)?[)\]]?$", "", key(heading))
    return next((field for field, names in _COLUMNS.items() if name in names), "")


def _csv_rows(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    tables = (list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True)) for mark in "\t;,")
    table = max(tables, key=lambda rows: sum(min(len(row), 3) - 1 for row in rows if row))
    rows = [(f"line {number}", [cell.strip() for cell in row]) for number, row in enumerate(table, 1)]
    rows = [(place, row) for place, row in rows if any(row) and not row[0].startswith("#")]
    header = next((i for i, (_, row) in enumerate(rows) if len({*map(_column, row)} - {""}) > 1), None)
    columns = [] if header is None else [_column(heading) for heading in rows[header][1]]
    titles = next((i for i, (_, row) in enumerate(rows) if any(row[1:])), 0)
    for place, row in rows[titles if header is None else header + 1 :]:
        if header is None:
            times_first = len(row) > 2 and re.fullmatch(_TIME, row[0]) and not re.fullmatch(_TIME, row[2])
            columns = (
                ["segment", "tag"] if len(row) == 2 else ["start", "end", "tag"] if times_first else [*_COLUMNS][:3]
            )
        if any(row[len(columns) :]):
            raise ValueError(f"{place} has {len(row)} values for {len(columns)} columns (write 1.5, not 1,5)")
        if header is None or not (row == rows[header][1] or all(map(_UNITS.fullmatch, row))):
            yield place, dict(zip(columns, row, strict=False))


def _json_rows(content: Any) -> Iterator[tuple[str, dict[str, str]]]:
    if isinstance(content, dict):
        content = dict(content)
        if content.pop("version", VERSION) not in (VERSION, str(VERSION)):
            raise ValueError(f"its version is not {VERSION}, so it may need a newer release of this pack")
        listed = [content[name] for name in ("tags", "segments", "actions") if name in content]
        content = listed[0] if listed else [content] if "start" in map(_column, content) else content
    if isinstance(content, dict):  # {"A": "wave"}, {"wave": [1, 2]} or {"wave": [[1, 2], [5, 6]]}
        content = [entry for name, value in content.items() for entry in _json_entries(name, value)]
    if not isinstance(content, list) or not all(isinstance(entry, dict) for entry in content):
        raise ValueError('it must be a list like [{"tag": "wave", "start": 1.5, "end": 4}]')
    for number, entry in enumerate(content, 1):
        yield (
            f"entry {number}",
            {_column(name): str(value).strip() for name, value in entry.items() if value is not None},
        )


def _json_entries(name: str, value: Any) -> list[dict[str, Any] | None]:
    if isinstance(value, str) and SEGMENT.fullmatch(name):
        return [{"segment": name, "tag": value}]
    spans = value if isinstance(value, list) and all(isinstance(span, list) for span in value) else [value]
    return [{"tag": name, "start": s[0], "end": s[1]} if isinstance(s, list) and len(s) == 2 else None for s in spans]


@contextmanager
def _blaming(origin: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{origin}: {error}") from error
