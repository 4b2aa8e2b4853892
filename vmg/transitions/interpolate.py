"""Replacing runs of frames in a video, without looking at them."""

from collections.abc import Generator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..media.audio import sound_of
from ..media.colour import Picture
from ..media.decode import Reader, resized
from ..media.encode import check_output
from ..media.video import probe
from ..progress import Progress, silent
from ..tracking.follower import Follower
from ..tracking.networks import PICTURE_PIXELS, PoseNetworks
from .engine import Drawing
from .gap import CONTEXT, fill
from .render import write_drawings


def interpolate(source: Path, gaps: Sequence[range], output: Path, progress: Progress = silent) -> None:
    """The other frames, and the sound, are copied."""
    check_output(output, [source])
    video = probe(source)
    missing = np.zeros(len(video), bool)
    for gap in gaps:
        if gap.start < 1 or gap.stop >= len(video):
            raise UserError(
                f"The gap {gap.start}:{len(gap)} needs a real frame on each side, "
                f"and {source.name} has frames 0 to {len(video) - 1}."
            )
        missing[gap.start : gap.stop] = True
    networks = PoseNetworks(video.format.colour, progress)
    with Reader(video) as reader:
        drawings = _drawings(reader, np.split(np.arange(len(video)), np.flatnonzero(np.diff(missing)) + 1), networks)
        write_drawings(drawings, len(video), output, video.format, sound_of(source), progress)


def _drawings(reader: Reader, runs: list[np.ndarray], networks: PoseNetworks) -> Generator[Drawing, None, None]:
    """`runs` of frames are real and missing by turns, starting and ending with real ones."""
    recent: list[Picture] = []
    for gap, run in zip([np.zeros(0), *runs[1::2]], runs[::2], strict=True):
        after = [reader[index] for index in run[:CONTEXT]]
        if len(gap):
            yield from fill(recent, after, _poses(reader, networks, recent[-1], after[0]), len(gap))
        recent = []
        for picture in chain(after, map(reader.__getitem__, run[CONTEXT:])):
            recent = [*recent[1 - CONTEXT :], picture]
            yield picture.view


def _poses(reader: Reader, networks: PoseNetworks, *pictures: Picture) -> np.ndarray | None:
    """None unless one person is seen in all the pictures."""
    small = reader.format.within(PICTURE_PIXELS)
    copies = [resized(picture, small.width, small.height) for picture in pictures]
    sightings = list(map(Follower(networks, (), 0), copies))
    if None in sightings:
        return None
    return np.array([sighting.pose[:, :2] for sighting in sightings if sighting]) * reader.format.width / small.width
