"""Words that cue gestures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from ..errors import UserError
from ..typed import unlisted
from .words import Word, spelled

_NEARLY = 0.8  # how alike in spelling a word must be to stand for one that is never heard


@dataclass(frozen=True)
class Gesture:
    words: tuple[str, ...]  # as `spelled` gives them
    tag: str

    @property
    def phrase(self) -> str:
        return " ".join(self.words)


def read_gestures(text: str) -> tuple[Gesture, ...]:
    """`hello = wave, thank you = bow`, or one on each line."""
    gestures = []
    for line in re.split(r"[;\r\n]", unlisted(text)):
        for entry in re.findall(r"[^=:>→\t]*[=:>→\t]+[^,]*|.*\w.*", line):
            phrase, *tag = re.split(r"[=:>→\t]+", entry, maxsplit=1)
            words, name = tuple(word for word, _, _ in spelled(phrase)), "".join(tag).strip(" \t\"'“”.")
            if not (words and name) or re.search("[=:>→]", name):
                raise UserError(f"“{entry.strip(' ,')}” is not a word and its gesture. Write it like hello = wave.")
            gestures.append(Gesture(words, name))
    return tuple(gestures)


def moments(gesture: Gesture, words: Sequence[Word]) -> list[float]:
    """When the gesture's words begin, each time that they are said."""
    count = len(gesture.words)
    said = [" ".join(word.text for word in words[first : first + count]) for first in range(len(words))]
    nearest = get_close_matches(gesture.phrase, said, 1, _NEARLY if len(gesture.phrase) > 5 else 1)
    if not nearest:
        heard = " ".join(word.text for word in words[:120]) + " ..." * (len(words) > 120)
        raise UserError(f"“{gesture.phrase}” is not heard in the speech. Choose from what is: {heard or 'no words'}.")
    return [word.start for word, phrase in zip(words, said, strict=True) if phrase == nearest[0]]
