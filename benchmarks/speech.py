"""Gestures against other speakers' audio: rests in pauses, and energy on stresses. `--render` also scores a draft."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from vmg.graph.graph import build_graph
from vmg.hearing.runs import runs
from vmg.library.load import load_library
from vmg.media.audio import Sound, read_sound
from vmg.metrics.frames import FileFrames
from vmg.metrics.subject import Subject
from vmg.metrics.variety import variety
from vmg.search.rules.speech import SpeechRule
from vmg.search.search import search
from vmg.tracking import skeleton
from vmg.transitions.guide import pose_track
from vmg.transitions.render import render

from .shared import data

_PAUSES = (1.5, 3.0)  # seconds of silence put in at the quietest moments near a third and two thirds


def speeches() -> Iterator[tuple[str, Sound]]:
    for file in sorted(data("speech").glob("*.ogg")):
        sound = read_sound(file)
        yield file.stem, sound
        samples, rate = sound.samples[0], sound.rate
        power = uniform_filter1d(samples**2, rate // 4)
        cuts = [(first := third * len(power) // 3 - 2 * rate) + power[first:][: 4 * rate].argmin() for third in (1, 2)]
        places = np.repeat(cuts, [round(pause * rate) for pause in _PAUSES])
        yield f"{file.stem} + pauses", Sound(np.insert(samples, places, 0)[None], rate)


def scores(poses: np.ndarray, fps: float, sound: Sound) -> np.ndarray:
    """Wrist speed in pauses over that in speech; its correlation with loudness; the same with the sound shifted.

    Loudness and pauses come straight from the samples, not from the rule's own analysis.
    """
    speed = np.linalg.norm(np.diff(poses[:, skeleton.WRISTS, :2], axis=0), axis=-1).mean(axis=1)
    power = uniform_filter1d(sound.samples.mean(axis=0).astype(float) ** 2, round(sound.rate / fps))
    loudness = np.sqrt(power.clip(0).take(((np.arange(len(speed)) + 0.5) * sound.rate / fps).astype(int), mode="clip"))
    quiet, paused = loudness < 0.1 * np.percentile(loudness, 95), np.zeros(len(speed), bool)
    for run in runs(quiet):
        paused[run] = quiet[run.start] and run.stop - run.start > fps
    energy, stress = gaussian_filter1d(speed, 0.15 * fps), gaussian_filter1d(loudness, 0.15 * fps)
    shifts = np.arange(2 * fps, len(speed) - 2 * fps, fps / 2).astype(int)
    control = np.mean([np.corrcoef(energy, np.roll(stress, shift))[0, 1] for shift in shifts])
    rest = speed[paused].mean() / speed[~quiet].mean() if paused.any() else np.nan
    return np.array([rest, np.corrcoef(energy, stress)[0, 1], control])


def _row(name: str, figures: np.ndarray) -> str:
    rest, together, control = figures
    return f"  {name:<9} pauses/speech {rest:.2f}, correlation {together:.2f}, shifted {control:.2f}"


def main() -> None:
    for clip in sorted(data("footage").glob("talker-*")):
        graph = build_graph(load_library([clip]))
        fps = graph.library.fps
        for name, sound in speeches():
            rule = SpeechRule(sound)
            paths = [search(graph, [rule], seed=seed) for seed in range(3)]
            unruled = [search(graph, seconds=sound.duration, seed=seed) for seed in range(3)]
            print(f"{clip.stem}, {name}: variety {np.mean([variety(path.report()) for path in paths]):.2f}")
            for kind, found in (("planned", paths), ("no rule", unruled)):
                print(_row(kind, np.mean([scores(pose_track(path), fps, sound) for path in found], axis=0)))
            if "--render" in sys.argv and name.endswith("198 + pauses"):
                with tempfile.TemporaryDirectory() as folder:
                    render(paths[0], draft := Path(folder, "draft.mp4"), True)
                    print(_row("rendered", scores(Subject.track(FileFrames(draft)).poses, fps, sound)))


if __name__ == "__main__":
    main()
