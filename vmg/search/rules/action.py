"""Perform tagged actions, whole and in order, and idle in between."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from ...actions.idling import IDLE, idle_costs, stillest
from ...actions.labels import key
from ...actions.script import Step
from ...actions.tags import by_tag, segments, tagged
from ...errors import UserError
from ...library.library import Library
from ..cues import Cue
from .rule import Costs


@dataclass(frozen=True, eq=False)
class ActionRule:
    steps: tuple[Step, ...]
    idle: float = 1.0  # weight
    still: bool = True  # False leaves the gaps to a rule with a sound, and only keeps other actions out of them
    sound = None

    def cues(self, library: Library) -> list[Cue]:
        choices = self.choices(library)
        return [Cue(choices[step.words], step.words, step.at, step.seconds) for step in self.steps]

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        asked = [run for words, runs in self.choices(library).items() if key(words) not in IDLE for run in runs]
        return Costs(np.full((len(times), 1), self.idle), idle_costs(library, asked, self.still)[:, None])

    def choices(self, library: Library) -> dict[str, tuple[range, ...]]:
        """The footage that each step's words stand for."""
        tags = tagged(library)
        return {step.words: self._tagged(library, tags, step.words) for step in self.steps}

    def _tagged(self, library: Library, tags: dict[str, tuple[range, ...]], words: str) -> tuple[range, ...]:
        if (tag := key(words)) in tags:
            return tags[tag]
        if tag in IDLE:
            return next((tags[name] for name in IDLE if name in tags), None) or stillest(library)
        if tag in (letters := by_tag(segments(library))):
            return letters[tag]
        guess = "".join(f" Did you mean “{name}”?" for name in get_close_matches(tag, tags, 1))
        raise UserError(
            f"No action is tagged “{words}”.{guess} The tags are: {', '.join(sorted(tags))}. The segments are "
            f"{', '.join(name.upper() for name in letters if len(name) == 1)}. "
            "Put commas between actions, like: wave 2s, bow at 0:12."
        )
