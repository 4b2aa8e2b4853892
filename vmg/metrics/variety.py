"""How much of its footage a result shows."""

from collections.abc import Mapping
from typing import Any

from ..errors import UserError


def variety(report: Mapping[str, Any]) -> float:
    """Distinct source frames shown, over the smaller of the output's and the library's frame counts."""
    if "library_frames" not in report:
        raise UserError("The report does not say how many frames the library has (`library_frames`).")
    shown = {(clip, round(seconds * report["fps"])) for clip, seconds in filter(None, report["frames"])}
    return len(shown) / min(len(report["frames"]), report["library_frames"])
