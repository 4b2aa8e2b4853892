"""An hour of footage and a ten-minute result: graph and search against the analysis of as many frames."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
import psutil

from vmg.graph.graph import build_graph
from vmg.library.load import load_library
from vmg.media.audio import Sound
from vmg.sample import beat_track
from vmg.search.rules.music import MusicRule
from vmg.search.search import search

from .long_library import long_library
from .shared import sample, timed

T = TypeVar("T")
FRAMES, SECONDS = 108_000, 600


def measured(name: str, action: Callable[[], T]) -> tuple[float, float, T]:
    """Seconds on the clock, seconds of all processors together, and the result."""
    start = time.process_time()
    seconds, result = timed(action)
    print(f"{name:<40}{seconds:8.1f} s{time.process_time() - start:8.1f} s of CPU", flush=True)
    return seconds, time.process_time() - start, result


def watch(sizes: list[int]) -> None:
    process = psutil.Process()
    while True:
        sizes.append(process.memory_info().rss)
        time.sleep(0.02)


def song() -> Sound:
    """Ten tunes of a minute each, two of which come back."""
    parts = [beat_track(SECONDS / 10, bpm) for bpm in (96, 112, 96, 128, 104, 140, 128, 88, 120, 150)]
    return Sound(np.hstack([part.samples for part in parts]), parts[0].rate)


def main() -> None:
    sizes: list[int] = []
    threading.Thread(target=watch, args=(sizes,), daemon=True).start()
    dancer, rule = sample("dancer"), MusicRule(song())
    with tempfile.TemporaryDirectory() as os.environ["VMG_CACHE"]:
        *analysis, real = measured("Analysis of the dancer", lambda: load_library([dancer]))
        search(build_graph(real), [rule], 2)  # compiles, and listens to the song
        library = long_library(real, FRAMES)
        *building, graph = measured(f"Graph of {FRAMES:,} frames", lambda: build_graph(library))
        print(graph.describe())
        minutes = [
            measured(f"Search, 1 minute, seed {seed}", partial(search, graph, [rule], SECONDS / 10, seed=seed))[:2]
            for seed in range(3)
        ]
        *searching, path = measured("Search, 10 minutes", lambda: search(graph, [rule], SECONDS))
    shown = np.unique(path.positions[np.isfinite(path.positions)].round())
    print(f"{len(path.transitions)} transitions, variety {len(shown) / len(path):.2f}")
    whole = np.array(analysis) * FRAMES / len(real.clips[0].video)
    share, growth = np.add(building, searching) / whole, searching / np.mean(minutes, axis=0)
    print(f"Analysing as many frames would take {whole[0]:.0f} s ({whole[1]:.0f} s of CPU).")
    print(f"Graph and search take {share[0]:.1%} of that ({share[1]:.1%} by CPU); the aim is under 10%.")
    print(f"Ten times the length takes {growth[0]:.1f} times as long ({growth[1]:.1f} by CPU); the aim is 11 at most.")
    print(f"The peak resident size is {max(sizes) / 1e9:.2f} GB; the aim is 2 GB at most.")


if __name__ == "__main__":
    main()
