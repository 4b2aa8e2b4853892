"""The peak memory of `vmg make` and `vmg lipsync` at 1080p, for a short result and a long one. Not on Windows."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from .shared import data, ffmpeg, songs


def peak(*arguments: object) -> float:
    """In MB."""
    process = subprocess.Popen([sys.executable, "-m", "vmg", *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def looped(source: Path, seconds: float, output: Path, *options: object) -> Path:
    ffmpeg("-stream_loop", -1, "-i", source, "-t", seconds, *options, output)
    return output


def dancing(footage: Path, seconds: float, folder: Path) -> float:
    song = looped(songs()[-1], seconds, folder / "song.wav", "-ar", 48000)
    return peak("make", footage, "--music", song, "-o", folder / "out.mp4")


def talking(footage: Path, seconds: float, folder: Path) -> float:
    """The video is new, so its analysis counts too."""
    speech = looped(data("speech/librispeech-3436.ogg"), seconds, folder / "speech.wav")
    return peak("lipsync", looped(footage, seconds, folder / "in.mp4", "-c", "copy"), speech, "-o", folder / "out.mp4")


def growth(job: Callable[[Path, float, Path], float], long: float) -> None:
    with tempfile.TemporaryDirectory() as folder:  # the first run fills the caches, so that the others start alike
        _, low, high = (job(data("footage/talker-seated.mp4"), seconds, Path(folder)) for seconds in (5, 20, long))
    print(f"{job.__name__}: {low:.0f} MB for 20 s, and {high:.0f} MB for {long} s: {high / low - 1:+.0%}")


def main() -> None:
    growth(dancing, 240)
    growth(talking, 120)


if __name__ == "__main__":
    main()
