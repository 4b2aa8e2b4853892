"""One pass over a video that notes everything later steps need, so that they never decode it to decide anything."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from ..flow import magnitude, optical_flow, sample, warp
from ..media.colour import Colour, Picture, luma
from ..media.decode import Reader, resized
from ..media.video import Format, Video
from ..parallel import WORKERS, in_order, prefetched
from ..progress import Progress
from ..tracking import skeleton
from ..tracking.follower import Follower
from ..tracking.given import GivenPoses
from ..tracking.networks import PICTURE_PIXELS, PoseNetworks, Sighting
from ..tracking.tracks import Track
from .entry import Entry

VERSION = 1  # of what a scan stores
_THUMBNAIL_PIXELS = 130_000
_FLOW_PIXELS = 50_000
_LOOKS_PER_SECOND = 9  # the networks run about this often; flow carries the landmarks in between


@dataclass(frozen=True, eq=False)
class Scan:
    """One row per frame. Lengths are in picture heights, and movement is since the frame before."""

    first: int  # the index in the video of row 0
    poses: np.ndarray  # [T, 33, 3], NaN where the networks did not look or found nobody
    world: np.ndarray  # [T, 33, 3], likewise
    steps: np.ndarray  # [T, 33, 2]: the flow at each landmark
    motion: np.ndarray  # the mean flow inside the person's mask
    camera: np.ndarray  # [T, 2]: the background's flow
    surprise: np.ndarray  # the share of the picture that flow does not explain
    entry: Entry

    @classmethod
    def read(cls, entry: Entry, progress: Progress) -> "Scan":
        with np.load(io.BytesIO(entry.read("scan.npz", progress))) as stored:
            arrays = dict(stored)
        return cls(int(arrays.pop("first")), entry=entry, **arrays)

    @cached_property
    def seen(self) -> np.ndarray:
        """The rows in which the person was found."""
        return np.flatnonzero(~np.isnan(self.poses[:, 0, 0]))

    def thumbnail(self, row: int) -> Picture:
        """In the default `Colour`."""
        planes = cv2.imdecode(np.frombuffer(self.entry.read(f"{row}.jpg"), np.uint8), cv2.IMREAD_GRAYSCALE)
        luminance, chroma = np.split(planes, [len(planes) * 2 // 3])  # type: ignore[arg-type]
        return cv2.merge([luminance, *(cv2.resize(plane, luminance.shape[::-1]) for plane in np.hsplit(chroma, 2))])

    def mask(self, row: int) -> np.ndarray:
        """uint8, from the nearest frame in which the person was found."""
        stored = self.entry.read(f"{self.seen[np.abs(self.seen - row).argmin()]}.png")
        return cv2.imdecode(np.frombuffer(stored, np.uint8), cv2.IMREAD_GRAYSCALE)  # type: ignore[return-value]


@dataclass(frozen=True, eq=False)
class _Frame:
    picture: Picture
    thumbnail: bytes
    flow: np.ndarray
    textured: np.ndarray  # at every eighth pixel of the flow: whether there is anything to follow
    surprise: float


def write_scan(
    archive: zipfile.ZipFile, progress: Progress, video: Video, frames: range, person: int, tracks: Sequence[Track] = ()
) -> None:
    """`tracks`, from another tracker, take the place of the networks' poses."""
    tracked = Format(video.format.width, video.format.height, video.format.fps, Colour()).within(PICTURE_PIXELS)
    stage, count = f"Analysing {video.path.name}", len(frames)
    stride = max(round(video.format.fps / _LOOKS_PER_SECOND), 1)
    poses, world = np.full((2, count, skeleton.COUNT, 3), np.nan, np.float32)
    steps, camera = np.zeros((count, skeleton.COUNT, 2), np.float32), np.zeros((count, 2), np.float32)
    motion, surprise = np.zeros((2, count), np.float32)
    networks = PoseNetworks(tracked.colour, progress)
    given = GivenPoses(tracks, networks)
    with Reader(video, tracked) as reader:

        def survey() -> Iterator[Picture]:
            for index in survey_frames(video, frames):
                progress(stage, 0, count)
                given.frame = index
                yield reader[index]

        follower = Follower(given if tracks else networks, survey(), person)
        waiting: list[tuple[int, _Frame]] = []
        last: tuple[int, np.ndarray, np.ndarray] | None = None
        with closing(prefetched(_measured(reader, frames), 2 * stride)) as measured:
            for row, frame in enumerate(measured):
                progress(stage, row, count)
                archive.writestr(f"{row}.jpg", frame.thumbnail)
                surprise[row] = frame.surprise
                waiting.append((row, frame))
                if row % stride and row < count - 1:
                    continue
                given.frame = frames[row]
                sighting = follower(frame.picture)
                if sighting:
                    poses[row], world[row] = sighting.pose / (tracked.height, tracked.height, 1), sighting.world
                    now = row, poses[row, :, :2], _mask(sighting, frame)
                    archive.writestr(f"{row}.png", cv2.imencode(".png", now[2])[1].tobytes())
                    room = cv2.dilate(now[2], np.ones((9, 9)))[::8, ::8] == 0
                    for between, held in waiting:
                        steps[between], motion[between] = _movement(held, between, last or now, now)
                        camera[between] = _camera(held, room)
                last, waiting = now if sighting else None, []
    with archive.open("scan.npz", "w", force_zip64=True) as file:
        arrays = {"steps": steps, "motion": motion, "camera": camera, "surprise": surprise}
        np.savez(file, first=frames.start, poses=poses, world=world, **arrays)  # type: ignore[arg-type]


