"""`vmg make REF... -o OUT`"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from .. import defaults
from ..files import check_writable, replacing
from ..library.folders import video_files
from ..progress import Progress
from . import index

if TYPE_CHECKING:
    from ..search.rules.rule import Rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    index.add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=".mp4 or .mov; .mkv is lossless")
    music = parser.add_mutually_exclusive_group()
    music.add_argument("--music", type=Path, metavar="F", help="a song to dance to")
    music.add_argument("--bpm", type=float, help="dance to a synthesised beat track of this tempo")
    add("--seconds", type=float, default=0.0, metavar="S", help=f"default: the sound's length, or {defaults.SECONDS:g}")
    add("--loop", action="store_true", help="make the last frame lead into the first")
    add("--seed", type=int, default=0, metavar="N", help="another number gives another take")
    add("--report", type=Path, metavar="F.json", help="write which moment of the footage each frame shows")
    add("--draft", action="store_true", help="a small, quick preview of the same path")
    add(
        "--strictness", type=float, default=defaults.STRICTNESS, help="0 for the most freedom, 1 for the cleanest seams"
    )
    add("--min-shot", type=float, default=defaults.MIN_SHOT, metavar="S", help="the least time between transitions")
    add("--poses", choices=[m.value for m in defaults.GuideMethod], default="footage", help="what guides a transition")
    add("--engine", choices=[e.value for e in defaults.EngineName], default="morph", help="what draws it")


def run(args: argparse.Namespace, progress: Progress) -> None:
    from dataclasses import replace

    from ..graph.graph import build_graph, check_strictness
    from ..media.encode import check_output
    from ..search.search import check_request, search
    from ..transitions.guide import with_guides
    from ..transitions.render import ENGINES, render

    inputs = [file for footage in args.footage for file in video_files(footage)] + ([args.music] if args.music else [])
    check_output(args.output, inputs)
    if args.report:
        check_writable(args.report, [*inputs, args.output])
    check_request(args.seconds, args.seed, args.min_shot)
    check_strictness(args.strictness)
    rules, seconds = _rules(args), {}

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[step] = round(time.perf_counter() - start, 3)

    with timed("analyse"):
        library = index.run(args, progress)
    with timed("graph"):
        graph = build_graph(library, args.strictness, progress)
    tqdm.write(graph.describe(), file=sys.stderr)
    with timed("search"):
        path = search(graph, rules, args.seconds, args.loop, args.seed, args.min_shot, progress=progress)
    with timed("render"):
        path = with_guides(path, defaults.GuideMethod(args.poses), progress=progress)
        render(replace(path, engine=ENGINES[defaults.EngineName(args.engine)]), args.output, args.draft, progress)
    if args.report:
        with replacing(args.report) as file:
            file.write_text(json.dumps(path.report() | {"seconds": seconds}), "utf-8")
    made = f"{len(path) / library.fps:.1f} s with {len(path.transitions)} transition(s)"
    tqdm.write(f"Wrote {args.output}: {made}.", file=sys.stderr)


def _rules(args: argparse.Namespace) -> list["Rule"]:
    from ..media.audio import read_sound
    from ..sample import beat_track
    from ..search.rules.music import MusicRule

    if args.music:
        return [MusicRule(read_sound(args.music))]
    return [] if args.bpm is None else [MusicRule(beat_track(args.seconds or defaults.SECONDS, args.bpm))]
