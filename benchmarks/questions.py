"""Answers from the measurements, on real footage and motion capture. docs/questions.md gives the method."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from vmg.ask.answer import ask
from vmg.ask.clip import array_clip, open_clip
from vmg.library.clip import Source
from vmg.media.decode import Reader
from vmg.media.encode import write_video
from vmg.media.video import probe

from .actions import TUNING
from .joined import FPS, bandai
from .shared import data, timed

# The question, its answer, and the answers for some trims, from and to in seconds. Read from contact sheets.
_FOOTAGE = {
    "squats.mp4": ("How many squats?", "5", {(2.5, 10.8): "3", (1.3, 12.2): "3", (5.4, 7.8): "1", (0.6, 13.1): "5"}),
    "barbell-squats.mp4": ("How many squats?", "2", {(3.7, 7.0): "1", (0.0, 5.3): "1", (1.2, 6.4): "2"}),
    "sit-stand-tpose.mp4": ("How many times does he stand up?", "2", {(3.5, 7.8): "1"}),
}
_ABSENT = ("jumps", "kicks", "punches", "claps", "push-ups", "waves")
_DOES, _HAND, _WAY = "What does the person do?", "Which hand does the person use?", "Which way does the person go?"
_CAPTURED = {
    "bow": {_DOES: "bow", "How many bows?": "1"},
    **{name: {_DOES: "run"} for name in ("run", "dash")},
    "walk": {_DOES: "walk", _WAY: "forward"},
    "walk-back": {_DOES: "walk", _WAY: "backwards"},
    "bye": {_DOES: "wave"},
    "byebye": {_DOES: "wave", _HAND: "both hands"},
    **{f"walk-{way}": {_DOES: "walk", _WAY: way} for way in ("left", "right")},
    **{f"walk-turn-{way}": {"Which way does the person turn?": way} for way in ("left", "right")},
}
for _side in ("left hand", "right hand", "both hands"):
    _CAPTURED[f"wave-{_side.replace(' ', '-')}"] = {_DOES: "wave", _HAND: _side}
    _CAPTURED[f"raise-up-{_side.replace(' ', '-')}"] = {_DOES: "raise hand", _HAND: _side, "How many arm raises?": "1"}


def altered(file: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """The clip at 400 × 400 pixels or so, as it might also have been filmed."""
    video = probe(file)
    format = replace(video.format.within(160_000), fps=Fraction(24))
    with Reader(video, format) as reader:
        pictures = [reader[int(row)] for row in np.searchsorted(video.times, np.arange(0, video.times[-1], 1 / 24))]
    size, noise = (format.width, format.height), np.random.default_rng(0).normal(size=(len(pictures), 4))
    shake = gaussian_filter1d(noise, 6, axis=0)

    def held(picture: np.ndarray, x: float, y: float, roll: float, zoom: float) -> np.ndarray:
        view = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 2 * roll, 1 + 0.03 * zoom)
        view[:, 2] += 0.03 * size[1] * np.array([x, y])
        return cv2.warpAffine(picture, view, size, borderMode=cv2.BORDER_REFLECT)

    def zoomed(scale: float) -> Iterator[np.ndarray]:
        view = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0, scale)
        return (cv2.warpAffine(picture, view, size, borderMode=cv2.BORDER_REPLICATE) for picture in pictures)

    versions = {
        "mirrored, 24 fps": (24, (cv2.flip(picture, 1) for picture in pictures)),
        "8 fps": (8, pictures[::3]),
        "twice as fast, 48 fps": (48, pictures),
        "half as fast, 12 fps": (12, pictures),
        "half the size": (24, zoomed(0.5)),
        "hand-held": (24, (held(one, *move) for one, move in zip(pictures, shake / shake.std(0), strict=True))),
    }
    for name, (fps, frames) in versions.items():
        write_video(folder / "altered.mkv", replace(format, fps=Fraction(fps)), frames)
        yield name, folder / "altered.mkv"


def phrasings() -> None:
    for part in ("tuning", "reported"):
        written = json.loads(Path(__file__).with_name(f"questions_{part}.json").read_text("utf-8"))
        right, wrong, asked = Counter[str](), Counter[str](), Counter[str]()
        for name, answers in written.items():
            clip = open_clip(data(f"footage/{name}"))
            for truth, question in ((truth, question) for truth, each in answers.items() for question in each):
                group, answer = "counts" if truth.isdigit() else "others", ask(clip, question)
                asked[group] += 1
                right[group] += answer.short == truth
                if answer.short != truth:
                    wrong[group] += bool(answer.short)
                    print(f"  missed: {question} {answer.text}")
        for group, count in asked.items():
            print(f"Phrasings, {part}, {group}: {right[group]} of {count} right, {wrong[group]} wrong")


def footage() -> None:
    for name, (question, truth, trims) in _FOOTAGE.items():
        with tempfile.TemporaryDirectory() as folder:
            file = data(f"footage/{name}")
            copies = ((version, Source(path), truth) for version, path in altered(file, Path(folder)))
            trimmed = ((f"{a}-{b} s", Source(file, a, b), count) for (a, b), count in trims.items())
            for version, source, count in chain([("as filmed", Source(file), truth)], copies, trimmed):
                first, answer = timed(partial(_asked, source, question))
                again, _ = timed(partial(_asked, source, "When does it start?"))
                false = [absent for absent in _ABSENT if _asked(source, f"How many {absent}?") not in ("0", "")]
                print(f"{name}, {version}: {answer} (true {count}); false {false}; {first:.2f} s, then {again:.2f} s")


def _asked(source: Source, question: str) -> str:
    return ask(open_clip(source), question).short


def captured() -> None:
    right, asked = Counter[str](), Counter[str]()
    for take in bandai():
        clip = array_clip(take.points, fps=FPS)
        for question, truth in _CAPTURED.get(take.action, {}).items() if take.style not in TUNING else ():
            asked[question] += 1
            right[question] += ask(clip, question).short == truth
    for question, count in asked.items():
        print(f"Motion capture in held-out styles, {question} {right[question]} of {count}")


def main() -> None:
    phrasings()
    footage()
    captured()


if __name__ == "__main__":
    main()
