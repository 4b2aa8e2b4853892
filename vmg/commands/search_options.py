"""The options of `vmg make` for keyframes and bans."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..progress import Progress

if TYPE_CHECKING:
    from ..search.rules.rule import Rule
    from ..search.stills import Still

_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--keyframes", metavar="TEXT", help='what to show when: "0=3.2, 4=walk.mp4@17.5, end=pose.png"')
    add("--ban", metavar="TEXT", help='ranges of the footage never to show, and jumps never to take: "12-15, 20.4>31"')


def rules(args: argparse.Namespace, progress: Progress) -> list["Rule"]:
    from ..search.rules.ban import BanRule
    from ..search.rules.keyframes import KeyframeRule

    def still(name: str) -> "Still | None":
        from ..search.stills import Still

        return Still.read(Path(name), progress) if name.lower().endswith(_PICTURES) else None

    keyframes: list[Rule] = [] if args.keyframes is None else [KeyframeRule.parse(args.keyframes, still)]
    return [*keyframes, BanRule.parse(args.ban)] if args.ban else keyframes
