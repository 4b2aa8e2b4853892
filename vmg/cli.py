"""The `vmg` command."""

import argparse
import signal
import sys
from collections.abc import Sequence
from contextlib import closing

from tqdm import tqdm

from .commands import ask, fetch, index, interpolate, lipsync, make, queue
from .errors import UserError
from .metrics import command as metrics
from .training import command as train

_COMMANDS = {
    "make": (make, "make a new video from footage"),
    "index": (index, "analyse footage into the cache"),
    "interpolate": (interpolate, "regenerate frames of a video without using them"),
    "lipsync": (lipsync, "move the lips in a video to new speech"),
    "ask": (ask, "answer questions about the movement in a video or a motion file"),
    "metrics": (metrics, "score a video, as JSON"),
    "queue": (queue, "run an API-format workflow on a ComfyUI server"),
    "train": (train, "train a model"),
    "fetch": (fetch, "download models and samples"),
}


class _Bars:
    """A `Progress` on standard error, with one bar at a time."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._bar is None or self._stage != stage:
            self.close()
            self._stage = stage
            style = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
            self._bar = tqdm(desc=stage, total=total, leave=False, bar_format=style, disable=None)
            if self._bar.disable:  # not a terminal
                print(stage, file=sys.stderr)
        self._bar.total = total
        self._bar.update(min(done, total) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="vmg", description="Re-order footage of a person into a new video.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module, purpose) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written files are removed
    try:
        with closing(_Bars()) as progress:
            args.run(args, progress)
    except (UserError, OSError) as error:
        print(f"vmg: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("vmg: cancelled", file=sys.stderr)
        return 130
    return 0
