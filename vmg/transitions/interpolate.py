"""Replacing runs of frames in a video, without looking at them."""

from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..errors import UserError
from ..media.audio import sound_of
from ..media.colour import Picture
from ..media.decode import Reader, resized
from ..media.encode import check_output
from ..media.video import Video, probe
from ..progress import Progress, counted, silent
from ..tracking.follower import Follower
from ..tracking.networks import PICTURE_PIXELS, PoseNetworks
from .cadence import REACH, change, repeats
from .engine import Drawing
from .gap import CONTEXT, Bridge, Shore
from .render import write_drawings

_HELD = 2 * CONTEXT  # frames kept on each side of a gap: every second one may be a repeat


def interpolate(source: Path, gaps: Sequence[range], output: Path, progress: Progress = silent) -> None:
    """The other frames, and the sound, are copied."""
    check_output(output, [source])
    video = probe(source, progress)
    missing = np.zeros(len(video), bool)
    for gap in gaps:
        if gap.start < 1 or gap.stop >= len(video):
            raise UserError(
                f"The gap {gap.start}:{gap.stop - gap.start} needs a real frame on each side, and {source.name} has "
                f"frames 0 to {len(video) - 1}. Move or shorten it."
            )
        missing[gap.start : gap.stop] = True
    networks = PoseNetworks(video.format.colour, progress)
    with Reader(video) as reader:
        drawings = _drawings(reader, missing, _changes(reader, missing, progress), networks)
        even = np.abs(video.times * float(video.format.fps) - np.arange(len(video))).max() < 0.25
        times = None if even else video.times
        write_drawings(drawings, len(video), output, video.format, sound_of(source), progress, times)


def _changes(reader: Reader, missing: np.ndarray, progress: Progress) -> dict[int, float]:
    """Between consecutive real frames near a gap."""
    near = maximum_filter1d(missing, 2 * REACH + 1) & ~missing
    frames = (np.flatnonzero(near[:-1] & near[1:]) + 1).tolist()
    reading = counted(frames, "Reading around the gaps", len(frames), progress)
    return {frame: change(reader[frame - 1], reader[frame]) for frame in reading}


def _drawings(
    reader: Reader, missing: np.ndarray, changes: dict[int, float], networks: PoseNetworks
) -> Generator[Drawing, None, None]:
    runs = np.split(np.arange(len(missing)), np.flatnonzero(np.diff(missing)) + 1)  # real and missing by turns
    before: deque[Picture] = deque(maxlen=_HELD)
    for gap, run in zip([runs[0][:0], *runs[1::2]], runs[::2], strict=True):
        after = [reader[index] for index in run[:_HELD]]
        if len(gap):
            yield from _fill(reader.video, range(gap[0], run[0]), list(before), after, changes, networks)
            before.clear()
        for picture in chain(after, map(reader.__getitem__, run[_HELD:])):
            before.append(picture)
            yield picture.view


def _fill(
    video: Video,
    gap: range,
    before: list[Picture],
    after: list[Picture],
    changes: dict[int, float],
    networks: PoseNetworks,
) -> list[Drawing]:
    frames = np.arange(gap.start - len(before), gap.stop + len(after))
    steps = np.diff(video.times[frames], prepend=video.times[frames[0]]) * float(video.format.fps)
    clock = np.cumsum(steps.round().clip(1).astype(int) * ~repeats(changes, gap, frames))
    earlier, during, later = np.split(clock - clock[len(before) - 1], [len(before), -len(after)])
    follower = Follower(networks, (), 0)
    shores = _shore(before[::-1], -earlier[::-1], video, follower), _shore(after, later - later[0], video, follower)
    bridge = Bridge(*shores, int(later[0]))
    return [partial(bridge, time) for time in during.tolist()]


def _shore(pictures: list[Picture], distances: np.ndarray, video: Video, follower: Follower) -> Shore:
    distances, different = np.unique(distances, return_index=True)
    shore = Shore([pictures[index] for index in different[:CONTEXT]], distances[:CONTEXT])
    full, small = video.format, video.format.within(PICTURE_PIXELS)
    sighting, scale = follower(resized(pictures[0], small.width, small.height)), full.width / small.width
    if sighting is None:
        return shore
    return replace(shore, pose=sighting.pose[:, :2] * scale, mask=sighting.mask(full.width, full.height, scale))
