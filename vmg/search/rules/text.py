"""Perform what a sentence says: each clause picks footage by the meaning of its tags and of its measured movements."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...actions.describe import movements
from ...actions.idling import IDLE, stillest
from ...actions.labels import key
from ...actions.meaning import Candidate, Encoder, matches
from ...actions.tags import bodies, named, segments
from ...errors import UserError
from ...library.library import Library
from .action import ActionRule

_LONGEST = 20.0  # seconds; a longer action is known by its name alone, and its movements belong to its segments
_MEDLEY = 5.0  # a longer segment with several movements also offers each by itself
_RUN_UP = 0.5  # seconds before and after such a movement


@dataclass(frozen=True, eq=False)
class TextRule(ActionRule):
    encoder: Encoder = field(default_factory=Encoder)

    def choices(self, library: Library) -> dict[str, tuple[range, ...]]:
        runs, candidates = zip(*_candidates(library), strict=True)
        clauses = list(dict.fromkeys(step.words for step in self.steps))
        choices = {}
        for clause, best in zip(clauses, matches(clauses, candidates, self.encoder), strict=True):
            if not best and key(clause) not in IDLE:
                shown = dict.fromkeys(words for candidate in candidates for words in candidate.summary())
                raise UserError(
                    f"Nothing in the footage matches “{clause}”. Reword it, name a segment that shows it, or film it. "
                    f"The footage has: {'; '.join(shown)}."
                )
            choices[clause] = tuple(dict.fromkeys(runs[index] for index in best)) or stillest(library)
        return choices


def _candidates(library: Library) -> Iterator[tuple[range, Candidate]]:
    given, margin = named(library), round(_RUN_UP * library.fps)
    for action, body in zip(given, bodies(library, given), strict=True):
        yield action.nodes, Candidate(action.tags, movements(body) if len(body) <= _LONGEST * library.fps else ())
    # A segment that is most of a named action would play only part of it.
    found = [part for part in segments(library) if not any(_same(part.nodes, action.nodes) for action in given)]
    for part, body in zip(found, bodies(library, found), strict=True):
        yield part.nodes, Candidate((), moves := movements(body))
        if len(body) > _MEDLEY * library.fps and len(moves) > 2:
            for move in moves:
                for frames in move.times:
                    yield part.nodes[max(frames.start - margin, 0) : frames.stop + margin], Candidate((), [move])


def _same(a: range, b: range) -> bool:
    return min(a.stop, b.stop) - max(a.start, b.start) > 0.6 * max(len(a), len(b))
