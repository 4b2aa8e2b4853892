"""One analysed video: where the person is in each frame, and which stretches of it play without a break."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import FootageError
from ..media.video import Video, probe
from ..parallel import patiently
from ..progress import Progress, silent
from ..tracking import skeleton
from ..tracking.smoothing import smoothed
from ..tracking.tracks import Track
from .digests import remembered_digest
from .entry import Entry
from .scan import VERSION, Scan, write_scan

_BRIDGED = 0.6  # the longest wait between two sightings of the person, in seconds, that does not end a shot
_STALL = 0.5  # nor may the video itself stand still for longer than this


@dataclass(frozen=True)
class Source:
    """A video file, or the part of it from `start` to `end` seconds."""

    path: Path
    start: float = 0.0
    end: float = np.inf
    owner: object = field(default=None, compare=False)  # whatever keeps a temporary file from being deleted
    tracks: tuple[Track, ...] = field(default=(), compare=False)  # another tracker's people; see keypoints.py
    tracks_digest: str = ""

    def frames(self, video: Video) -> range:
        frames = range(*np.searchsorted(video.times, [self.start - 1e-6, self.end - 1e-6]).tolist())
        if not frames:
            raise FootageError(
                f"The trim leaves nothing of {self.path.name}, which lasts {video.duration:.1f} s. Trim less."
            )
        return frames


@dataclass(frozen=True, eq=False)
class Clip:
    """Arrays have one row per frame of the video. They are NaN outside the shots."""

    source: Source
    video: Video
    scan: Scan
    frames: range  # what is left after trimming
    shots: tuple[range, ...]  # runs of frames with the person in view and no cut
    cuts: int
    poses: np.ndarray  # [T, 33, 3]: x and y in pixels, visibility
    world: np.ndarray  # [T, 33, 3]: metres from the hips
    motion: np.ndarray  # the person's mean speed, in picture heights per second
    camera: np.ndarray  # [T, 2]: where the background has moved to since the shot began, in picture heights

    def thumbnail(self, frame: int) -> np.ndarray:
        return self.scan.thumbnail(frame - self.scan.first)

    def mask(self, frame: int) -> np.ndarray:
        """The person, as a small uint8 image of 0 and 255, from within a twentieth of a second or so."""
        return self.scan.mask(frame - self.scan.first)


def analyse(source: Source, person: int = 0, progress: Progress = silent, video: Video | None = None) -> Clip:
    """Track the person through the video, or take the result from the cache. A clip with nobody in it has no shots.

    Give `video` if the source has been probed already.
    """
    video = video or probe(source.path, progress)
    frames = source.frames(video)
    scanned = range(len(video)) if 2 * len(frames) >= len(video) else frames  # so that adjusting a trim is free
    key = f"{remembered_digest(video.path, progress)[:32]}-{scanned.start}-{scanned.stop}-{person}-v{VERSION}"
    video.check_unchanged()
    write = partial(write_scan, video=video, frames=scanned, person=person, tracks=source.tracks)
    scan = Scan.read(Entry(key + source.tracks_digest[:32], write, progress), progress)

    times = video.times[scanned.start : scanned.stop]
    waits = np.diff(times, prepend=times[0] - 1 / video.format.fps).astype(float)
    cuts = _cuts(scan, waits * float(video.format.fps))
    poses, world = np.full((2, len(video), skeleton.COUNT, 3), np.nan, np.float32)
    motion, camera = np.full(len(video), np.nan, np.float32), np.full((len(video), 2), np.nan, np.float32)
    shots = []
    for rows in _runs(times, scan.seen, cuts | (waits > _STALL)):
        report = partial(progress, f"Smoothing {video.path.name}", rows.start, len(times))
        report()
        at = slice(rows.start + scan.first, rows.stop + scan.first)
        poses[at], world[at] = patiently(partial(_steadied, scan, rows, float(video.format.fps)), report)
        motion[at] = _speeds(scan.motion[rows] / waits[rows])
        camera[at] = scan.camera[rows].cumsum(0) - scan.camera[rows.start]
        shots.append(range(max(at.start, frames.start), min(at.stop, frames.stop)))
    poses[..., :2] *= video.format.height
    kept = tuple(shot for shot in shots if shot)
    cut_count = int(cuts[frames.start - scan.first : frames.stop - scan.first].sum())
    return Clip(source, video, scan, frames, kept, cut_count, poses, world, motion, camera)


def _cuts(scan: Scan, steps: np.ndarray) -> np.ndarray:
    """Frames that differ from the one before far more than their neighbours do. `steps` is each wait, in frames."""

    def stands_out(values: np.ndarray, floor: float, times: float) -> np.ndarray:
        around = np.sort(sliding_window_view(np.pad(values, 4, mode="symmetric"), 9), axis=1)[:, -3]
        return values > floor + times * around

    steps = np.maximum(steps, 1)
    surprise, motion = scan.surprise / steps**2, scan.motion / steps
    scene, person = stands_out(surprise, 0.04, 4), stands_out(motion, 0.006, 4)
    return scene | person | (stands_out(surprise, 0.003, 4) & stands_out(motion, 0.001, 3))


def _runs(times: np.ndarray, rows: np.ndarray, breaks: np.ndarray) -> list[slice]:
    """From sighting to sighting, as far as no break and no long absence lies between."""
    apart = (np.diff(times[rows]) > _BRIDGED) | (np.diff(breaks.cumsum()[rows]) > 0)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in np.split(rows, np.flatnonzero(apart) + 1) if len(run)]


def _steadied(scan: Scan, rows: slice, fps: float) -> tuple[np.ndarray, np.ndarray]:
    """Flow is far steadier than the networks where a joint moves slowly, and loses it where it moves fast."""
    sightings, steps = scan.poses[rows], scan.steps[rows]
    seen = np.flatnonzero(~np.isnan(sightings[:, 0, 0]))
    flat = np.zeros_like(sightings)
    stiffness = 0.02 * (fps / 25) ** 3
    rough = smoothed(sightings, flat, flat[..., 0], stiffness)
    pace = fps / max(skeleton.torso_length(sightings[seen, :, :2]), 1e-3)  # to torso lengths per second
    speed = np.linalg.norm(steps, axis=-1) * pace
    slip = np.linalg.norm(np.diff(rough[..., :2], axis=0, prepend=rough[:1, :, :2]) - steps, axis=-1) * pace
    measured = scan.motion[rows, None] > 0
    trust = measured * 12 * (fps / 25) / (1 + (speed / 0.4) ** 2) / (1 + (slip / 0.7) ** 4)
    points = smoothed(sightings[..., :2], steps, trust, stiffness)
    return np.dstack([points, rough[..., 2].clip(0, 1)]), smoothed(scan.world[rows], flat, flat[..., 0], 20 * stiffness)


def _speeds(speeds: np.ndarray) -> np.ndarray:
    """Centred on the frames, from speeds since the frame before, which are 0 where the person was not found."""
    known = np.flatnonzero(speeds[1:] > 0) + 1
    return np.interp(np.arange(len(speeds)), known - 0.5, speeds[known]) if len(known) else np.zeros(len(speeds))
