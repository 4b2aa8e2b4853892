"""From files and folders to a library."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..errors import FootageError, UserError
from ..media.video import Format, probe
from ..progress import Progress, silent
from ..tracking import skeleton
from .clip import Clip, Source, analyse
from .folders import video_files
from .keypoints import with_keypoints
from .library import Library, at

_SHORTEST_SHOT = 0.7  # seconds
_SHORTEST_LIBRARY = 1.5
_SNAP = 0.15  # a real frame this near, in frames, is used in place of the exact moment


def load_library(
    footage: Iterable[Path | Source],
    trim_start: float = 0.0,
    trim_end: float = 0.0,
    person: int = 0,
    progress: Progress = silent,
    keypoints: Any = None,
) -> Library:
    """Analyse videos and folders of them, leaving out so many seconds at each end of every clip.

    `keypoints`, a POSE_KEYPOINT of the one video given, are followed in place of our own tracking.
    """
    sources = [
        source
        for item in footage
        for source in ([item] if isinstance(item, Source) else map(Source, video_files(item)))
    ]
    limits.check(len(sources), limits.FILES, "There are {} videos", "Choose fewer.")
    if keypoints is not None:
        if len(sources) != 1:
            raise UserError("Keypoints belong to one video, and this is a folder of several. Choose that video.")
        sources = [with_keypoints(sources[0], keypoints, progress)]
    clips, notes = [], []
    for source in dict.fromkeys(sources):
        try:
            clips.append(load_clip(source, trim_start, trim_end, person, progress))
        except FootageError as error:
            notes.append(str(error))
    if not clips:
        raise UserError("\n".join(notes[:5]))
    return _assembled(clips, [f"Left out: {note}" for note in notes])


def load_clip(source: Source, trim_start: float, trim_end: float, person: int, progress: Progress) -> Clip:
    """With only its usable shots. A FootageError says why it has none."""
    if not (trim_start >= 0 and trim_end >= 0 and person >= 0):
        raise UserError("Trims and the person's number cannot be negative.")
    video = probe(source.path, progress)
    end = min(source.end, video.duration) - trim_end if trim_end else source.end
    return _usable(analyse(replace(source, start=source.start + trim_start, end=end), person, progress, video))


def check_long_enough(seconds: float) -> None:
    if seconds < _SHORTEST_LIBRARY:
        raise UserError(
            f"The footage is too short: the person is in view for {seconds:.1f} s. "
            "Film at least 10 seconds of movement."
        )


def _usable(clip: Clip) -> Clip:
    name, times = clip.video.path.name, clip.video.times
    shots = tuple(shot for shot in clip.shots if times[shot[-1]] - times[shot[0]] >= _SHORTEST_SHOT)
    if shots:
        return replace(clip, shots=shots)
    if times[clip.frames[-1]] - times[clip.frames[0]] < _SHORTEST_SHOT:
        raise FootageError(f"{name} is too short. Film at least 10 seconds of movement.")
    if clip.source.tracks:
        raise FootageError(f"The keypoints never follow anybody in {name} for a whole second. Find them again.")
    raise FootageError(
        f"No person could be followed in {name}. Film a real person in good light, with their head and shoulders in "
        "view. For drawings and cartoons, connect keypoints from SDPose or DWPose to Load Video Library."
    )


def _assembled(clips: Sequence[Clip], notes: list[str]) -> Library:
    main = max(clips, key=lambda clip: sum(map(len, clip.shots)) / clip.video.format.fps).video
    kept: list[Clip] = []
    parts: list[tuple[np.ndarray, ...]] = []
    for clip in clips:
        video = clip.video
        if abs(_aspect(video.format) / _aspect(main.format) - 1) > 0.02:
            notes.append(f"Left out: {video.path.name} has another shape than {main.path.name}, so they cannot join.")
            continue
        scale = np.array([main.format.width / video.format.width, main.format.height / video.format.height, 1], "f4")
        for shot in clip.shots:
            frames = shot.start + _resampled(video.times[shot.start : shot.stop], float(main.format.fps))
            labels = np.full(len(frames), len(kept)), np.full(len(frames), len(parts))
            parts.append(
                (*labels, frames, at(clip.poses, frames) * scale, at(clip.world, frames), at(clip.motion, frames))
            )
        kept.append(clip)
        notes += remarks(clip)
    owner, shots, frames, poses, world, motion = map(np.concatenate, zip(*parts, strict=True))
    check_long_enough(len(frames) / float(main.format.fps))
    motion *= main.format.height / skeleton.torso_length(poses[..., :2])
    return Library(tuple(kept), main.format, owner, shots, frames, poses, world, motion, tuple(notes))


def _aspect(format: Format) -> float:
    return format.width / format.height


def _resampled(times: np.ndarray, fps: float) -> np.ndarray:
    """Frame numbers, 1/fps apart. Each step starts from the last, so a slightly uneven clock still hits real frames."""
    frames, moment, after = [0.0], float(times[0]), 1
    while (moment := moment + 1 / fps) <= times[-1] + _SNAP / fps:
        while after < len(times) - 1 and times[after] < moment:
            after += 1
        frame = after - (times[after] - moment) / (times[after] - times[after - 1])
        nearest = min(round(frame), after)
        if abs(times[nearest] - moment) <= _SNAP / fps:
            frame, moment = nearest, float(times[nearest])
        frames.append(frame)
    return np.array(frames)


def remarks(clip: Clip) -> list[str]:
    name = clip.video.path.name
    lost = (len(clip.frames) - sum(map(len, clip.shots))) / float(clip.video.format.fps)
    cuts = [f"{name} has {clip.cuts} cut(s), which will never be played through."] if clip.cuts else []
    return cuts + ([f"Left out: {lost:.1f} s of {name} in which the person is not seen."] if lost > 0.5 else [])
