"""How much of its footage a result shows."""

from collections.abc import Mapping
from typing import Any


def variety(report: Mapping[str, Any]) -> float:
    """Distinct source frames shown, over the smaller of the output's and the library's frame counts."""
    shown = {(clip, round(seconds * report["fps"])) for clip, seconds in filter(None, report["frames"])}
    return len(shown) / min(len(report["frames"]), report["library_frames"])
