"""What listening to a song costs and finds, beside librosa's default tracker; and what returning phrases change."""

import os
import tempfile
import time
import tracemalloc

import numpy as np

from vmg.graph.graph import build_graph
from vmg.library.load import load_library
from vmg.media.audio import Sound, read_sound
from vmg.metrics.variety import variety
from vmg.music import listen
from vmg.search.rules.music import MusicRule
from vmg.search.search import search

from .shared import sample, songs


def _librosa(sound: Sound) -> np.ndarray:
    import librosa

    mono = librosa.resample(sound.samples.mean(axis=0), orig_sr=sound.rate, target_sr=22050)
    return librosa.beat.beat_track(y=mono, units="time")[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as os.environ["VMG_CACHE"]:  # so that no song has been heard before
        _measure()


def _measure() -> None:
    sounds = {song.stem: read_sound(song) for song in songs()}
    for name, sound in sounds.items():
        start, beats, middle = time.process_time(), listen(sound).beats, time.process_time()
        theirs = _librosa(sound)
        same = np.mean(np.abs(theirs[:, None] - beats).min(axis=1) < 0.01)
        spent = f"{middle - start:.2f} s of CPU, librosa {time.process_time() - middle:.2f} s"
        print(f"{name}, {sound.duration:.0f} s: {spent}; {same:.0%} of its {len(theirs)} beats among our {len(beats)}")
    long = Sound(np.tile(np.resize(sound.samples[0], 240 * 48000), (2, 1)), 48000)
    tracemalloc.start()
    listen(long)
    print(f"Four minutes of 48 kHz stereo: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB beyond the samples")
    tracemalloc.stop()

    graph = build_graph(load_library([sample("dancer")]))
    fps, parts = (
        graph.library.fps,
        [sound.samples[0, 20 * sound.rate :][: 13 * sound.rate] for sound in sounds.values()],
    )
    sounds["A B A, spliced"] = Sound(np.concatenate([parts[1], parts[2], parts[1]])[None], sound.rate)
    for name, sound in sounds.items():
        echo = MusicRule(sound).costs(graph.library, np.arange(int(sound.duration * fps)) / fps).echo
        for weight in (0, 1) if echo else ():
            assert echo
            frames, rule = np.flatnonzero(echo.earlier >= 0), MusicRule(sound, phrases=weight)
            paths = [search(graph, [rule], seed=seed) for seed in range(3)]
            again = np.mean([np.abs(p.positions[frames] - p.positions[echo.earlier[frames]]) < fps for p in paths])
            varied = np.mean([variety(path.report()) for path in paths])
            print(f"{name}, phrases {weight}: {again:.0%} of {len(frames) / fps:.0f} s repeated, variety {varied:.2f}")


if __name__ == "__main__":
    main()
