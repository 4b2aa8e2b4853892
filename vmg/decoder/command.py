"""`vmg train decoder` and `vmg train decoder-small`."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..files import check_writable
from ..progress import Progress
from ..training.options import add_settings
from ..training.settings import OnReport, Settings
from .defaults import HELP, PAPER, PAPER_TRAINING, SMALL, SMALL_TRAINING, Recipe

if TYPE_CHECKING:
    from ..library.clip import Clip


def add_stages(stages: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    for name, what, recipe, settings in [
        ("decoder", "the Reference Decoder, with the paper's settings", PAPER, PAPER_TRAINING),
        ("decoder-small", "the Reference Decoder, in minutes on a CPU", SMALL, SMALL_TRAINING),
    ]:
        parser = stages.add_parser(name, help=what)
        add_footage(parser)
        for field, default in asdict(recipe).items():
            parser.add_argument(f"--{field}", type=int, default=default, help=f"{HELP[field]} (default: {default})")
        add_settings(parser, settings)
        parser.set_defaults(train_stage=_train)


def add_footage(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--footage", type=Path, nargs="+", action="extend", required=True, metavar="REF", help="videos or folders"
    )


def usable_clips(footage: list[Path], progress: Progress) -> list["Clip"]:
    """Says which videos were left out."""
    from .clips import clips_in

    clips, notes = clips_in(footage, progress)
    for note in notes:
        tqdm.write(note, file=sys.stderr)
    return clips


def _train(args: argparse.Namespace, settings: Settings, progress: Progress, on_report: OnReport) -> None:
    recipe = Recipe(args.size, args.width, args.samples)
    check_writable(args.output)
    from .fit import train_decoder

    train_decoder(args.output, usable_clips(args.footage, progress), recipe, settings, progress, on_report)
