"""`vmg train STAGE ...`"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..decoder import command as decoder
from ..embedding.defaults import TRAINING, Partner
from ..hminterp import command as hminterp
from ..humocon import command as humocon
from ..mdm.defaults import FINE_TUNING, SHIPPED
from ..progress import Progress
from .options import add_settings, libraries
from .settings import OnReport, Report, Settings

_STAGES = (hminterp, decoder, humocon)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Give `vmg train` one subcommand for each stage."""
    stages = parser.add_subparsers(dest="stage", metavar="STAGE", required=True)
    mdm = stages.add_parser("mdm", help="the Motion Diffusion Model, which gives guide poses for a jump")
    for name, metavar, what in [("--mocap", "BVH", "BVH files"), ("--footage", "REF", "videos")]:
        mdm.add_argument(
            name, type=Path, nargs="+", action="extend", default=[], metavar=metavar, help=f"{what} or folders of them"
        )
    start = mdm.add_mutually_exclusive_group()
    start.add_argument("--start", type=Path, default=SHIPPED, help="weights to fine-tune (default: the pack's own)")
    start.add_argument("--from-scratch", action="store_true", help="begin with random weights")
    add_settings(mdm, FINE_TUNING)
    mdm.set_defaults(train_stage=_mdm)
    embedding = stages.add_parser("embedding", help="a joint embedding of movement with its sound or its tags")
    embedding.add_argument(
        "--footage",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="REF",
        help="videos or folders of them",
    )
    embedding.add_argument("--learn", choices=[p.value for p in Partner], default="sound", help="what to pair it with")
    add_settings(embedding, TRAINING)
    embedding.set_defaults(train_stage=_embedding)
    for module in _STAGES:
        module.add_stages(stages)


def run(args: argparse.Namespace, progress: Progress) -> None:
    """Train, print each report, and keep a picture of the losses beside the weights."""
    settings = Settings(**{field.name: getattr(args, field.name) for field in fields(Settings)})
    args.train_stage(args, settings, progress, partial(_show, args.output))


def _show(output: Path, history: Sequence[Report]) -> None:
    from ..media.encode import write_png
    from .preview import loss_picture

    tqdm.write(str(history[-1]), file=sys.stderr)
    write_png(output.with_suffix(".loss.png"), loss_picture(history))


def _mdm(args: argparse.Namespace, settings: Settings, progress: Progress, on_report: OnReport) -> None:
    from ..mdm.fit import shots, train_mdm

    footage = [shot for library in libraries(args.footage, progress) for shot in shots(library)]
    start = None if args.from_scratch else args.start
    train_mdm(args.output, args.mocap, footage, start, settings, progress, on_report)


def _embedding(args: argparse.Namespace, settings: Settings, progress: Progress, on_report: OnReport) -> None:
    from ..embedding.fit import train_embedding
    from ..embedding.pairs import pairs_of

    pairs = pairs_of(libraries(args.footage, progress), Partner(args.learn), progress)
    if retrieval := train_embedding(args.output, pairs, Partner(args.learn), settings, progress, on_report)[1]:
        print(retrieval)
