"""The person's outline in every frame of a result, found in the very picture that is shown.

The library's small masks are carried onto the picture by flow. Their edge is then settled by the colours on each side
of it, and by the empty room, which a fixed camera shows piece by piece as the person moves.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..flow import blurred, mixed, telling_axis, warp
from ..library.clip import Clip
from ..media.colour import Colour, Picture, luma
from ..media.decode import Reader, resized
from ..media.video import Format
from ..progress import Progress, counted, silent
from ..search.path import MotionPath
from ..tracking.silhouette import figure, likelihood
from .blend import Window
from .engine import easing
from .guide import pose_track
from .matching import View, match

_PIXELS, _FLOW_PIXELS = 520_000, 40_000
_GLIMPSES = 24  # frames from which the empty room is put together
_DOUBT = 0.04  # torso lengths by which a mask's edge is commonly off
_NOISE = 7  # levels by which the room differs from itself


@dataclass(frozen=True, eq=False)
class Outline:
    """Over the whole picture, at a size of its own."""

    alpha: np.ndarray  # uint8
    colours: Picture  # the person's own, near their edge
    fringe: np.ndarray  # uint8: how far the picture is tinged by the room there

    def mask(self, width: int, height: int) -> np.ndarray:
        return cv2.resize(self.alpha, (width, height), interpolation=cv2.INTER_CUBIC)

    def over(self, picture: Picture, background: Picture) -> Picture:
        size = picture.shape[1::-1]
        fringe, alpha = (plane * np.float32(1 / 255) for plane in (cv2.resize(self.fringe, size), self.mask(*size)))
        clean = cv2.blendLinear(picture, cv2.resize(self.colours, size), 1 - fringe, fringe)
        return cv2.blendLinear(clean, background, alpha, 1 - alpha)


class Matte:
    """Gives the `Outline` in any of `frames`, from its picture in `format`. It may be called on several threads."""

    def __init__(self, path: MotionPath, frames: range, format: Format, progress: Progress = silent) -> None:
        library = self._library = path.library
        self._format = format.within(_PIXELS)
        scale = self._format.height / library.format.height
        self._poses, self._torso = pose_track(path) * (scale, scale, 1), library.torso * scale
        self._sources = {frame: [(path.positions[frame], 1.0)] for frame in frames}
        for t in path.transitions:
            for frame, one, other, share in zip(
                range(t.start, t.stop), t.outgoing, t.incoming, easing(t.length), strict=True
            ):
                if frame in frames:
                    self._sources[frame] = sorted([(one, 1 - share), (other, share)], key=lambda source: -source[1])
        shown = {library.source(sources[0][0])[0] for sources in self._sources.values()}
        self._rooms = {index: _room(library.clips[index], self._format, self._torso, progress) for index in shown}
        self._sighting = lru_cache(maxsize=16)(self._read_sighting)

    def __call__(self, frame: int, picture: Picture) -> Outline:
        picture, pose = resized(picture, self._format.width, self._format.height), self._poses[frame]
        rough = self._rough(frame, picture)
        picture = cv2.insertChannel(luma(picture), cv2.GaussianBlur(picture, (3, 3), 0), 0)  # chroma comes in blocks
        bones = figure(pose, self._format.width, self._format.height, 1)
        window = _around(bones | (rough > 0.5), round(0.4 * self._torso) + 8)
        room, known = self._rooms[self._library.source(self._sources[frame][0][0])[0]]
        share = _decided(picture[window], rough[window], bones[window], room[window], known[window], self._torso)
        outline = Outline(np.zeros_like(bones), picture.copy(), np.zeros_like(bones))
        outline.alpha[window], outline.colours[window], outline.fringe[window] = _edged(picture[window], share)
        return outline

    def _rough(self, frame: int, picture: Picture) -> np.ndarray:
        """From 0 to 1: the masks of the nearest sightings, each counting as far as it matches the picture."""
        size = self._format.within(_FLOW_PIXELS)
        small, scale = resized(picture, size.width, size.height), size.height / self._format.height
        pose, torso = self._poses[frame, :, :2] * scale, self._torso * scale
        sightings = [
            (*self._sighting(index, row), weight * part)
            for position, weight in self._sources[frame]
            for index, row, part in self._nearest(position)
        ]
        bones = figure(self._poses[frame] * (scale, scale, 1), size.width, size.height, 1)
        window = _around(np.max([bones, *(mask for _, _, mask, _ in sightings)], axis=0), 8)
        left, top = window[1].start, window[0].start
        axis = telling_axis(small[window])

        def view(image: Picture, points: np.ndarray) -> View:
            return View(image[window], cv2.transform(image[window], axis), points - (left, top))

        total, weights = np.zeros((2, size.height, size.width), np.float32)
        for thumbnail, points, mask, weight in sightings:
            found = match(view(small, pose), view(thumbnail, points), torso)
            trust = np.float32(weight + 0.02) / (1 + (blurred(found.error, 1) / 12) ** 2)
            total[window] += trust * warp(mask[window], found.flow) / 255
            weights[window] += trust
        return cv2.resize(total / (weights + 1e-9), picture.shape[1::-1])

    def _nearest(self, position: float) -> list[tuple[int, int, float]]:
        """The clip, the rows of its scan in which the person was seen just before and after, and their shares."""
        index, frame = self._library.source(position)
        scan = self._library.clips[index].scan
        shot = next(shot for shot in self._library.clips[index].shots if frame < shot.stop)
        seen = scan.seen[slice(*np.searchsorted(scan.seen + scan.first, (shot.start, shot.stop)))]
        place = float(np.interp(frame - scan.first, seen, np.arange(len(seen))))
        pairs = (int(place), 1 - place % 1), (int(place) + 1, place % 1)
        return [(index, int(seen[number]), share) for number, share in pairs if share]

    def _read_sighting(self, index: int, row: int) -> tuple[Picture, np.ndarray, np.ndarray]:
        clip, size = self._library.clips[index], self._format.within(_FLOW_PIXELS)
        thumbnail = size.colour.converted(resized(clip.scan.thumbnail(row), size.width, size.height), Colour())
        pose = clip.poses[clip.scan.first + row, :, :2] * (size.height / clip.video.format.height)
        return thumbnail, pose, cv2.resize(clip.scan.mask(row), (size.width, size.height))


def _room(clip: Clip, format: Format, torso: float, progress: Progress) -> tuple[Picture, np.ndarray]:
    """The median of what shows beside the person, and from 0 to 1 where anything ever does."""
    frames = np.concatenate([np.array(shot) for shot in clip.shots])
    frames = np.intersect1d(frames, clip.scan.seen + clip.scan.first)
    frames = np.unique(frames[np.linspace(0, len(frames) - 1, _GLIMPSES).astype(int)])
    size, scale = (format.width, format.height), format.height / clip.video.format.height
    glimpses, count = [], np.zeros(size[::-1], int)
    with Reader(clip.video, format) as reader:
        for frame in counted(frames.tolist(), "Finding the background", len(frames), progress):
            bones = figure(clip.poses[frame] * (scale, scale, 1), *size, 0.1 * torso)
            free = _distance((cv2.resize(clip.mask(frame), size) < 128) & (bones == 0)) > 1.5 * _DOUBT * torso
            glimpses.append(np.where(free[..., None], reader[frame], np.uint8(255)))
            count += free
    ordered = np.sort(glimpses, axis=0, kind="stable")
    return np.take_along_axis(ordered, (count // 2)[None, ..., None], 0)[0], (count >= 3).astype(np.float32)


def _decided(
    picture: Picture, rough: np.ndarray, bones: np.ndarray, room: Picture, known: np.ndarray, torso: float
) -> np.ndarray:
    """From 0 to 1, by weighing the rough mask, the colours on each side of it, and the difference from the room."""
    doubt, inside = max(_DOUBT * torso, 2.5), (rough > 0.5) | (bones > 0)
    depth = (_distance(inside) - _distance(~inside)) / np.float32(doubt)
    core, outside = (depth > 1) | (bones > 0), (depth < -1.5) & (depth > -8)
    colours = _telling_colours(picture, core, outside)

    change = picture.astype(np.float32) - room
    compared = known * (depth < -3)
    change = _length(change - _spread(change, compared, 12 * doubt))
    trust = known * np.clip(2 - _spread(np.minimum(change, 4 * _NOISE), compared, 6 * doubt) / _NOISE, 0, 1)
    shaken = _length(cv2.morphologyEx(room, cv2.MORPH_GRADIENT, np.ones((3, 3))).astype(np.float32))
    differs = trust * np.clip(3 * (change / (2 * _NOISE + shaken / 2) - 1), -3, 2)

    odds = blurred(colours + differs, 0.1 * doubt) + np.where(depth > 0, 1.5 + depth / 3, 2.5 - 1.5 * trust) * depth
    share = np.clip(0.5 + odds / 2, 0, 1)
    labels = cv2.connectedComponents((share > 0.5).view(np.uint8))[1]
    attached = np.zeros(labels.max() + 1, np.uint8)
    attached[labels[core]], attached[0] = 1, 0
    return share * cv2.dilate(attached[labels], np.ones((3, 3)))


def _telling_colours(picture: Picture, core: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Log odds of the person. They count for less where the room has the person's colours, or the other way round."""
    room = likelihood(picture, outside)
    odds = np.log(likelihood(picture, core) / room)
    mistaken = [
        np.count_nonzero(wrong & part) / (part.sum() + 1) for wrong, part in [(odds > 0, outside), (odds < 0, core)]
    ]
    odds = np.log(likelihood(picture, core & (odds > -0.5)) / room).clip(-5, 4)
    return odds / (1 + 10 * np.where(odds > 0, *mistaken)).astype(np.float32)


