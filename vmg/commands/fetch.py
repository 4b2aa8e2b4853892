"""`vmg fetch [NAME...]`"""

import argparse

from ..progress import Progress

_USUAL = ("pose_detection.tflite", "pose_landmark_full.tflite", "hand_landmark_full.tflite", "dancer.avi")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="a file, or a model's folder (default: the tracking models and the sample dancer)",
    )


def run(args: argparse.Namespace, progress: Progress) -> None:
    """Print each file's path."""
    from ..assets import fetch

    print(*fetch(args.names or _USUAL, progress), sep="\n")
