"""What all the nodes share: their sockets, their schema's constants, and progress."""

from typing import Any

import comfy.model_management
import comfy.utils
import numpy as np
from comfy_api.latest import io
from PIL import Image

from ..vmg.views.shelf import Data, publish

LibrarySocket = io.Custom("VMG_LIBRARY")
GraphSocket = io.Custom("VMG_GRAPH")
RulesSocket = io.Custom("VMG_RULES")
PathSocket = io.Custom("VMG_PATH")
KeypointSocket = io.Custom("POSE_KEYPOINT")


def schema(node: type, display_name: str, **fields: Any) -> io.Schema:
    """The node's docstring is its description. What it shows is sent to the editor again when it is cached."""
    fields = {"description": node.__doc__, "has_intermediate_output": True} | fields
    return io.Schema(f"VMG_{node.__name__}", display_name, "Video Motion Graphs", **fields)


def view(node: type, *shown: tuple[object, Data]) -> dict[str, list[str]]:
    """The `ui` with which the editor's script for this node finds each value, and what to draw of it."""
    return {"vmg_view": publish(node.__name__, shown)}


class HostProgress:
    """A `Progress` that moves the running node's bar, and stops when the user cancels."""

    def __init__(self) -> None:
        self._stage, self._bar = "", comfy.utils.ProgressBar(1)

    def __call__(self, stage: str, done: int, total: int) -> None:
        comfy.model_management.throw_exception_if_processing_interrupted()
        if stage != self._stage:
            self._stage, self._bar = stage, comfy.utils.ProgressBar(total)
        self._bar.update_absolute(int(done), max(int(total), 1))

    def show(self, rgb: np.ndarray) -> None:
        """Put a live preview on the node."""
        self._bar.update_absolute(self._bar.current, preview=("PNG", Image.fromarray(rgb), None))
