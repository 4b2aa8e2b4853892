"""How hard a jump is to hide, judged on the thumbnails. Landmarks miss a hand's shape, a head's turn, and the room."""

from dataclasses import astuple, dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from ..flow import magnitude, optical_flow, sample, telling_axis, warp
from ..library.library import Library
from ..media.colour import exposed, exposure_gain
from ..media.decode import resized
from ..tracking import skeleton
from ..tracking.bones import bone_field

_TORSO = 56  # pixels, at most, in the images compared


@dataclass(frozen=True)
class Mismatch:
    """What differs between two frames. The first three are RMS levels that remain after aligning by flow."""

    body: float  # at the worst spot of the silhouette
    hands: float
    head: float
    travel: float  # how far the person must be moved, in torso lengths
    background: float  # the share of it that has changed
    shift: float  # how far it has moved, in picture heights
    exposure: float  # the absolute log of the ratio

    def cost(self, natural: "Mismatch") -> float:
        """About 1 where the morph begins to show. Grain and quick movement, which `natural` measures, hide more."""
        parts = [self.body / max(48, 1.9 * natural.body), self.hands / max(27, 1.75 * natural.hands)]
        parts += [self.head / max(27, 2.4 * natural.head), self.travel / 0.16, self.shift / 0.03, self.exposure / 0.13]
        return float(np.linalg.norm([*parts, self.background / (0.03 + 3 * natural.background)], 3))

    def scene_cost(self, natural: "Mismatch") -> float:
        """The part of the cost that comes from the camera, the light and the room."""
        return replace(self, body=0, hands=0, head=0, travel=0).cost(natural)


class Verifier:
    def __init__(self, library: Library) -> None:
        self._library = library
        height, width = library.thumbnail(0).shape[:2]
        self._scale = min(_TORSO / library.torso, height / library.format.height)
        self._size = round(library.format.width * self._scale), round(library.format.height * self._scale)
        self._tiny = round(64 * (width / height) ** 0.5), round(64 * (height / width) ** 0.5)
        self._view = lru_cache(maxsize=600)(self._load)
        left, top, right, bottom = self._box([len(library) // 2])
        self._axis = telling_axis(self._view(len(library) // 2)[0][top:bottom, left:right])

    def __call__(self, first: int, second: int) -> Mismatch:
        (one, one_tiny, one_mask), (other, other_tiny, other_mask) = self._view(first), self._view(second)
        gain = exposure_gain(other_tiny, one_tiny)
        if abs(gain - 1) > 0.01:
            other, other_tiny = exposed(other, gain), exposed(other_tiny, gain)
        people = cv2.bitwise_or(one_mask, other_mask)
        background, shift = self._room(one_tiny, other_tiny, people)

        left, top, right, bottom = self._box([first, second])
        one, other = one[top:bottom, left:right], other[top:bottom, left:right]
        pose, other_pose = self._library.poses[[first, second], :, :2] * self._scale
        torso, points = self._library.torso * self._scale, pose - (left, top)
        bones = bone_field(points, other_pose - pose, torso, right - left, bottom - top)
        greys = cv2.transform(one, self._axis), warp(cv2.transform(other, self._axis), bones)
        rest = optical_flow(*greys, finest=1, stride=3, refine=2)
        flow, spot = rest + warp(bones, rest), max(round(0.25 * torso), 3)
        left_over = cv2.absdiff(one, warp(other, flow)).astype(np.float32)
        errors = cv2.blur(cv2.transform(left_over * left_over, np.ones((1, 3))), (spot, spot))
        inside = cv2.resize(people, self._size, interpolation=cv2.INTER_NEAREST)[top:bottom, left:right]
        shown = (points >= 0).all(1) & (points < (right - left, bottom - top)).all(1)
        at_joints = sample(errors, points[None])[0] * shown
        worst = cv2.minMaxLoc(errors, inside)[1], at_joints[np.ravel(skeleton.HANDS)].max(), at_joints[:11].mean()
        body, hands, head = np.sqrt(np.maximum(worst, 0)).tolist()
        travel = cv2.mean(magnitude(flow), inside)[0] / torso
        return Mismatch(body, hands, head, travel, background, shift, abs(float(np.log(gain))))

    def natural(self) -> Mismatch:
        """What typically differs between frames that are a moment apart."""
        library = self._library
        nodes = np.linspace(0, len(library) - 1, 17).astype(int)[1:-1]
        later = np.minimum(nodes + max(round(library.fps / 14), 1), library.shot_stop[nodes] - 1)
        return Mismatch(*np.median([astuple(self(*pair)) for pair in zip(nodes, later, strict=True)], axis=0))

    def _load(self, node: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        thumbnail, mask = self._library.thumbnail(node), resized(self._library.mask(node), *self._tiny)
        return resized(thumbnail, *self._size), resized(thumbnail, *self._tiny), cv2.dilate(mask, np.ones((3, 3)))

    def _box(self, nodes: list[int]) -> tuple[int, int, int, int]:
        return skeleton.person_box(self._library.poses[nodes, :, :2] * self._scale, *self._size)

    def _room(self, one: np.ndarray, other: np.ndarray, people: np.ndarray) -> tuple[float, float]:
        """The share of the background that differs. Where that is much, the camera may only have shifted."""

        def changed(image: np.ndarray) -> float:
            differs = cv2.transform(cv2.absdiff(one, image), np.ones((1, 3))) > 32
            return np.count_nonzero(differs & (people == 0)) / differs.size

        share = changed(other)
        if share < 0.005:
            return share, 0.0
        flow = optical_flow(cv2.transform(one, self._axis), cv2.transform(other, self._axis), finest=0)
        shift = np.median(flow[people == 0], axis=0)
        return changed(warp(other, np.full_like(flow, shift))), float(np.linalg.norm(shift)) / len(one)
