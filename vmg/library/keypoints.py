"""Fitting another tracker's keypoints to the video that they were found in."""

import hashlib
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ..errors import UserError
from ..flow import blurred, sample
from ..media.decode import Reader
from ..media.video import Video, probe
from ..progress import Progress, counted
from ..tracking.openpose import read_keypoints
from ..tracking.tracks import linked, whole
from .clip import Source

_VERSION = b"1"  # of what a scan makes of keypoints
_SLACK = 2  # frames that decoders lose or add at a video's end
_FEWEST = 4  # keypoint frames a second
_SAMPLES = 20
_FITTING = 0.7  # see `_misfit`


def with_keypoints(source: Source, keypoints: Any, progress: Progress) -> Source:
    """`keypoints` is a POSE_KEYPOINT. If its length or shape is not the video's, the pictures decide how it fits."""
    video = probe(source.path, progress)
    found, aspect = read_keypoints(keypoints)
    fps, shape, part = float(video.format.fps), video.format.width / video.format.height, source.frames(video)
    canvases = [(shape, 1.0)]  # in picture heights: the whole picture, scaled or stretched; or its middle
    canvases += [(min(aspect, shape), min(shape / aspect, 1))] if abs(aspect / shape - 1) > 0.03 else []
    placings = [[(group - 0.5) * canvas + np.array([shape, 1]) / 2 for group in found] for canvas in canvases]
    fits = list(product(placings, _timings(len(found), part, video)))
    misfits = [_misfit(people, frames, video, progress) for people, frames in fits] if len(fits) > 1 else [0.0]
    if min(misfits) > _FITTING:
        raise UserError(
            f"The keypoints ({len(found)} frames, {aspect:.2f} times as wide as high) do not follow the person in "
            f"{video.path.name} ({len(part)} frames, {shape:.2f}). Find them in every frame of this video, uncropped."
        )
    people, frames = fits[int(np.argmin(misfits))]
    if len(frames) > 1 and frames[1] - frames[0] > fps / _FEWEST:
        raise UserError(f"The keypoints are too far apart. Find them in at least {_FEWEST} frames of each second.")
    everyone = linked(people, frames, fps)
    tracks = tuple(
        whole(one, frames, fps) for one in counted(everyone, "Reading the keypoints", len(everyone), progress)
    )
    checksum = hashlib.sha256(_VERSION)
    for track in tracks:
        checksum.update(np.int64(track.first).tobytes() + track.poses.tobytes())
    return replace(source, tracks=tracks, tracks_digest=checksum.hexdigest())


def _timings(count: int, part: range, video: Video) -> list[np.ndarray]:
    """The frames that so many keypoints can belong to: all, or else the first ones, or some at even steps."""
    rows = np.arange(count)
    if abs(count - len(part)) <= _SLACK:
        return [part.start + rows]
    if abs(count - len(video)) <= _SLACK:
        return [rows]
    even, fps = len(part) / count, float(video.format.fps)
    steps = [max(round(even), 1), fps / max(round(fps / even), 1), even]
    step = next(step for step in steps if abs(len(part) / step - count) <= 1)
    return [part.start + rows, part.start + rows * step]


def _misfit(people: list[np.ndarray], frames: np.ndarray, video: Video, progress: Progress) -> float:
    """How much the colours under a person's joints vary, over how much they do under the joints of other moments.

    Infinite if that is much, or if the joints would fit clearly better somewhere else, as after an uneven crop.
    """
    person = max(linked(people, frames, float(video.format.fps)), key=len)
    rows = np.array(list(person))
    rows = np.unique(rows[np.linspace(0, len(rows) - 1, _SAMPLES).astype(int)])
    if len(rows) < 4 or frames[-1] > len(video) + _SLACK:
        return np.inf
    points = np.array([person[row] for row in rows])
    with Reader(video, video.format.within(200_000)) as reader:
        numbers = counted(frames[rows].round().clip(0, len(video) - 1), "Checking the keypoints", len(rows), progress)
        pictures = [blurred(reader[int(number)], 1) for number in numbers]

    def ratio(shift: np.ndarray) -> float:
        places = np.nan_to_num(points + shift) * len(pictures[0])
        colours = np.array([sample(picture, places) for picture in pictures], np.float32)
        colours = np.ma.masked_array(colours, np.broadcast_to(np.isnan(points[..., :1]), colours.shape))
        own = colours[np.arange(len(rows)), np.arange(len(rows))]
        usual = np.ma.median(own, axis=0)
        return float((np.abs(own - usual).mean() + 0.1) / (np.abs(colours - usual).mean() + 0.1))

    here = ratio(np.zeros(2))
    beside = (ratio(step * axis) for step in np.linspace(-0.5, 0.5, 41) for axis in np.eye(2))
    return np.inf if here > _FITTING or min(beside) < _FITTING * here else here
