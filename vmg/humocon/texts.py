"""What the language model is taught to say about each clip: captions, and answers to questions."""

import json
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..ask.questions import Question, is_question_set, read_questions
from ..errors import UserError
from .folders import Notes, Recording, caption_file, read_text, recordings

Texts = dict[Recording, list[tuple[str, str]]]  # each clip's questions and answers

_DESCRIBE = ("Describe the movement.", "What does the person do?", "What happens in this clip?")
_TIME = r"\s*(nan|\d+\.?\d*)\s*"
_HUMANML = re.compile(rf"(?P<text>[^#]*)#.*#{_TIME}#{_TIME}")  # a caption, its tagged words, its start and its end


def read_texts(sources: Sequence[Path], note: Notes, allow: Callable[[Path], Path] = Path) -> Texts:
    """From captioned clips or folders of them, question sets, and VATEX's file.

    `allow` is given each clip that a file names, and refuses one by raising.
    """
    texts: Texts = defaultdict(list)
    for source in sources:
        if source.is_file() and is_question_set(source):
            found = _vatex(source) or _questions(source, note, allow)
        else:
            found = _captions(source, note)
        for recording, question, answer in found:
            texts[recording].append((question, answer))
    if not texts:
        raise UserError("There is nothing to learn from. Give a folder of captioned clips, or a file of questions.")
    return dict(texts)


def whole_clips(texts: Texts) -> dict[Recording, list[tuple[float, float, str]]]:
    """Each file's answers and captions, with the seconds from and to which they hold."""
    clips: dict[Recording, list[tuple[float, float, str]]] = defaultdict(list)
    for clip, said in texts.items():
        clips[replace(clip, start=0.0, end=None)] += [(clip.start, clip.end or math.inf, text) for _, text in said]
    return dict(clips)


def _captions(source: Path, note: Notes) -> list[tuple[Recording, str, str]]:
    found: list[tuple[Recording, str, str]] = []
    clips = recordings(source)
    if bare := [clip for clip in clips if not caption_file(clip).is_file()]:
        note(f"Left out: {len(bare)} clip(s) without a caption, such as {caption_file(bare[0])}.")
    for clip in sorted({*clips} - {*bare}, key=lambda clip: clip.file):
        for line in filter(None, map(str.strip, read_text(caption_file(clip)).splitlines())):
            parts = _HUMANML.fullmatch(line)
            start, end = (float(parts[2]), float(parts[3])) if parts else (math.nan, math.nan)
            part = replace(clip, start=start, end=end) if end > start else clip
            found += _described(part, parts["text"] if parts else line)
    if not found:
        raise UserError(f"No clip in {source} has a caption. Write one in a file such as {caption_file(clips[0])}.")
    return found


def _described(clip: Recording, caption: str) -> Iterator[tuple[Recording, str, str]]:
    yield clip, _DESCRIBE[zlib.crc32(clip.file.name.encode()) % len(_DESCRIBE)], caption


def _vatex(file: Path) -> list[tuple[Recording, str, str]]:
    """Nothing if the file is not VATEX's. Its videos are beside it or below, named by their `videoID`."""
    try:
        captions = {row["videoID"]: row["enCap"] for row in json.loads(read_text(file))}
    except (ValueError, KeyError, TypeError):
        return []
    clips = [clip for clip in recordings(file.parent) if clip.file.stem in captions]
    return [entry for clip in clips for caption in captions[clip.file.stem] for entry in _described(clip, caption)]


def _questions(file: Path, note: Notes, allow: Callable[[Path], Path]) -> list[tuple[Recording, str, str]]:
    questions = _training_part(file)
    if blank := [item for item in questions if not (item.question and item.answer)]:
        raise UserError(f"Question {blank[0].id} of {file.name} lacks its question or its answer. Training needs both.")
    there = [(item.clip, item) for item in questions if item.clip and item.clip.is_file()]
    if not there:
        questions[0].clip_file()
    if len(there) < len(questions):
        note(f"Left out: {len(questions) - len(there)} question(s) of {file.name} whose clips are not there.")
    return [(Recording.of(allow(clip)), item.question, item.answer) for clip, item in there]


def _training_part(file: Path) -> list[Question]:
    """BABEL-QA keeps its test questions in the same file, so it is never read whole."""
    questions = read_questions(file)
    if questions[0].clip and questions[0].clip.match("motion_sequences/*/joints.npy"):
        return read_questions(file, "train")
    with suppress(UserError):
        return read_questions(file, "train")
    return questions
