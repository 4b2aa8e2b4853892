"""`vmg fetch [NAME...]`"""

import argparse

from ..progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="a file, or a model's folder (default: the tracking models and the sample dancer)",
    )


def run(args: argparse.Namespace, progress: Progress) -> None:
    """Print each file's path."""
    from ..assets import fetch, manifest

    usual = [*(name for name in manifest() if name.endswith(".tflite")), "dancer.avi"]
    print(*fetch(args.names or usual, progress), sep="\n")
