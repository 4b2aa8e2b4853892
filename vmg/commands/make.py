"""`vmg make REF... -o OUT`"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from .. import defaults, timecode
from ..errors import FootageError, UserError
from ..files import check_writable, replacing
from ..library.folders import video_files
from ..progress import Progress
from . import action_options, audio_options, index, search_options

if TYPE_CHECKING:
    from ..library.library import Library
    from ..lipsync.sync import Engine
    from ..search.path import MotionPath

_RULES = (audio_options, action_options, search_options)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    index.add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=".mp4 or .mov; .mkv is lossless")
    for options in _RULES:
        options.add_arguments(parser)
    add(
        "--seconds",
        type=_time,
        default=0.0,
        metavar="S",
        help=f"default: what the sound or the actions need, or {defaults.SECONDS:g}",
    )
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
    add("--stretch", type=float, default=defaults.STRETCH, metavar="D", help="how far to retime the way to a keyframe")
    add("--solver", choices=[s.value for s in defaults.SolverName], default="dp", help="beam decides as it goes")
    add("--look-ahead", type=_time, default=defaults.LOOK_AHEAD, metavar="S", help="how far the beam search sees")
    add("--takes", type=int, default=1, metavar="N", help="write N different results: OUT, OUT-2, ...")
    add("--open-end", action="store_true", help="end where another result can follow")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--after", type=Path, metavar="F.json", help="go on from the end of this report's result")
    earlier.add_argument(
        "--edit", type=Path, metavar="F.json", help="make this report's result again, but for --replace"
    )
    add("--replace", metavar="FROM-TO", help="the range of that result to make anew, such as 0:05-0:09")


def run(args: argparse.Namespace, progress: Progress) -> None:
    from ..graph.graph import build_graph, check_strictness
    from ..media.encode import check_output
    from ..metrics.report import read_report
    from ..search.editing import Edit, restored
    from ..search.search import Request, takes
    from ..transitions.guide import with_guides
    from ..transitions.render import ENGINES

    names = "seconds", "loop", "seed", "min_shot", "stretch", "solver", "look_ahead", "takes", "open_end"
    request = Request(**{name: getattr(args, name) for name in names})
    check_strictness(args.strictness)
    if (args.edit is None) != (args.replace is None):
        raise UserError("--edit names the earlier result's report, and --replace the range to make anew. Give both.")
    replaced = args.edit and timecode.span(args.replace)
    earlier = (args.edit or args.after) and read_report(args.edit or args.after)
    inputs = [file for footage in args.footage for file in video_files(footage)] + audio_options.files(args)
    for take in range(args.takes):
        check_output(_numbered(args.output, take), inputs)
        if args.report:
            check_writable(_numbered(args.report, take), [*inputs, args.output])
    rules, seconds = [rule for options in _RULES for rule in options.rules(args, progress)], {}
    if args.edit and earlier.get("sound") and not any(rule.sound for rule in rules):
        raise UserError("The earlier result has sound, which its report does not hold. Give the same sound again.")

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[step] = round(time.perf_counter() - start, 3)

    with timed("analyse"):
        library = index.load(args, progress)
        lips = _mouths(library, progress) if args.speech and not args.no_lipsync else None
    if earlier:
        path = restored(earlier, library)
        request = replace(request, edit=Edit(path, *replaced)) if args.edit else replace(request, after=path)
    with timed("graph"):
        graph = build_graph(library, args.strictness, progress)
    tqdm.write(graph.describe(), file=sys.stderr)
    with timed("search"):
        paths = list(takes(graph, rules, request, progress))
    for take, path in enumerate(paths):
        output = _numbered(args.output, take)
        with timed("render"):
            path = with_guides(path, defaults.GuideMethod(args.poses), progress=progress)
            path = replace(path, engine=ENGINES[defaults.EngineName(args.engine)])
            notes = _write(path, lips, output, args.draft, progress)
        if args.report:
            with replacing(_numbered(args.report, take)) as file:
                file.write_text(json.dumps(path.report() | {"seconds": seconds}), "utf-8")
        made = f"{len(path) / library.fps:.1f} s with {len(path.transitions)} transition(s)"
        tqdm.write("\n".join([*path.notes, *notes, f"Wrote {output}: {made}."]), file=sys.stderr)


def _mouths(library: "Library", progress: Progress) -> "Engine | None":
    from ..lipsync.sync import own_mouths

    try:
        return own_mouths(library.clips, progress)
    except FootageError as error:
        tqdm.write(f"The lips are left as filmed. {error}", file=sys.stderr)
        return None


def _write(path: "MotionPath", lips: "Engine | None", output: Path, draft: bool, progress: Progress) -> list[str]:
    from ..transitions.render import render

    if lips and path.sound:
        from ..lipsync.results import render_talking

        return render_talking(path, path.sound, lips, output, draft, progress)
    render(path, output, draft, progress)
    return []


def _numbered(file: Path, take: int) -> Path:
    return file.with_stem(f"{file.stem}-{take + 1}") if take else file


def _time(text: str) -> float:
    try:
        return timecode.seconds(text)
    except UserError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
