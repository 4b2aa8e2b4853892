"""Torch models in the host: where trained weights live, and how networks come under its memory management."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import comfy.model_management
import comfy.model_patcher
import folder_paths
import torch

from ..vmg.errors import UserError

MDM = "vmg_motion_diffusion"  # a folder under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(MDM, str(Path(folder_paths.models_dir, MDM)))

_kept: dict[str, "Managed"] = {}


def trained(kind: str) -> list[str]:
    """Finished weights; not the checkpoints that a run resumes from."""
    names = map(Path, folder_paths.get_filename_list(kind))
    return [str(name) for name in names if name.suffixes == [".safetensors"] and not name.name.startswith(".")]


def weights_file(kind: str, name: str) -> Path:
    return Path(folder_paths.get_full_path_or_raise(kind, name))


def new_weights_file(kind: str, name: str) -> Path:
    if not name.replace("-", "").replace("_", "").replace(" ", "").isalnum():
        raise UserError("Name the model with letters, digits, spaces, - and _ only.")
    return Path(folder_paths.get_folder_paths(kind)[0], f"{name.strip()}.safetensors")


def provide(name: str, build: Callable[[], torch.nn.Module]) -> torch.nn.Module:
    """The network, whole on the host's device. It is built once, and kept for as long as the host runs."""
    if name not in _kept:
        _kept[name] = Managed(build())
    return _kept[name].loaded()


class Managed:
    """A network that the host moves off its device when it needs the room, and forgets when this value goes."""

    def __init__(self, network: torch.nn.Module) -> None:
        devices = comfy.model_management.get_torch_device(), comfy.model_management.unet_offload_device()
        self.network: Any = network
        self._patcher = comfy.model_patcher.ModelPatcher(torch.nn.Sequential(network), *devices)

    def loaded(self, working_memory: int = 0) -> Any:
        """The network, whole on the device, with so many bytes free beside it if that is possible."""
        comfy.model_management.load_models_gpu([self._patcher], memory_required=working_memory, force_full_load=True)
        return self.network
