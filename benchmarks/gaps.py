"""The gap test: `vmg interpolate` beside a cross-fade, FFmpeg's `minterpolate` and plain DIS flow.

    VMG_TEST_DATA=FOLDER python -m benchmarks.gaps [VIDEO ...]

Gaps of 8 frames are spread evenly over each clip, and scored in the person's box. Without videos, the clips are the
two samples and those in FOLDER/footage. Each gap is cut out losslessly with all the footage that `interpolate`
looks at, its own frames are blanked, and the file that `interpolate` writes is scored.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from vmg import assets
from vmg.flow import warp
from vmg.media.colour import Picture, luma
from vmg.media.decode import Reader
from vmg.media.encode import write_video
from vmg.media.video import Format, probe
from vmg.metrics.frames import ArrayFrames, FileFrames
from vmg.metrics.networks import Networks
from vmg.metrics.perceptual import lpips_distances
from vmg.metrics.pixels import Pair, psnr, squared_errors
from vmg.metrics.subject import Subject, cropped
from vmg.transitions.cadence import REACH
from vmg.transitions.interpolate import interpolate

COUNT = 8
SHARES = np.arange(1, COUNT + 1) / (COUNT + 1)
HELD_OUT = ("squats", "talker-seated")  # no setting was chosen on these


def cross_fade(one: Picture, other: Picture) -> list[Picture]:
    return [cv2.addWeighted(one, 1 - share, other, share, 0) for share in SHARES]


def dis_flow(one: Picture, other: Picture) -> list[Picture]:
    """OpenCV's best preset, both ways at full size, with Super SloMo's estimate of the flows from in between."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    onward, back = search.calc(luma(one), luma(other), None), search.calc(luma(other), luma(one), None)
    fields = (
        (t, t * t * back - t * (1 - t) * onward, (1 - t) ** 2 * onward - t * (1 - t) * back) for t in SHARES.tolist()
    )
    return [cv2.addWeighted(warp(one, first), 1 - t, warp(other, second), t, 0) for t, first, second in fields]


def minterpolate(one: Picture, other: Picture) -> list[Picture]:
    """With adaptive overlapped blocks of variable size, matched both ways, and no scene detection."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(width=one.shape[1], height=len(one), format="yuv444p", time_base=Fraction(1)),
        graph.add("minterpolate", f"fps={COUNT + 1}:mi_mode=mci:mc_mode=aobmc:me_mode=bidir:vsbmc=1:scd=none"),
        graph.add("buffersink"),
    ).configure()
    for second, picture in enumerate((one, other, other)):  # the filter runs one frame behind
        frame = av.VideoFrame.from_ndarray(picture.transpose(2, 0, 1).copy(), "yuv444p")
        frame.pts, frame.time_base = second, Fraction(1)
        graph.push(frame)
    return [cv2.merge(list(graph.pull().to_ndarray())) for _ in range(COUNT + 1)][1:]


def ours(before: list[Picture], after: list[Picture], format: Format) -> list[Picture]:
    gap = range(len(before), len(before) + COUNT)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.mkv"), Path(folder, "out.mkv")
        write_video(source, format, [*before, *[np.zeros_like(after[0])] * COUNT, *after])
        interpolate(source, [gap], output)
        with Reader(probe(output)) as reader:
            return [reader[index] for index in gap]


def measure(path: Path, gaps: int, networks: Networks, side: int) -> Iterator[list[tuple[float, float, float]]]:
    """For each gap and method: the frames' mean PSNR, the PSNR of their mean error, and the LPIPS of every third."""
    subject, video = Subject.track(FileFrames(path)), probe(path)
    with Reader(video) as reader:
        for start in ((np.arange(gaps) + 0.5) / gaps * (len(video) - COUNT)).astype(int):
            first, box = max(start - REACH, 0), subject.box(start, start + COUNT)
            pictures = [reader[index] for index in range(first, min(start + COUNT + REACH, len(video)))]
            before, rest = pictures[: start - first], pictures[start - first :]
            truth, after = rest[:COUNT], rest[COUNT:]
            results = [method(before[-1], after[0]) for method in (cross_fade, minterpolate, dis_flow)]
            real, *made = (
                [video.format.colour.to_rgb(cropped(picture, box)) for picture in run]
                for run in (truth, *results, ours(before, after, video.format))
            )
            yield [scores(real, images, networks, side) for images in made]


def scores(real: list[np.ndarray], made: list[np.ndarray], networks: Networks, side: int) -> tuple[float, float, float]:
    errors = squared_errors(Pair(ArrayFrames(real), ArrayFrames(made)))[:, 0]
    distances = lpips_distances([Pair(ArrayFrames(real[1::3]), ArrayFrames(made[1::3]))], networks, side)
    return psnr(errors).mean(), psnr(errors.mean()), distances.mean()


def row(name: str, table: np.ndarray) -> str:
    each, pooled, lpips = table.T
    gains = (f"{column[-1] - column[:-1].max():+.2f}" for column in (each, pooled))
    return f"| {' | '.join([name, *(f'{x:.2f}' for x in each), *gains, *(f'{x:.4f}' for x in lpips)])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--gaps", type=int, default=7, help="in each clip")
    parser.add_argument("--side", type=int, default=160, help="LPIPS sees the box at this size at most; 0 for full")
    args = parser.parse_args()
    videos = args.videos or assets.fetch(["dancer.avi", "pianist.avi"])
    if not args.videos and (data := os.environ.get("VMG_TEST_DATA")):
        videos += sorted(Path(data, "footage").glob("*.mp4"))
    load = cache(Networks().load)
    networks = Networks(provide=lambda name, build: load(name))

    methods = "Cross-fade | minterpolate | DIS | Ours"
    print(f"| Clip | PSNR: {methods} | Gain | Pooled gain | LPIPS: {methods} |\n{'|---' * 11}|")
    tables = {}
    for path in videos:
        tables[path.stem] = np.mean(list(measure(path, args.gaps, networks, args.side)), axis=0)
        print(row(path.stem, tables[path.stem]), flush=True)
    groups = {"tuning": tables.keys() - HELD_OUT, "held-out": tables.keys() & HELD_OUT, "all": tables.keys()}
    for group, names in groups.items():
        if names:
            print(row(f"Mean, {group}", np.mean([tables[name] for name in names], axis=0)))


if __name__ == "__main__":
    main()