def survey_frames(video: Video, frames: range) -> list[int]:
    """A few frames from across the clip that are quick to decode."""
    keys = np.union1d(video.keyframes[(video.keyframes >= frames.start) & (video.keyframes < frames.stop)], frames[0])
    return np.unique(keys[np.linspace(0, len(keys) - 1, 5).round().astype(int)]).tolist()


def _measured(reader: Reader, frames: range) -> Iterator[_Frame]:
    small, tiny = reader.format.within(_THUMBNAIL_PIXELS), reader.format.within(_FLOW_PIXELS)

    def measure(picture: Picture, thumbnail: Picture, grey: np.ndarray, before: np.ndarray) -> _Frame:
        flow = optical_flow(grey, before, finest=1, stride=3)
        unexplained = cv2.absdiff(cv2.blur(grey, (3, 3)), cv2.blur(warp(before, flow), (3, 3))) > 20
        _, cb, cr = cv2.split(resized(thumbnail, small.width // 2, small.height // 2))
        planes = np.vstack([luma(thumbnail), np.hstack([cb, cr])])
        encoded = cv2.imencode(".jpg", planes, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
        textured = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5)))[::8, ::8] > 16
        return _Frame(picture, encoded, flow, textured, np.count_nonzero(unexplained) / grey.size)

    def tasks() -> Iterator[partial[_Frame]]:
        before = None
        for index in frames:
            picture = reader[index]
            thumbnail = resized(picture, small.width, small.height)
            grey = resized(luma(thumbnail), tiny.width, tiny.height)
            yield partial(measure, picture, thumbnail, grey, grey if before is None else before)
            before = grey

    return in_order(tasks(), workers=max(WORKERS - 2, 1), ahead=WORKERS)


def _mask(sighting: Sighting, frame: _Frame) -> np.ndarray:
    height, width = frame.flow.shape[:2]
    return cv2.compare(sighting.mask(width, height, height / len(frame.picture)), 127, cv2.CMP_GT)  # type: ignore[call-overload]


def _movement(
    frame: _Frame, row: int, before: tuple[int, np.ndarray, np.ndarray], after: tuple[int, np.ndarray, np.ndarray]
) -> tuple[np.ndarray, float]:
    """The landmarks' and the person's movement at a row, given (row, points, mask) on each side of it."""
    flow, height = frame.flow, len(frame.flow)
    share = (row - before[0]) / max(after[0] - before[0], 1)
    points = ((1 - share) * before[1] + share * after[1]) * height
    speed = magnitude(flow)
    motion = (1 - share) * cv2.mean(speed, before[2])[0] + share * cv2.mean(speed, after[2])[0]
    return -sample(flow, points[None] - 0.5)[0] / height, motion / height


def _camera(frame: _Frame, room: np.ndarray) -> np.ndarray:
    """The camera's movement. `room` is true away from the person, at every eighth pixel."""
    background = frame.flow[::8, ::8][frame.textured & room]
    return -np.sort(background, axis=0)[len(background) // 2] / len(frame.flow) if len(background) > 20 else np.zeros(2)
