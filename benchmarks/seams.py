"""Hidden seams in long results, beside hard cuts and cross-fades, and under each way of guiding the poses.

    python -m benchmarks.seams [CLIP NAME...]

Contact sheets of each clip's five worst seams go to out/seams.
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from vmg.defaults import GuideMethod
from vmg.graph.graph import build_graph
from vmg.library.load import load_library
from vmg.metrics.frames import FileFrames
from vmg.metrics.seams import Reference, Seam
from vmg.metrics.subject import Subject, cropped
from vmg.metrics.variety import variety
from vmg.search.path import MotionPath
from vmg.search.search import search
from vmg.transitions.engine import cross_fade, hard_cut
from vmg.transitions.guide import pose_track, with_guides
from vmg.transitions.render import render

from .shared import HELD_OUT, data, sample

_SIDE = 8  # real frames kept on each side of a transition in an excerpt


def excerpts(path: MotionPath, most: int | None = None) -> tuple[MotionPath, list[int]]:
    """Each different jump once, with the frames around it, and how often the path takes it."""
    uses = Counter((t.take_off, t.landing) for t in path.transitions)
    different = {(t.take_off, t.landing): t for t in path.transitions[:most][::-1]}
    positions: list[float] = []
    transitions = []
    for transition in different.values():
        transitions.append(replace(transition, start=len(positions) + _SIDE))
        positions += list(path.positions[transition.start - _SIDE : transition.start + transition.length + _SIDE])
    return MotionPath(path.library, np.array(positions), tuple(transitions)), [uses[jump] for jump in different]


def scored(path: MotionPath, reference: Reference, file: Path) -> tuple[Subject, list[Seam]]:
    render(path, file)
    result = Subject(FileFrames(file), pose_track(path))
    return result, reference.score(result, [range(t.start, t.start + t.length) for t in path.transitions])


def contact_sheet(result: Subject, seams: list[Seam], file: Path) -> None:
    """The middle six frames of each seam, at full resolution."""
    rows = []
    for seam in seams:
        box, first = result.box(seam.start, seam.start + seam.length), seam.start + seam.length // 2 - 3
        rows.append(np.hstack([cropped(image, box) for image in result.frames.rgb(range(first, first + 6))]))
    width = max(row.shape[1] for row in rows)
    file.parent.mkdir(parents=True, exist_ok=True)
    sheet = np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows])
    cv2.imwrite(str(file), sheet[..., ::-1])


def measure(video: Path, seconds: float, file: Path) -> None:
    library = load_library([video])
    path, reference = search(build_graph(library), seconds=seconds), Reference([Subject.of(library.clips[0])])
    result, seams = scored(path, reference, file)
    ranked = sorted(
        zip(path.transitions, seams, strict=True),
        key=lambda pair: max(pair[1].jolt / pair[1].jolt_limit, (1 - pair[1].softness) / (1 - pair[1].softness_limit)),
    )
    worst = list({(t.take_off, t.landing): seam for t, seam in ranked}.values())[-5:]
    contact_sheet(result, worst, Path("out", "seams", f"{video.stem}.jpg"))
    short, uses = excerpts(path)

    def summary(variant: MotionPath, uses: list[int] = uses) -> str:
        found = scored(variant, reference, file)[1]
        hidden, softness, jolt = np.average([(s.hidden, s.softness, s.jolt) for s in found], axis=0, weights=uses)
        return f"{hidden:.0%} (softness {softness:.3f}, jolt {jolt:.2f})"

    print(
        f"{video.stem}{' (held out)' * (video.stem in HELD_OUT)}: {sum(s.hidden for s in seams)} of {len(seams)} "
        f"hidden, {len(uses)} different jumps, variety {variety(path.report()):.2f}; hard cuts "
        f"{summary(replace(short, engine=hard_cut))}, cross-fades {summary(replace(short, engine=cross_fade))}",
        flush=True,
    )
    if seconds > 60:
        short, uses = excerpts(path, 9)
        for method in GuideMethod:
            print(f"  guided by {method.value}: {summary(with_guides(short, method), uses)}", flush=True)


def main() -> None:
    jobs = [(sample(name), 180) for name in ("dancer", "pianist")]
    jobs += [(data(f"footage/{name}.mp4"), 60) for name in ("talker-gestures", *HELD_OUT)]
    with tempfile.TemporaryDirectory() as folder:
        for video, seconds in jobs:
            if video.stem in sys.argv[1:] or not sys.argv[1:]:
                measure(video, seconds, Path(folder, "result.mp4"))


if __name__ == "__main__":
    main()
