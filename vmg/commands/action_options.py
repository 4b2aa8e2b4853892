"""The options of `vmg make` that say what to perform."""

import argparse
from typing import TYPE_CHECKING

from ..progress import Progress

if TYPE_CHECKING:
    from ..search.rules.rule import Rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--actions", metavar="TEXT", help='tags to perform in order, like "wave 2s, bow at 0:12, wave"')
    add("--text", metavar="TEXT", help='what to perform, in your own words, like "raises both arms, then crouches"')


def rules(args: argparse.Namespace, progress: Progress) -> list["Rule"]:
    if args.actions is None and args.text is None:
        return []
    from ..actions.labels import read_labels, tag_files
    from ..actions.meaning import Encoder
    from ..actions.script import read_script
    from ..library.folders import video_files
    from ..search.rules.action import ActionRule
    from ..search.rules.text import TextRule

    for file in (file for footage in args.footage for video in video_files(footage) for file in tag_files(video)):
        read_labels(file)  # so that a mistake in one shows before the analysis
    still = not any(getattr(args, name, None) for name in ("music", "bpm", "speech"))
    found: list[Rule] = [] if args.actions is None else [ActionRule(read_script(args.actions), still=still)]
    if args.text is not None:
        found.append(TextRule(read_script(args.text), still=still, encoder=Encoder(progress)))
    return found
