"""The host's INTERP_MODEL as the engine, under the host's memory management."""

from typing import TYPE_CHECKING, Any

import torch
from comfy import model_management
from comfy_api.latest import io

from ..vmg.errors import UserError
from .host import HostProgress

if TYPE_CHECKING:
    from ..vmg.search.path import MotionPath
    from ..vmg.transitions.interp_model import Network

InterpSocket = io.Custom("INTERP_MODEL")


def host_network(patcher: Any) -> "Network":
    """It asks the host for room whenever it meets a larger picture."""
    dtype, reserved = patcher.model_dtype(), 0

    def network(one: torch.Tensor, other: torch.Tensor, share: float) -> torch.Tensor:
        nonlocal reserved
        if (needed := patcher.model.memory_used_forward(one.movedim(1, -1).shape, dtype)) > reserved:
            model_management.load_models_gpu([patcher], memory_required=(reserved := needed))
        return patcher.model(*(image.to(patcher.load_device, dtype) for image in (one, other)), timestep=share)

    return network


def with_interp_model(path: "MotionPath", patcher: Any) -> "MotionPath":
    from ..vmg.transitions.interp_model import interpolated

    try:
        return interpolated(path, host_network(patcher), HostProgress())
    except model_management.OOM_EXCEPTION as error:
        raise UserError(
            "The GPU has too little memory to interpolate frames of this size. "
            "Use RIFE, which needs a sixth of what FILM does, or disconnect the model to use the morph."
        ) from error
