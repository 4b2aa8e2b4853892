"""`vmg index REF...`"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..library.folders import video_files
from ..progress import Progress

if TYPE_CHECKING:
    from ..library.library import Library


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("footage", type=Path, nargs="+", metavar="REF", help="a video, or a folder of videos")
    add("--trim-start", type=float, default=0.0, metavar="S", help="seconds to leave out at the start of each clip")
    add("--trim-end", type=float, default=0.0, metavar="S", help="and at the end")
    add(
        "--person", type=int, default=0, metavar="N", help="whom to follow, from the left (default: the most prominent)"
    )


def run(args: argparse.Namespace, progress: Progress) -> None:
    from ..library.corpus import index

    files = [file for footage in args.footage for file in video_files(footage)]
    for line in index(files, args.trim_start, args.trim_end, args.person, progress):
        tqdm.write(line, file=sys.stderr)


def load(args: argparse.Namespace, progress: Progress) -> "Library":
    """The footage that these arguments name, for another command."""
    from ..library.load import load_library

    library = load_library(args.footage, args.trim_start, args.trim_end, args.person, progress)
    tqdm.write(library.describe(), file=sys.stderr)
    return library
