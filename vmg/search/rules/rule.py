"""The interface between rules and the search."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...library.library import Library
from ...media.audio import Sound


@dataclass(frozen=True, eq=False)
class Echo:
    """Asks for footage to be repeated."""

    earlier: np.ndarray  # [T]: the output frame whose footage this one should repeat, or -1
    gain: np.ndarray  # [T]: per second of doing so


@dataclass(frozen=True, eq=False)
class Costs:
    """Showing node n in output frame t costs `wants[t] @ traits[n]`, per second.

    That covers tags (one-hot columns), embeddings and squared differences, and never needs a T×N table. For scale:
    a second of footage that was shown before costs about 1, and so does an easy jump.
    """

    wants: np.ndarray  # [T, K]
    traits: np.ndarray  # [N, K]
    slow: np.ndarray | None = None  # [T]: the cost per second of the log of the speed; None forbids retiming
    echo: Echo | None = None

    @classmethod
    def none(cls, library: Library, times: np.ndarray) -> "Costs":
        return cls(np.zeros((len(times), 0)), np.zeros((len(library), 0)))

    def __add__(self, other: "Costs") -> "Costs":
        slow = [part.slow for part in (self, other) if part.slow is not None]
        wants, traits = np.hstack([self.wants, other.wants]), np.hstack([self.traits, other.traits])
        echo = other.echo if self.echo is None else self.echo
        return Costs(wants, traits, np.sum(slow, axis=0) if slow else None, echo)

    def __getitem__(self, frames: np.ndarray) -> "Costs":
        return Costs(self.wants[frames], self.traits, None if self.slow is None else self.slow[frames])


class Rule(Protocol):
    """A rule may also have `cues(library)`, for footage that must play, and `restricted(graph)`, to forbid some."""

    @property
    def sound(self) -> Sound | None:
        """What the result plays, and takes its length from."""

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        """`times` are those of the output frames, in seconds."""


def squared_difference(wanted: np.ndarray, offered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns of wants and traits whose product is (wanted[t] - offered[n])²."""
    wants = np.column_stack([wanted**2, -2 * wanted, np.ones_like(wanted)])
    return wants, np.column_stack([np.ones_like(offered), offered, offered**2])
