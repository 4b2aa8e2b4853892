"""The benchmarks' material, and their stopwatch."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from vmg import assets

T = TypeVar("T")
HELD_OUT = ("squats", "talker-seated")  # kept out of tuning, but for the one constant that the docs name


def data(name: str) -> Path:
    if not os.environ.get("VMG_TEST_DATA"):
        sys.exit("Set VMG_TEST_DATA to a folder with footage/ and music/, as docs/benchmarks.md describes.")
    return Path(os.environ["VMG_TEST_DATA"], name)


def sample(name: str) -> Path:
    return assets.fetch([f"{name}.avi"])[0]


def songs() -> list[Path]:
    return sorted(data("music").glob("*.ogg"))


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def timed(action: Callable[[], T], runs: int = 1) -> tuple[float, T]:
    """The median seconds, and the last result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return sorted(times)[runs // 2], result
