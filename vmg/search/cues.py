"""Footage that a result must contain."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cue:
    """A rule asks for these by having a method `cues(library) -> Sequence[Cue]`."""

    choices: tuple[range, ...]  # runs of nodes, each inside one shot, best first; one of them plays whole
    name: str  # for messages and the report
    at: float | None = None  # the output time of its first node; None for as soon as possible after the cue before
    seconds: float | None = None  # how long it should fill, by retiming, repeating or idling; None for its own length
    strict: bool = False  # missing `at` is an error; otherwise it plays as near to that time as it can, with a note


END = float("inf")
"""As a cue's `at`: it finishes in the result's last frame."""


@dataclass(frozen=True)
class Played:
    """Where a cue is in a result."""

    name: str
    frames: range
