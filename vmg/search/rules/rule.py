"""The interface between rules and the search."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...library.library import Library
from ...media.audio import Sound


@dataclass(frozen=True, eq=False)
class Costs:
    """Showing node n in output frame t costs `wants[t] @ traits[n]`, per second.

    That covers tags (one-hot columns), embeddings and squared differences, and never needs a T×N table. For scale:
    a second of footage that was shown before costs about 1, and so does an easy jump.
    """

    wants: np.ndarray  # [T, K]
    traits: np.ndarray  # [N, K]
    slow: np.ndarray | None = None  # [T]: the cost per second of the log of the speed; None forbids retiming


class Rule(Protocol):
    @property
    def sound(self) -> Sound | None:
        """What the result plays, and takes its length from."""

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        """`times` are those of the output frames, in seconds."""


def squared_difference(wanted: np.ndarray, offered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns of wants and traits whose product is (wanted[t] - offered[n])²."""
    wants = np.column_stack([wanted**2, -2 * wanted, np.ones_like(wanted)])
    return wants, np.column_stack([np.ones_like(offered), offered, offered**2])
