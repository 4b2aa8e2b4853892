"""Pose error over gaps: the Motion Diffusion Model beside straight lines and cubic curves.

    VMG_TEST_DATA=FOLDER python -m benchmarks.pose_gaps [VIDEO ...]

The error is the mean distance from the true landmarks, over all 33 and every frame of every gap, in torso lengths.
Each gap in motion capture is seen through its own random camera. FOLDER holds mocap/cmu.tar.xz and
mocap/bandai.tar.xz; without it, only the videos are measured.
"""

import argparse
import os
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from vmg.library.load import load_library
from vmg.mdm.data import film
from vmg.mdm.defaults import SHIPPED
from vmg.mdm.fit import shots
from vmg.mdm.sampling import MotionDiffusion
from vmg.mdm.takes import Take, captured_take, tracked_take
from vmg.transitions.inbetween import Gap, Inbetweener, cubic, linear

# Kept out of the shipped model's training. Salsa takes n and n + 15 are the two partners in one dance.
HELD_OUT = (
    *("02_01_walk", "05_06_dance", "indian_08", "indian_15", "martial_05", "martial_10"),
    *("salsa_05", "salsa_20", "salsa_12", "salsa_27"),
)


def archived_takes(path: Path, names: Iterable[str] | None = None) -> Iterator[Take]:
    with tarfile.open(path) as archive, tempfile.TemporaryDirectory() as folder:
        for member in archive:
            file = Path(folder, Path(member.name).name)
            if file.suffix == ".bvh" and (names is None or file.stem in names):
                file.write_bytes(archive.extractfile(member).read())
                yield captured_take(file)


def gaps(takes: Iterable[Take], count: int, context: int, stride: int) -> Iterator[tuple[Gap, np.ndarray]]:
    """A gap at every `stride`th frame that has two frames on each side, with its true poses."""
    random = np.random.default_rng(0)
    for take in takes:
        for start in range(2, len(take.points) - count - 1, stride):
            lead = min(start, context)
            poses = take.points[start - lead : start + count + context]
            before, truth, after = np.split(
                film(poses[None], random)[0] if take.captured else poses, [lead, lead + count]
            )
            yield Gap(before, after, count, take.fps), truth[..., :2]


def row(name: str, cases: Iterable[tuple[Gap, np.ndarray]], model: Inbetweener) -> str:
    errors = [[np.linalg.norm(f(gap) - truth, axis=-1).mean() for f in (linear, cubic, model)] for gap, truth in cases]
    line, curve, ours = np.mean(errors, axis=0)
    return (
        f"| {name} | {len(errors)} | {line:.4f} | {curve:.4f} | {ours:.4f} | {ours / line:.3f} | {ours / curve:.3f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--weights", type=Path, default=SHIPPED)
    parser.add_argument("--steps", type=int, default=3, help="of sampling")
    parser.add_argument("--gap", type=int, default=12, help="missing frames")
    parser.add_argument("--context", type=int, default=16, help="known frames on each side")
    args = parser.parse_args()
    model = MotionDiffusion(args.weights, args.steps)

    def measure(name: str, takes: Iterable[Take], stride: int) -> None:
        print(row(name, gaps(takes, args.gap, args.context, stride), model), flush=True)

    print("| Motion | Gaps | Linear | Cubic | Model | ÷ linear | ÷ cubic |\n|---|---|---|---|---|---|---|")
    if data := os.environ.get("VMG_TEST_DATA"):
        measure("CMU, held-out takes", archived_takes(Path(data, "mocap", "cmu.tar.xz"), HELD_OUT), stride=4)
        measure("Bandai Namco", archived_takes(Path(data, "mocap", "bandai.tar.xz")), stride=60)
    for video in args.videos:
        measure(video.stem, [tracked_take(*shot) for shot in shots(load_library([video]))], stride=4)


if __name__ == "__main__":
    main()
