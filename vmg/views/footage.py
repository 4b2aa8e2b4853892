"""A library's clips, where the person was followed in them, and their segments."""

import re

import numpy as np

from ..actions.sheet import Entry
from ..actions.tags import source_times
from ..library.clip import Clip
from ..library.library import Library
from ..tracking.skeleton import person_box
from .shelf import Data

_PLAIN_NAME = re.compile(r"\w[\w ().-]*\w")  # has nothing that means something in a ban or a keyframe
_MOMENTS = (0.15, 0.5, 0.85)  # of a segment, that are pictured


def frame_of(library: Library) -> Data:
    """What every view starts from. A clip's `prefix` goes before a time in it, in a ban or a keyframe."""

    def listed(index: int, clip: Clip) -> Data:
        name = clip.video.path.name
        prefix = f"{name}@" if _PLAIN_NAME.fullmatch(name) else f"#{index + 1}@"
        return {"name": name, "seconds": round(clip.video.duration, 3), "prefix": prefix * (len(library.clips) > 1)}

    clips = [listed(index, clip) for index, clip in enumerate(library.clips)]
    return {"clips": clips, "fps": library.fps, "aspect": library.format.width / library.format.height}


def library_view(library: Library) -> Data:
    """Spans are [clip, start, end], in seconds. `cuts` are where one shot follows another directly."""
    trimmed, lost, cuts = [], [], []
    for index, clip in enumerate(library.clips):
        times = np.r_[clip.video.times, clip.video.duration].round(3).tolist()
        ends = [(0, clip.frames.start), (clip.frames.stop, len(clip.video))]
        trimmed += [[index, times[start], times[stop]] for start, stop in ends if start < stop]
        stops = [clip.frames.start, *(shot.stop for shot in clip.shots)]
        starts = [*(shot.start for shot in clip.shots), clip.frames.stop]
        gaps = list(zip(stops, starts, strict=True))
        lost += [[index, times[start], times[stop]] for start, stop in gaps if start < stop]
        cuts += [[index, times[start]] for start, stop in gaps[1:-1] if start == stop]
    return frame_of(library) | {"summary": library.describe(), "trimmed": trimmed, "lost": lost, "cuts": cuts}


def segments_view(library: Library, listed: list[Entry]) -> Data:
    times, format = source_times(library), library.format

    def row(entry: Entry) -> Data:
        nodes = entry.nodes
        return {
            "segment": entry.segment,
            "tags": entry.tags,
            "place": entry.place,
            "description": entry.description,
            "clip": int(library.clip[nodes.start]),
            "times": [round(times[nodes[int(moment * len(nodes))]], 3) for moment in _MOMENTS],
            "box": box_of(library.poses[nodes, :, :2], format.width, format.height),
        }

    return frame_of(library) | {"segments": list(map(row, listed))}


def box_of(poses: np.ndarray, width: int, height: int) -> list[float]:
    """The person's box, in shares of the picture."""
    return (np.array(person_box(poses, width, height)) / (width, height, width, height)).round(3).tolist()
