"""Analysis beside MediaPipe's own pipeline: speed, and how far the landmarks lie from its."""

import os
import subprocess
import sys
import tempfile
import venv
from functools import partial
from pathlib import Path

import numpy as np

from vmg.library.clip import Source, analyse
from vmg.tracking import skeleton

from .shared import data, sample, timed


def mediapipe_python(folder: Path) -> str:
    """MEDIAPIPE_PYTHON can name an interpreter that already has mediapipe 0.10.21."""
    if "MEDIAPIPE_PYTHON" in os.environ:
        return os.environ["MEDIAPIPE_PYTHON"]
    venv.create(folder, with_pip=True)
    python = str(folder / ("Scripts" if sys.platform == "win32" else "bin") / "python")
    subprocess.run([python, "-m", "pip", "install", "--quiet", "mediapipe==0.10.21"], check=True)
    return python


def jitter(poses: np.ndarray) -> float:
    return float(np.nanmedian(np.linalg.norm(np.diff(poses[..., :2], 2, axis=0), axis=-1)))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, peer = Path(name), Path(__file__).parent / "peers" / "mediapipe_pose.py"
        python, os.environ["VMG_CACHE"] = mediapipe_python(folder / "env"), name
        analyse(Source(sample("pianist"), end=1))  # loads the libraries, as the peer's clock also leaves out
        for video in (sample("dancer"), data("footage/talker-gestures.mp4"), data("footage/talker-seated.mp4")):
            subprocess.run([python, peer, video, folder / "peer.npz"], check=True, capture_output=True)
            theirs = dict(np.load(folder / "peer.npz"))
            seconds, clip = timed(partial(analyse, Source(video)))
            poses, count = theirs["poses"], len(clip.video)
            apart = np.linalg.norm(clip.poses[: len(poses), :, :2] - poses[..., :2], axis=-1)[poses[..., 2] > 0.5]
            median, most = np.nanpercentile(apart, (50, 95)) / skeleton.torso_length(poses[..., :2])
            print(
                f"{video.name}: {count / seconds:.0f} frames/s, MediaPipe {count / theirs['seconds']:.0f}: "
                f"{theirs['seconds'] / seconds:.1f}×. Visible landmarks are {median:.3f} torsos apart "
                f"(95th percentile {most:.3f}), with {jitter(clip.poses) / jitter(poses):.2f} of its jitter."
            )


if __name__ == "__main__":
    main()
