"""Beat times that a user gives, typed or in a file."""

import re
from pathlib import Path

import numpy as np

from .. import limits
from ..errors import UserError
from ..timecode import seconds
from ..typed import TOTALS, plain

_CLOSEST = 0.1  # seconds; beats nearer than this are a misreading
_TIME = re.compile(r"[-+]?[.,]?\d[\d.,:]*(ms|s|sec|e[-+]?\d\d?)?", re.IGNORECASE)
_ADVICE = "Give one time on each line, in seconds, such as 0.52 or 1:02.5."


def given_beats(text: str, file: Path | None) -> np.ndarray | None:
    """From the file if there is one, or else from the text; None if neither is given."""
    if file is None:
        return parse_beats(text) if text.strip() else None
    try:
        return parse_beats(limits.read_text(file))
    except (OSError, UserError) as error:
        raise UserError(f"Cannot read beats from {file.name}: {error}") from error


def parse_beats(text: str) -> np.ndarray:
    """A list of times, on one line or several, or a table such as Audacity's labels with a column of them."""
    limits.check(len(text), limits.TEXT_BYTES, "The beats have {} characters")
    text = plain(text)
    lines = {n: line for n, line in enumerate(text.splitlines(), 1) if not re.match(r"\s*#(?![A-Z]+[!?/])", line)}
    # With no point anywhere, and no second comma in a value, a comma between digits is a decimal one.
    decimal = not re.search(r"\d\.\d|\d,\d+,", text)
    marks = r"[\s;|\[\]\"']+|" + (r"(?<!\d),|,(?!\d)" if decimal else ",")
    rows = {n: [*filter(None, re.split(marks, re.sub(r"(?<=\d) (?=m?s\b)", "", line)))] for n, line in lines.items()}
    rows = {n: row for n, row in rows.items() if row and row[0].casefold().rstrip(":") not in TOTALS}
    timed = [n for n, row in rows.items() if any(map(_TIME.fullmatch, row))]
    first = next((n for n in timed if 2 * sum(map(bool, map(_TIME.fullmatch, rows[n]))) >= len(rows[n])), None)
    first = first or next(iter(timed), None)
    rows = {n: row for n, row in rows.items() if first and n >= first}  # titles and headings come before
    cells = [(n, cell) for n, row in rows.items() for cell in row]
    times = np.array([_time(n, cell) for n, cell in cells if _TIME.fullmatch(cell)])
    spans = all(len(row) == 2 for row in rows.values()) and not lines.get(first or 0, "").rstrip().endswith(",")
    if len(rows) > 1 and (spans or len(times) < len(cells) or not _rising(times)):
        cells = _column(rows)
    times = np.unique([_time(n, cell) for n, cell in cells])
    if len(times) < 2:
        raise UserError(f"There must be at least two beat times. {_ADVICE}")
    if (close := np.flatnonzero(np.diff(times) < _CLOSEST)).size:
        pair = times[close[0] :][:2]
        raise UserError(f"The beats at {pair[0]:g} s and {pair[1]:g} s are too close together to dance to. Remove one.")
    return times


def _time(line: int, cell: str) -> float:
    try:
        return seconds(cell)
    except UserError as error:
        raise UserError(f"Line {line} of the beats: {error}") from error


def _rising(times: np.ndarray) -> bool:
    return bool((np.diff(times) > 0).all())


def _column(rows: dict[int, list[str]]) -> list[tuple[int, str]]:
    """The first column of numbers that does more than count the rows."""
    columns = [[(n, row[min(i, len(row) - 1)]) for n, row in rows.items()] for i in range(max(map(len, rows.values())))]
    numeric = [each for each in columns if 2 * sum(bool(_TIME.fullmatch(cell)) for _, cell in each) >= len(each)]
    wholes = r"\d+([.,]0*)?", r"\d+"  # some programs write a count as 1.0
    column = min(numeric or columns[:1], key=lambda each: [all(re.fullmatch(w, c) for _, c in each) for w in wholes])
    if len(columns) > 1 and not _rising(np.array([_time(*cell) for cell in column])):
        raise UserError(f"It is not clear which of the numbers on each line is the beat's time. {_ADVICE}")
    return column
