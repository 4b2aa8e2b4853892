"""Choosing one person, and staying with them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..errors import FootageError
from ..flow import sample
from ..media.colour import Picture
from . import skeleton
from .given import GivenPoses
from .networks import PoseNetworks, Region, Sighting

_CHANGED = 0.45  # clothes that differ by this much may be somebody else's
_STRANGER = 0.75  # and by this much, are
_TRUNK = [*skeleton.SHOULDERS, *skeleton.HIPS]


@dataclass(frozen=True, eq=False)
class _Person:
    sighting: Sighting
    clothes: np.ndarray  # the root of a colour histogram

    def unlike(self, clothes: np.ndarray) -> float:
        """The Hellinger distance: 0 for the same colours, 1 for none in common."""
        return float(np.sqrt(max(1 - self.clothes @ clothes / max(np.linalg.norm(clothes), 1e-9), 0)))


class Follower:
    """Tracks from picture to picture, and looks around again when the person is lost or their clothes change."""

    def __init__(self, networks: PoseNetworks | GivenPoses, survey: Iterable[Picture], person: int) -> None:
        """`survey` is a few pictures from across the clip. `person` counts from the left; 0 is the most prominent."""
        self._networks, self._choice = networks, person
        self._region: Region | None = None
        self._clothes: np.ndarray | None = None
        self._others: list[np.ndarray] = []
        self._patience = 0
        groups = [group for group in map(self.everyone, survey) if group]
        if groups and person > max(map(len, groups)):
            raise FootageError(
                f"Person {person} was asked for, but at most {max(map(len, groups))} can be seen at once. "
                "People count from the left, and 0 is the most prominent."
            )
        self._choose(groups)

    def __call__(self, picture: Picture) -> Sighting | None:
        found = self._look(picture, self._region) if self._region else None
        self._patience -= 1
        if found is None or (self._patience < 0 and self._doubt(found) > _CHANGED):
            found, self._patience = self._search(picture, found), 4
        if found and self._clothes is not None and self._doubt(found) < _CHANGED:
            self._clothes = 0.98 * self._clothes + 0.02 * found.clothes
        self._region = found.sighting.next_region if found else None
        return found.sighting if found else None

    def _search(self, picture: Picture, tracked: _Person | None) -> _Person | None:
        people = self.everyone(picture)
        if self._clothes is None:
            self._choose([people])
        best = min(people, key=self._doubt, default=None)
        if tracked and self._doubt(tracked) < 1 and (best is None or self._doubt(tracked) < self._doubt(best) + 0.15):
            return tracked
        return best if best and self._doubt(best) < (_STRANGER if self._others or len(people) > 1 else 0.9) else None

    def _doubt(self, person: _Person) -> float:
        if self._clothes is None:
            return 1.0
        distance = person.unlike(self._clothes)
        return 1.0 if any(person.unlike(other) < distance - 0.1 for other in self._others) else distance

    def _choose(self, groups: list[list[_Person]]) -> None:
        """Learn the chosen person's clothes, and those of the people beside them."""
        groups = [group for group in groups if len(group) >= max(self._choice, 1)]
        if not groups:
            return
        if self._choice:
            chosen = sorted(groups[0], key=lambda one: one.sighting.pose[_TRUNK, 0].mean())[self._choice - 1]
        else:
            everyone = [one for group in groups for one in group]
            sizes = np.array([one.sighting.next_region.radius for one in everyone])
            alike = np.array([[one.unlike(other.clothes) < _CHANGED for other in everyone] for one in everyone])
            chosen = everyone[int((alike @ sizes + 0.01 * sizes).argmax())]
        self._clothes = chosen.clothes
        for group in groups:
            others = sorted(group, key=lambda one: one.unlike(chosen.clothes))[1:]
            self._others += [one.clothes for one in others if one.unlike(chosen.clothes) > _CHANGED]

    def everyone(self, picture: Picture) -> list[_Person]:
        people: list[_Person] = []
        for region in self._networks.detect(picture, threshold=0.35)[:6]:
            rough = self._networks.look(picture, region)
            found = rough and self._look(picture, rough.next_region)
            if found and all(_apart(found.sighting, other.sighting) for other in people):
                people.append(found)
        return people

    def _look(self, picture: Picture, region: Region) -> _Person | None:
        sighting = self._networks.look(picture, region)
        if sighting is None or sighting.next_region.radius < 8:
            return None
        grid = np.linspace(0.1, 0.9, 16)[:, None]
        shoulders, hips = ((1 - grid) * a + grid * b for a, b in sighting.pose[_TRUNK, :2].reshape(2, 2, 2))
        points = (1 - grid[:, None]) * shoulders + grid[:, None] * hips
        trunk = sample(picture, points)
        counts = np.histogramdd(trunk.reshape(-1, 3), (8, 24, 24), [(0, 256)] * 3)[0]
        for axis in range(3):  # so that a shade near a bin's edge still matches
            counts = counts + 0.5 * (np.roll(counts, 1, axis) + np.roll(counts, -1, axis))
        return _Person(sighting, np.sqrt(counts / counts.sum()).ravel())


def _apart(one: Sighting, other: Sighting) -> bool:
    gap = np.linalg.norm(one.pose[_TRUNK, :2].mean(0) - other.pose[_TRUNK, :2].mean(0))
    return bool(gap > 0.2 * one.next_region.radius)
