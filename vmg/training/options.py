"""What the stages of `vmg train` share on the command line."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..progress import Progress
from .settings import PRECISIONS, Settings

if TYPE_CHECKING:
    from ..library.library import Library

_HELP = {
    "steps": "optimiser steps",
    "batch_size": "samples in one pass of one process",
    "learning_rate": "at its peak",
    "weight_decay": "on weight matrices",
    "accumulation": "passes in one step",
    "precision": f"mixed precision: {', '.join(PRECISIONS)}",
    "validation": "share of the data that is kept out of training",
    "validation_batches": "batches in one validation",
    "report_every": "steps from one validation and checkpoint to the next",
    "seed": "of the initial weights, the split and the batches",
    "cpu": "train on the CPU even when there is a GPU",
    "restart": "ignore the checkpoint of an earlier run",
}


def add_settings(parser: argparse.ArgumentParser, defaults: Settings) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help="the .safetensors file to write")
    for name, default in asdict(defaults).items():
        option = f"--{name.replace('_', '-')}"
        if isinstance(default, bool):
            parser.add_argument(option, action="store_true", help=_HELP[name])
        else:
            parser.add_argument(option, type=type(default), default=default, help=f"{_HELP[name]} (default: {default})")


def libraries(footage: Sequence[Path], progress: Progress) -> Iterator["Library"]:
    from ..library.load import load_library

    for ref in footage:
        library = load_library([ref], progress=progress)
        tqdm.write(library.describe(), file=sys.stderr)
        yield library
