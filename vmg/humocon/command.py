"""`vmg train humocon-encoders`, `humocon-translation`, `humocon-instruction` and `humocon-format`."""

import argparse
import sys
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..progress import Progress
from ..training.options import add_settings
from ..training.settings import OnReport, Settings
from .defaults import ABLATIONS, PRESETS, Objective

_STAGES = {
    "encoders": "HuMoCon, first stage: discover concepts in motion and video",
    "translation": "HuMoCon, second stage: translate concepts for a language model, from captions",
    "instruction": "HuMoCon, third stage: teach it to answer questions, with LoRA",
    "format": "HuMoCon, a last short tuning: teach it a benchmark's form of answer",
}
_note = partial(tqdm.write, file=sys.stderr)


class _UnsetInt(int):
    """A default, as opposed to the same number typed: a preset replaces only the first."""


class _UnsetFloat(float):
    """Likewise."""


def add_stages(stages: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    for stage, summary in _STAGES.items():
        parser = stages.add_parser(
            f"humocon-{stage}", help=summary, epilog="The defaults shown are the paper's. The small preset has its own."
        )
        data = "videos, motion files, or folders of them"
        if stage == "encoders":
            parser.add_argument("--preset", choices=PRESETS, default="paper", help="small is for a CPU")
            parser.add_argument("--without", choices=ABLATIONS, action="append", default=[], help="leave a loss out")
        else:
            data = "folders of captioned clips, or files of questions and answers"
            parser.add_argument("--start", type=Path, required=True, help="what the stage before wrote")
            parser.add_argument("--no-tracking", action="store_true", help="take only key frames from videos")
            if stage == "translation":
                parser.add_argument("--model", default="", help="a language model's folder, beside the output")
        parser.add_argument("--data", type=Path, nargs="+", action="extend", required=True, help=data)
        defaults = PRESETS["paper"].settings[stage]
        add_settings(parser, defaults)
        unset = {int: _UnsetInt, float: _UnsetFloat}
        parser.set_defaults(**{name: unset[type(v)](v) for name, v in asdict(defaults).items() if type(v) in unset})
        parser.set_defaults(train_stage=_encoders if stage == "encoders" else partial(_language, stage))


def _chosen(settings: Settings, preset: str, stage: str) -> Settings:
    typed = {name: v for name, v in vars(settings).items() if not isinstance(v, _UnsetInt | _UnsetFloat)}
    return replace(PRESETS[preset].settings[stage], **typed)


def _encoders(args: argparse.Namespace, settings: Settings, progress: Progress, on_report: OnReport) -> None:
    from .fit import train_encoders

    objective, settings = Objective(**dict.fromkeys(args.without, 0.0)), _chosen(settings, args.preset, "encoders")
    print(train_encoders(args.output, args.data, args.preset, objective, settings, _note, progress, on_report)[1])


def _language(
    stage: str, args: argparse.Namespace, settings: Settings, progress: Progress, on_report: OnReport
) -> None:
    from .fit import train_language
    from .store import Stored

    start, model = Stored.read(args.start), getattr(args, "model", "")
    settings, track = _chosen(settings, start.description["preset"], stage), not args.no_tracking
    train_language(args.output, start, stage, args.data, settings, _note, progress, on_report, model=model, track=track)
