"""Tensors and a JSON description in one safetensors file, for finished weights and for interrupted runs."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from ..errors import UserError
from ..files import replacing

FORMAT = 1


def write(path: Path, kind: str, tensors: Mapping[str, torch.Tensor], description: Mapping[str, Any]) -> None:
    """Replace `path` all at once."""
    metadata = {"vmg": json.dumps({"format": FORMAT, "kind": kind, **description})}
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    try:
        with replacing(path) as partial:
            safetensors.torch.save_file(plain, partial, metadata)
    except (OSError, safetensors.SafetensorError) as error:
        raise UserError(f"Cannot write {path}: {error}. Choose a folder that is writable and has room.") from error


def read(path: Path, kind: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """The tensors and description that `write` was given, provided that it was given the same kind."""
    with opened(path, kind) as (file, description):
        # Cloned, because a view of the mapped file would stop Windows from replacing it.
        return {name: file.get_tensor(name).clone() for name in file.keys()}, description  # noqa: SIM118


@contextmanager
def opened(path: Path, kind: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Like `read`, but gives the open file, whose tensors can be taken one at a time."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {}).get("vmg", "{}"))
            if description.get("kind") != kind:
                found = description.get("kind", "another program's tensors")
                raise UserError(f"{path} holds {found}, not {kind}. Choose another file.")
            if description["format"] != FORMAT:
                raise UserError(
                    f"{path} has format {description['format']} and this version reads format {FORMAT}. "
                    "Use the version of Video Motion Graphs that wrote it."
                )
            yield file, description
    except (OSError, safetensors.SafetensorError) as error:
        raise UserError(f"Cannot read {path} as {kind}: {error}.") from error
