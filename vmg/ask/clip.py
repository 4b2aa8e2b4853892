"""What a question is about: footage or a motion file. Nothing is tracked or decoded until it is needed."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..library.clip import Source, analyse
from ..library.digests import remembered_digest
from ..library.library import Library
from ..library.scan import VERSION
from ..media.decode import Reader, resized
from ..media.video import Video, probe
from ..mocap import humanml
from ..mocap.bvh import read_bvh
from ..progress import Progress, silent
from .figure import stick_figures
from .track import FPS, Track, bvh_track, captured_track, filmed_track, resampled

KEY_FRAMES = 8
MOTION_SUFFIXES = (".bvh", ".npy")
_PIXELS = 512 * 512  # in a frame whose size is not given


@dataclass(frozen=True, eq=False)
class Reel:
    """The frames of one video that a clip shows, from `start` seconds on its clock."""

    video: Video
    frames: range
    start: float = 0.0

    @property
    def offset(self) -> float:
        """What to add to the clip's time to have the video's."""
        return float(self.video.times[self.frames.start]) - self.start

    @property
    def end(self) -> float:
        return float(self.video.times[self.frames[-1]] + 1 / self.video.format.fps) - self.offset


@dataclass(frozen=True, eq=False)
class MotionClip:
    """Times are seconds from its start. The videos of a library follow one another."""

    name: str
    key: str  # the same for the same content
    duration: float
    follow: Callable[[Progress], Track | None]
    reels: tuple[Reel, ...] = ()  # none for a motion file
    stored: np.ndarray | None = None  # HumanML3D's numbers, if the file held them
    _tracks: list[Track | None] = field(default_factory=list, init=False)

    def track(self, progress: Progress = silent) -> Track | None:
        """None if nobody is in the footage."""
        if not self._tracks:
            self._tracks.append(self.follow(progress))
        return self._tracks[0]

    def features(self, progress: Progress = silent) -> np.ndarray:
        """[T, 263] at 20 fps, not normalised. Row i is the step that starts at i / 20 s."""
        if self.stored is not None:
            return self.stored
        if (track := self.track(progress)) is None:
            raise UserError(f"No person could be followed in {self.name}, so it has no motion. Use its video instead.")
        times = np.arange(max(round(self.duration * humanml.FPS), 2)) / humanml.FPS
        return humanml.to_features(humanml.from_landmarks(resampled(track.points, np.arange(len(track)) / FPS, times)))

    def key_times(self, start: float = 0.0, end: float | None = None) -> np.ndarray:
        """The middles of 8 equal parts."""
        return start + (np.arange(KEY_FRAMES) + 0.5) / KEY_FRAMES * ((self.duration if end is None else end) - start)

    def frames(
        self, times: Sequence[float] | np.ndarray, size: tuple[int, int] | None = None, progress: Progress = silent
    ) -> np.ndarray:
        """[N, height, width, 3] RGB bytes, stretched to `size` (width, height), or else small in their own shape."""
        times = np.asarray(times, float)
        if not self.reels:
            track = self.track(progress)
            assert track is not None
            return stick_figures(track, (times * FPS).round().clip(0, len(track) - 1).astype(int), *size or (384, 384))
        small = self.reels[0].video.format.within(_PIXELS)
        width, height = size or (small.width, small.height)
        pictures = np.zeros((len(times), height, width, 3), np.uint8)
        owners = np.searchsorted([reel.start for reel in self.reels[1:]], times, side="right")
        for owner in np.unique(owners):
            reel = self.reels[owner]
            with Reader(reel.video, reel.video.format.within(4 * width * height)) as reader:
                for index in (index for index in times.argsort() if owners[index] == owner):
                    progress(f"Reading {self.name}", int(index), len(times))
                    frame = np.searchsorted(reel.video.times, times[index] + reel.offset + 1e-6) - 1
                    picture = reader[int(np.clip(frame, reel.frames.start, reel.frames[-1]))]
                    pictures[index] = reader.format.colour.to_rgb(resized(picture, width, height))
        return pictures

    def key_frames(self, size: tuple[int, int] | None = None, progress: Progress = silent) -> np.ndarray:
        return self.frames(self.key_times(), size, progress)


def open_clip(file: Path | Source, person: int = 0, progress: Progress = silent) -> MotionClip:
    """A video, a BVH file, or a HumanML3D or BABEL-QA array."""
    source = file if isinstance(file, Source) else Source(file)
    path = source.path
    if not path.is_file():
        raise UserError(f"There is no file {path}. Name a video, a .bvh file or a HumanML3D .npy file.")
    if person < 0:
        raise UserError("The person's number cannot be negative.")
    if path.suffix.lower() == ".bvh":
        return _captured(bvh_track(read_bvh(path)), path.name)
    if path.suffix.lower() == ".npy":
        values = humanml.read_array(path)
        if values.ndim == 3 and path.absolute().match("motion_sequences/*/joints.npy"):  # z upwards, at 30 fps
            return array_clip(np.roll(values, -1, axis=-1), path.name, 30.0)
        return array_clip(values, path.name)
    video = probe(path, progress)
    reel = Reel(video, source.frames(video))
    key = f"{remembered_digest(path, progress)[:32]}-{reel.frames.start}-{reel.frames.stop}-{person}-{VERSION}"

    def follow(progress: Progress) -> Track | None:
        return filmed_track([analyse(source, person, progress)], [0.0], reel.end)

    return MotionClip(path.name, key, reel.end, follow, (reel,))


def library_clip(library: Library) -> MotionClip:
    reels: list[Reel] = []
    for clip in library.clips:
        reels.append(Reel(clip.video, clip.frames, reels[-1].end if reels else 0.0))
    starts, duration = [reel.start for reel in reels], reels[-1].end
    name = reels[0].video.path.name if len(reels) == 1 else "the library"
    key = _key(library.poses, library.frame, np.array([(r.frames.start, r.frames.stop) for r in reels]))
    return MotionClip(name, key, duration, lambda _: filmed_track(library.clips, starts, duration), tuple(reels))


def array_clip(values: np.ndarray, name: str = "the motion", fps: float = 20.0) -> MotionClip:
    """From HumanML3D's [T, 263], its joints [T, 22, 3], or body landmarks [T, 33, 3], with y upwards in any unit."""
    if values.ndim == 2:
        return replace(array_clip(humanml.to_joints(values), name), stored=values)
    points = humanml.to_landmarks(values) if values.shape[1] == humanml.JOINTS else values
    clip = _captured(captured_track(points, fps), name)
    if points is values:
        return clip
    times = np.arange(max(round(len(values) / fps * humanml.FPS), 2)) / humanml.FPS
    return replace(clip, stored=humanml.to_features(resampled(values, np.arange(len(values)) / fps, times)))


def _captured(track: Track, name: str) -> MotionClip:
    return MotionClip(name, _key(track.points), len(track) / FPS, lambda _: track)


def _key(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:32]
