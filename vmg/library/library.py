"""All the usable frames of some clips, in one row and at one rate. They are the graph's nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..media.video import Format
from ..tracking import skeleton
from .clip import Clip


@dataclass(frozen=True, eq=False)
class Library:
    """Arrays have one row per node. Consecutive nodes of a shot are one frame of `format` apart."""

    clips: tuple[Clip, ...]
    format: Format  # that of the longest clip, and of the output
    clip: np.ndarray  # index into `clips`
    shot: np.ndarray  # rises by one wherever playing on is impossible
    frame: np.ndarray  # in the clip's video; a fraction where the clip has no frame at that moment
    poses: np.ndarray  # [N, 33, 3]: x and y in pixels of `format`, visibility
    world: np.ndarray  # [N, 33, 3]: metres from the hips
    motion: np.ndarray  # the person's mean speed, in torso lengths per second
    notes: tuple[str, ...]  # what was left out, and why
    names: str = ""  # what the user calls its segments, as typed

    def __len__(self) -> int:
        return len(self.shot)

    @property
    def fps(self) -> float:
        return float(self.format.fps)

    @cached_property
    def torso(self) -> float:
        """In pixels."""
        return skeleton.torso_length(self.poses[..., :2])

    @cached_property
    def shot_start(self) -> np.ndarray:
        return np.searchsorted(self.shot, self.shot)

    @cached_property
    def shot_stop(self) -> np.ndarray:
        return np.searchsorted(self.shot, self.shot, side="right")

    @property
    def shots(self) -> list[slice]:
        return [slice(start, self.shot_stop[start]) for start in np.unique(self.shot_start)]

    def source(self, position: float) -> tuple[int, float]:
        """The clip, and the frame in it, at a node or between two."""
        node = int(position)
        frame = float(self.frame[node])
        if position > node:
            frame += (position - node) * (self.frame[node + 1] - frame)
        return int(self.clip[node]), frame

    def thumbnail(self, node: int) -> np.ndarray:
        return self.clips[self.clip[node]].thumbnail(round(self.frame[node]))

    def mask(self, node: int) -> np.ndarray:
        return self.clips[self.clip[node]].mask(round(self.frame[node]))

    def describe(self) -> str:
        usable = f"{len(self) / self.fps:.1f} s of usable footage from {len(self.clips)} clip(s), at {self.format}."
        return "\n".join([usable, *self.notes])


def at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Rows of `values` at positions that may lie between two."""
    share = (positions % 1).reshape(-1, *[1] * (values.ndim - 1)).astype(np.float32)
    return (1 - share) * values[np.floor(positions).astype(int)] + share * values[np.ceil(positions).astype(int)]