def _edged(picture: Picture, share: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An `Outline`'s planes. A pixel on the edge is a mix of what lies just within it and just beyond."""
    image, square = picture.astype(np.float32), np.ones((3, 3))
    within, beyond = cv2.erode(share, square, iterations=3), 1 - cv2.dilate(share, square, iterations=2)
    front = _spread(image, within + 0.02 * cv2.erode(share, square) + 0.002 * share, 2)
    back = _spread(image, beyond + 0.002 * (1 - share), 2)
    gap = _length(front - back)
    mixture = cv2.transform((image - back) * (front - back), np.ones((1, 3))) / (gap * gap + 1)
    soft = cv2.blur(share, (3, 3))
    alpha = mixed(soft, np.clip(1.6 * mixture - 0.4, 0, 1), np.clip(gap / (4 * _NOISE) - 0.5, 0, 1))
    alpha = np.clip(alpha, cv2.erode(soft, square, iterations=2) * 2 - 1, 2 * cv2.dilate(soft, square) - 0.3).clip(0, 1)
    alpha = np.clip(1.8 * cv2.GaussianBlur(alpha, (0, 0), 1.2) - 0.45, 0, 1)  # compression leaves steps in an edge
    planes = 255 * alpha, front, 255 * (1 - cv2.blur(cv2.erode(alpha, square), (3, 3)) ** 2)
    return cv2.convertScaleAbs(planes[0]), cv2.convertScaleAbs(planes[1]), cv2.convertScaleAbs(planes[2])


def _around(mask: np.ndarray, margin: int) -> Window:
    left, top, width, height = cv2.boundingRect(mask)
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)


def _spread(values: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """The weighted mean around each pixel."""
    weights = cv2.merge([weights] * values.shape[2]) if values.ndim == 3 else weights
    return blurred(values * weights, sigma) / (blurred(weights, sigma) + np.float32(1e-6))


def _distance(inside: np.ndarray) -> np.ndarray:
    return np.minimum(cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3), np.float32(1e4))


def _length(colours: np.ndarray) -> np.ndarray:
    return cv2.sqrt(cv2.transform(colours * colours, np.ones((1, 3))))
