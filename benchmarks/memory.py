"""The peak memory of `vmg make` at 1080p, for a short song and a long one. Linux and macOS only."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .shared import data, songs


def peak(*arguments: object) -> float:
    """In MB."""
    process = subprocess.Popen([sys.executable, "-m", "vmg", *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    footage = data("footage/talker-seated.mp4")
    with tempfile.TemporaryDirectory() as folder:
        song, output, peaks = Path(folder, "song.wav"), Path(folder, "out.mp4"), []
        for seconds in (2, 20, 240):  # the first run fills the caches, so that the others start alike
            cut = ["-stream_loop", "-1", "-i", str(songs()[-1]), "-t", str(seconds), "-ar", "48000", str(song)]
            subprocess.run(["ffmpeg", "-v", "error", "-y", *cut], check=True)
            peaks.append(peak("make", footage, "--music", song, "-o", output))
    print(f"20 s: {peaks[1]:.0f} MB; 4 minutes: {peaks[2]:.0f} MB: {peaks[2] / peaks[1] - 1:+.0%}")


if __name__ == "__main__":
    main()
