"""Question sets: JSON Lines, JSON, CSV, and BABEL-QA's and ActivityNet-QA's own files."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files import replacing
from ..library.folders import is_video
from ..limits import read_text

VERSION = 1
SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
_FIELDS = {  # the first of these headings that a row has wins
    "id": ("question_id", "id", "qid"),
    "clip": ("clip", "video", "motion", "file", "path", "filename", "file_name", "video_name", "video_id"),
    "question": ("question", "questions", "q"),
    "answer": ("answer", "answers", "a", "ground_truth", "expected", "expected_answer", "correct_answer"),
    "type": ("type", "query_type", "question_type", "category"),
    "prediction": ("prediction", "pred", "predicted", "predicted_answer"),
}
_ACTIVITYNET = ("motion", "spatial", "temporal", "yes/no", "colour", "object", "location", "number", "other")

Row = dict[str, Any]


@dataclass(frozen=True)
class Question:
    id: str  # the file's own, or else its number from 1
    clip: Path | None  # may not exist: see `clip_file`
    question: str
    answer: str = ""  # the true one, if known
    type: str = ""
    relation: str = ""  # BABEL-QA's: before, after, in_between or no_relation
    prediction: str | None = None
    remark: str = ""  # the prediction as a sentence with its evidence, or why there is none

    def clip_file(self) -> Path:
        if self.clip is None:
            raise UserError(f"Question {self.id} names no clip. Give its video or motion file in a column called clip.")
        if not self.clip.is_file():
            raise UserError(f"Question {self.id} is about {self.clip}, which is not there. Check the clips' folder.")
        return self.clip


def is_question_set(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def read_questions(file: Path, split: str = "", clips: Path | None = None) -> list[Question]:
    """Clips are looked for in the folder `clips`, or else beside the file. `split` keeps one part, such as "test".

    No path that the file names is touched, so a caller can still refuse it.
    """
    rows = _completed(file, _rows(file))
    if split:
        rows = _part(file, rows, split)
    folder, videos = clips or file.parent, cache(_videos)
    questions = []
    for number, (place, row) in enumerate(rows, 1):
        if str(row.get("version", VERSION)) != str(VERSION) and "prediction" in row:
            raise UserError(f"{file.name} is of version {row['version']}. Update this pack to read it.")
        text = {name: _text(row, names, f"{file.name}, {place}") for name, names in _FIELDS.items()}
        if not text["question"] and not (text["id"] and (text["answer"] or text["prediction"]) is not None):
            raise UserError(f"{file.name}, {place} has no question. Give each row a clip, a question and an answer.")
        clip = folder / name.replace("\\", "/") if (name := text["clip"]) else None
        kind = text["type"] or ""
        if "babel_id" in row:
            clip, kind = folder / "motion_sequences" / str(row["babel_id"]) / "joints.npy", kind.removeprefix("query_")
        elif name:
            clip = videos(folder).get(name) or videos(folder).get(f"v_{name}") or clip
        if (text["id"] or "").startswith("v_") and kind in set("012345678"):
            kind = _ACTIVITYNET[int(kind)]
        identity, asked, answer = text["id"] or str(number), text["question"] or "", text["answer"] or ""
        relation = str(row.get("relation_type") or "")
        questions.append(Question(identity, clip, asked, answer, kind, relation, text["prediction"]))
    if not questions:
        raise UserError(f"{file.name} holds no questions. Give each row a clip, a question and an answer.")
    return questions


def answer_lines(questions: Iterable[Question]) -> Iterator[str]:
    """JSON Lines that `read_questions` reads, with clips by name only."""
    for item in questions:
        row = {"version": VERSION, **vars(item), "clip": item.clip and item.clip.name}
        row["relation_type"] = row.pop("relation")
        yield json.dumps(row) + "\n"


def write_answers(file: Path, questions: Iterable[Question]) -> None:
    with replacing(file) as partial:
        partial.write_text("".join(answer_lines(questions)), "utf-8")


def _rows(file: Path) -> list[tuple[str, Row]]:
    try:
        text = read_text(file, 500_000_000)
        rows = _table(text) if file.suffix.lower() in (".csv", ".tsv") else _records(text)
        return [(place, {_heading(name): value for name, value in row.items()}) for place, row in rows]
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}. Check its name.") from error
    except (ValueError, RecursionError, csv.Error) as error:
        raise UserError(f"Cannot read questions from {file.name}: {error}. Correct it there.") from error


def _heading(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _table(text: str) -> Iterator[tuple[str, Row]]:
    def known(cells: list[str]) -> int:
        return sum(not set(names).isdisjoint(map(_heading, cells)) for names in _FIELDS.values())

    mark = max(",;\t|", key=lambda mark: max((known(line.split(mark)) for line in _unquoted(text)), default=0))
    reader, header = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True), None
    for cells in reader:
        if header is None:
            header = cells if known(cells) > 1 else None
        elif any(map(str.strip, cells[len(header) :])):
            raise ValueError(f"line {reader.line_num} has more values than columns (put text with “{mark}” in quotes)")
        elif any(map(str.strip, cells)) and cells != header and not (cells[0].startswith("#") and not any(cells[1:])):
            yield f"line {reader.line_num}", dict(zip(header, cells, strict=False))
    if header is None:
        raise ValueError("it has no row of headings, such as clip, question, answer")


def _unquoted(text: str) -> list[str]:
    return text[:10_000].replace('"', "").splitlines()


def _records(text: str) -> Iterator[tuple[str, Row]]:
    """One JSON value or several in a row, each an entry, a list of them, or a mapping to them."""
    decoder, blank, position, line = json.JSONDecoder(), re.compile(r"\s*"), 0, 1
    while (start := blank.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, end = decoder.raw_decode(text, start)
        line += text.count("\n", position, start)
        if isinstance(value, dict) and isinstance(value.get("questions"), list):
            value = value["questions"]
        elif isinstance(value, dict) and all(isinstance(entry, dict) for entry in value.values()):
            value = [{"id": name} | entry for name, entry in value.items()]
        for number, entry in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"entry {number}" if isinstance(value, list) else f"line {line}"
            if not isinstance(entry, dict):
                raise ValueError(f'{place} is not like {{"clip": "a.mp4", "question": "…", "answer": "…"}}')
            yield place, entry
        line, position = line + text.count("\n", start, end), end


def _text(row: Row, names: Iterable[str], place: str) -> str | None:
    name = next((name for name in names if row.get(name) is not None), None)
    if name is None:
        return None
    value = row[name]
    if isinstance(value, list | dict):
        raise UserError(f"{place}: “{name}” must be one text or number. Give each question a row of its own.")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.15g}" if isinstance(value, float) else str(value).strip()


def _completed(file: Path, rows: list[tuple[str, Row]]) -> list[tuple[str, Row]]:
    """ActivityNet-QA keeps `test_q.json` and `test_a.json` apart. Either brings the other."""
    twin = file.with_name(file.stem[:-1] + {"_q": "a", "_a": "q"}.get(file.stem[-2:], "?") + file.suffix)
    if file.stem[-2:] not in ("_q", "_a") or not twin.is_file():
        return rows
    others = {row["question_id"]: row for _, row in _rows(twin) if "question_id" in row}
    return [(place, others.get(row.get("question_id"), {}) | row) for place, row in rows]


def _part(file: Path, rows: list[tuple[str, Row]], split: str) -> list[tuple[str, Row]]:
    listing = file.with_name("split_question_ids.json")
    if any("babel_id" in row for _, row in rows):
        if not listing.is_file():
            raise UserError(f"To choose a part of BABEL-QA, copy its {listing.name} beside {file.name}.")
        parts = {str(entry): name for _, row in _rows(listing) for name, entries in row.items() for entry in entries}
        rows = [(place, row | {"split": parts.get(row.get("question_id", ""))}) for place, row in rows]
    names = sorted({str(row["split"]) for _, row in rows if row.get("split")})
    if split not in names:
        known = f"Choose from {', '.join(names)}." if names else "Give it a column called split, or name no part."
        raise UserError(f"{file.name} has no part called “{split}”. {known}")
    return [(place, row) for place, row in rows if str(row.get("split")) == split]


def _videos(folder: Path) -> dict[str, Path]:
    """By name without the suffix, in the folder and one level below it."""
    files = sorted([*folder.glob("*/*"), *folder.glob("*")], key=lambda file: -len(file.parts))
    return {file.stem: file for file in files if is_video(file) or file.suffix.lower() in (".bvh", ".npy")}
