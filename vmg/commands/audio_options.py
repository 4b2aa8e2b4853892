"""The options of `vmg make` that follow a sound."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from .. import defaults
from ..progress import Progress

if TYPE_CHECKING:
    from ..search.rules.rule import Rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    music = parser.add_mutually_exclusive_group()
    music.add_argument("--music", type=Path, metavar="F", help="a song to dance to")
    music.add_argument("--bpm", type=float, help="dance to a synthesised beat track of this tempo")


def files(args: argparse.Namespace) -> list[Path]:
    """What these options read, which no output may replace."""
    return [file for file in (args.music,) if file]


def rules(args: argparse.Namespace, progress: Progress) -> list["Rule"]:
    from ..media.audio import read_sound
    from ..sample import beat_track
    from ..search.rules.music import MusicRule

    if args.music:
        return [MusicRule(read_sound(args.music))]
    return [] if args.bpm is None else [MusicRule(beat_track(args.seconds or defaults.SECONDS, args.bpm))]
