"""Reading the report that comes with a result."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any


def transitions(report: Mapping[str, Any]) -> list[range]:
    """The runs of synthesised frames."""
    frames = report["frames"]
    runs = (list(run) for made, run in groupby(range(len(frames)), lambda index: frames[index] is None) if made)
    return [range(run[0], run[-1] + 1) for run in runs]
