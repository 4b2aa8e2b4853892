"""The concepts that a trained encoder finds in footage, as a timeline and as action tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from ..actions.tags import source_times
from ..ask.clip import MotionClip, library_clip
from ..library.library import Library
from ..mocap.humanml import FPS
from ..progress import Progress, silent
from .encoders import Encoders

_WIDTH, _MARGIN = 960, 12  # pixels
_ROW, _LABEL = 24, 112


@dataclass(frozen=True)
class Span:
    code: int
    start: float  # seconds on the clip's clock
    end: float

    @property
    def tag(self) -> str:
        return f"concept{self.code}"


def spans(numbers: np.ndarray, book: np.ndarray, count: int, shortest: float) -> list[Span]:
    """The frames' codes change many times a second. This keeps the `count` codes that between them are nearest to
    all the others, and gives each stretch of `shortest` seconds or more to one of them."""
    least, used = min(max(round(shortest * FPS), 1), len(numbers)), np.unique(numbers)
    fits = uniform_filter1d(book[numbers], least, axis=0, mode="nearest") @ book[used].T / book.shape[1]
    chosen, best = [], np.full(len(numbers), -1.0)
    for _ in range(min(count, len(used))):
        chosen.append(int(np.maximum(fits, best[:, None]).sum(0).argmax()))
        best = np.maximum(best, fits[:, chosen[-1]])
    owner = _steady(book[numbers] @ book[used[chosen]].T, least)
    codes = used[chosen][owner]
    edges = [0, *(np.flatnonzero(np.diff(codes)) + 1).tolist(), len(codes)]
    return [Span(int(codes[start]), start / FPS, stop / FPS) for start, stop in pairwise(edges)]


def _steady(fits: np.ndarray, least: int) -> np.ndarray:
    """Each row's column, for the greatest sum in which every run has `least` rows or more."""
    sums = np.vstack([np.zeros(fits.shape[1]), fits.cumsum(0)])
    totals, starts = np.full(sums.shape, -np.inf), np.zeros(sums.shape, int)
    totals[0], entry = 0, np.full(fits.shape[1], -np.inf)
    for stop in range(least, len(sums)):
        new = totals[stop - least].max() - sums[stop - least]
        starts[stop], entry = np.where(new > entry, stop - least, starts[stop - 1]), np.maximum(new, entry)
        totals[stop] = entry + sums[stop]
    owner, stop = np.zeros(len(fits), int), len(fits)
    while stop:
        column = totals[stop].argmax()
        owner[starts[stop, column] : stop], stop = column, starts[stop, column]
    return owner


def find_concepts(
    encoders: Encoders, clip: MotionClip, count: int = 8, shortest: float = 1.5, progress: Progress = silent
) -> list[Span]:
    numbers = encoders.motion_concepts(clip.features(progress), progress)[0].numpy()
    return spans(numbers, encoders.motion.book.codes.float().cpu().numpy(), count, shortest)


def tag_lines(library: Library, found: Sequence[Span]) -> str:
    """As they would be typed in Name Actions, each within one clip and with the person in view."""
    lines, times = [], source_times(library)
    for index, reel in enumerate(library_clip(library).reels):
        own, name = times[library.clip == index], f"{reel.video.path.name} " * (len(library.clips) > 1)
        for span in found:
            inside = own[(own >= span.start + reel.offset) & (own < span.end + reel.offset)]
            if len(inside) > min((span.end - span.start) / 2, 0.7) * library.fps:
                lines.append(f"{name}{inside[0]:.3f}-{inside[-1] + 1 / library.fps:.3f} = {span.tag}")
    return "\n".join(lines)


def timeline(clip: MotionClip, found: Sequence[Span], progress: Progress = silent) -> np.ndarray:
    """RGB: one row for each concept, with a bar wherever it occurs, and under them a picture of each."""
    longest = {span.code: span for span in sorted(found, key=lambda span: span.end - span.start)}
    codes, length = list(dict.fromkeys(span.code for span in found)), found[-1].end
    hues = np.array([[(180 * row // len(codes), 150, 235) for row in range(len(codes))]], np.uint8)
    colours = cv2.cvtColor(hues, cv2.COLOR_HSV2RGB)[0].tolist()
    stills = clip.frames([(longest[code].start + longest[code].end) / 2 for code in codes], progress=progress)
    across = (_WIDTH - _MARGIN) // 8
    zoom = (across - _MARGIN) / stills.shape[2]
    stills = np.stack([cv2.resize(still, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for still in stills])
    axis, down = _MARGIN + _ROW * len(codes), stills.shape[1] + _ROW + 4
    picture = np.full((axis + _ROW + _MARGIN + down * -(-len(codes) // 8), _WIDTH, 3), 32, np.uint8)

    def write(text: str, left: int, bottom: int, colour: Sequence[int]) -> None:
        cv2.putText(picture, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)

    def x(seconds: float) -> int:
        return round(_LABEL + seconds / length * (_WIDTH - _LABEL - 2 * _MARGIN))

    step = next((s for s in (1, 2, 5, 10, 30, 60, 120, 300, 600) if length / s <= 14), 3600)
    for tick in range(0, int(length) + 1, step):
        picture[_MARGIN:axis, x(tick)] = 60
        write(f"{tick // 60}:{tick % 60:02}", x(tick) - 14, axis + 16, (170, 170, 170))
    for span in found:
        top = _MARGIN + _ROW * codes.index(span.code)
        picture[top + 3 : top + _ROW - 3, x(span.start) : x(span.end) + 1] = colours[codes.index(span.code)]
    for row, (code, still) in enumerate(zip(codes, stills, strict=True)):
        write(longest[code].tag, _MARGIN, _MARGIN + _ROW * row + 17, colours[row])
        top, left = axis + _ROW + _MARGIN + down * (row // 8), _MARGIN + across * (row % 8)
        picture[top : top + len(still), left : left + still.shape[1]] = still
        write(longest[code].tag, left, top + len(still) + 16, colours[row])
    return picture
