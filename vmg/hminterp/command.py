"""The `vmg train hminterp-...` stages."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..decoder.command import add_footage, usable_clips
from ..progress import Progress
from ..training.options import add_settings
from ..training.settings import OnReport, Settings
from .defaults import PAPER, SIZES, SMALL, SMALL_TRAINING, TRAINING, Stage

_HELP = {
    Stage.FIRST: "HMInterp without poses, from SD 1.5 and AnimateDiff",
    Stage.SECOND: "HMInterp with poses, from the first stage",
    Stage.PERSON: "HMInterp's attention, fine-tuned on one person",
}


def add_stages(stages: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    for stage in Stage:
        name = f"hminterp-{stage.value}"
        _add(stages.add_parser(name, help=_HELP[stage]), stage, small=False)
        _add(stages.add_parser(f"{name}-small", help="the same for a toy model, on a CPU"), stage, small=True)


def _add(parser: argparse.ArgumentParser, stage: Stage, small: bool) -> None:
    add_footage(parser)
    usual = SMALL.size if small else SIZES[stage]
    parser.add_argument("--resolution", type=int, default=0, help=f"the side of the crops (default: {usual})")
    if stage is Stage.FIRST:
        parser.add_argument("--no-reference-net", action="store_true", help="do without ReferenceNet, as an ablation")
        parser.add_argument("--no-clip", action="store_true", help="do without CLIP, as an ablation")
    elif stage is Stage.PERSON and not small:
        parser.add_argument("--start", type=Path, help="weights to fine-tune (default: the authors' release)")
    else:
        parser.add_argument("--start", type=Path, required=True, help="the weights that the stage before wrote")
    add_settings(parser, (SMALL_TRAINING if small else TRAINING)[stage])
    parser.set_defaults(train_stage=partial(_train, stage, small))


def _train(
    stage: Stage, small: bool, args: argparse.Namespace, settings: Settings, progress: Progress, on_report: OnReport
) -> None:
    from .fit import train_hminterp

    clips = partial(usable_clips, args.footage, progress)
    if stage is Stage.FIRST:
        args.start = replace(SMALL if small else PAPER, reference=not args.no_reference_net, clip=not args.no_clip)
    train_hminterp(args.output, clips, stage, args.start, settings, args.resolution, progress, on_report)
