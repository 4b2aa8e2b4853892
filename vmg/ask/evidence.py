"""Showing what an answer rests on."""

import cv2
import numpy as np

from ..progress import Progress, silent
from .clip import KEY_FRAMES, MotionClip
from .wording import Answer, Span, period


def evidence_frames(clip: MotionClip, answer: Answer, progress: Progress = silent) -> np.ndarray:
    """Up to 8 RGB frames with their times written on them: one from each span, or 8 from the only one."""
    spans = answer.spans or ((0.0, clip.duration, ""),)
    times = np.array([(start + end) / 2 for start, end, _ in spans])
    if len(spans) == 1 and spans[0][1] - spans[0][0] > 0.5:
        times = clip.key_times(*spans[0][:2])
    times = times[np.linspace(0, len(times) - 1, min(len(times), KEY_FRAMES)).round().astype(int)]
    frames = clip.frames(times, progress=progress)
    for frame, time in zip(frames, times, strict=True):
        cv2.rectangle(frame, (0, 0), (96, 28), (24, 24, 24), -1)
        cv2.putText(frame, f"{time:.1f} s", (6, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.65, (255, 255, 255), 1, cv2.LINE_AA)
    return frames


def place(clip: MotionClip, span: Span) -> str:
    """Such as "1.2-2.0 s, frames 36-59". The frames are those of the file, from 0."""
    start, end, _ = span
    if not clip.reels:
        return period(start, end)
    reel = next((reel for reel in clip.reels if start < reel.end), clip.reels[-1])
    first, stop = np.searchsorted(reel.video.times, np.array([start, end]) + reel.offset - 1e-6).tolist()
    first = min(first, reel.frames[-1])
    name = f" of {reel.video.path.name}" * (len(clip.reels) > 1)
    return f"{period(start, end)}, frames {first}-{max(min(stop - 1, reel.frames[-1]), first)}{name}"
