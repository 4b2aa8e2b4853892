"""A picture of the per-frame scores, with the transitions marked."""

import cv2
import numpy as np

from .pixels import MAX_PSNR
from .scores import Scores

_WIDTH, _HEIGHT = 640, 130
_LEFT, _TOP, _RIGHT, _BOTTOM = 72, 28, _WIDTH - 20, _HEIGHT - 24
_BACKGROUND, _AXES, _CURVE = (32, 32, 32), (170, 170, 170), (235, 235, 235)
SHADES = {"hidden seam": (30, 100, 160), "visible seam": (190, 90, 20), "transition": (85, 85, 85)}


def plot(scores: Scores) -> np.ndarray:
    """[H, 640, 3] RGB bytes, with one panel for each per-frame score."""
    series = scores.per_frame or {"no per-frame scores": np.full(scores.frames, np.nan)}
    return np.concatenate([_panel(scores, name, values) for name, values in series.items()])


def _panel(scores: Scores, name: str, values: np.ndarray) -> np.ndarray:
    picture = np.full((_HEIGHT, _WIDTH, 3), _BACKGROUND, np.uint8)

    def write(text: str, x: int, y: int) -> None:
        cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _AXES, 1, cv2.LINE_AA)

    def across(frame: float) -> int:
        return round(_LEFT + (frame + 0.5) / scores.frames * (_RIGHT - _LEFT))

    verdicts = {seam.start: "hidden seam" if seam.hidden else "visible seam" for seam in scores.seams}
    kinds = [verdicts.get(window.start, "transition") for window in scores.transitions]
    for window, kind in zip(scores.transitions, kinds, strict=True):
        picture[_TOP:_BOTTOM, across(window.start - 0.5) : across(window.stop - 0.5) + 1] = SHADES[kind]
    for index, kind in enumerate(sorted(set(kinds)), 1):
        picture[_TOP - 20 : _TOP - 8, _RIGHT - 130 * index : _RIGHT - 130 * index + 12] = SHADES[kind]
        write(kind, _RIGHT - 130 * index + 18, _TOP - 9)
    cv2.rectangle(picture, (_LEFT, _TOP), (_RIGHT, _BOTTOM), _AXES)
    write(name, _LEFT, _TOP - 9)
    for frame in np.unique(np.linspace(0, scores.frames - 1, 9).round()):
        write(f"{frame:.0f}", across(frame) - 4 * len(f"{frame:.0f}"), _BOTTOM + 16)

    frames = np.flatnonzero(values < MAX_PSNR if name == "psnr" else ~np.isnan(values))  # identical frames are gaps
    if len(frames):
        low, high = values[frames].min(), values[frames].max()
        write(f"{high:.4g}", 6, _TOP + 10)
        write(f"{low:.4g}", 6, _BOTTOM)
        heights = np.interp(values[frames], (low, high), (_BOTTOM - 3, _TOP + 3)).round()
        points = np.column_stack([list(map(across, frames.tolist())), heights]).astype(np.int32)
        for run in np.split(points, np.flatnonzero(np.diff(frames) > 1) + 1):
            cv2.polylines(picture, [np.vstack([run, run[-1:]])], False, _CURVE, 1 if len(run) > 1 else 3, cv2.LINE_AA)
    return picture
