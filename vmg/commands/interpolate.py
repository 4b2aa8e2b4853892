"""`vmg interpolate VIDEO --gap FIRST:COUNT ... -o OUT`"""

import argparse
from pathlib import Path

from ..progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", type=Path, metavar="VIDEO")
    add(
        "--gap", type=_gap, nargs="+", action="extend", required=True, metavar="FIRST:COUNT", help="frames count from 0"
    )
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=".mp4 or .mov; .mkv is lossless")


def run(args: argparse.Namespace, progress: Progress) -> None:
    from ..transitions.interpolate import interpolate

    interpolate(args.video, args.gap, args.output, progress)


def _gap(text: str) -> range:
    first, _, count = text.partition(":")
    if not (first.strip().isdecimal() and count.strip().isdecimal() and int(count)):
        raise argparse.ArgumentTypeError(f"write a gap as its first frame and its length, such as 120:8, not {text}")
    return range(int(first), int(first) + int(count))
