"""Reading the report that comes with a result."""

import json
from collections.abc import Mapping
from itertools import groupby
from math import isfinite
from pathlib import Path
from typing import Any

from ..errors import UserError
from .frames import Frames


def read_report(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(path.read_text("utf-8"))
        numbers = [number for clip, seconds in filter(None, report["frames"]) for number in (clip, seconds)]
        if min(report["fps"], report.get("library_frames", 1)) <= 0 or not all(
            map(isfinite, [report["fps"], *numbers])
        ):
            raise ValueError
    except OSError as error:
        raise UserError(f"Cannot read {path} ({error.strerror}). Check its name and folder.") from error
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"{path.name} is not a report. Give the file that `vmg make --report` wrote.") from error
    return report


def check_describes(report: Mapping[str, Any], video: Frames) -> None:
    if len(report["frames"]) != len(video):
        raise UserError(
            f"The lengths differ: the report or path has {len(report['frames'])} frames and {video.name} has "
            f"{len(video)}. Give the video that was made with it, untrimmed."
        )


def transitions(report: Mapping[str, Any]) -> list[range]:
    """The runs of synthesised frames."""
    frames = report["frames"]
    runs = (list(run) for made, run in groupby(range(len(frames)), lambda index: frames[index] is None) if made)
    return [range(run[0], run[-1] + 1) for run in runs]
