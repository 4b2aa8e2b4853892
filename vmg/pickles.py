"""Reading the tensors of a PyTorch pickle without running anything in it."""

import pickle
from pathlib import Path
from typing import Any

import torch

from .errors import UserError


def read_pickle(file: Path, verified: bool = False, mapped: bool = False) -> Any:
    """Tensors in plain containers, on the CPU. `verified` says that the file has a checksum of the manifest.

    Before torch 2.6, `weights_only` does not stop a crafted file from running code (CVE-2025-32434).
    """
    if not verified and torch.__version__ < "2.6.0.dev0":
        raise UserError(
            f"torch {torch.__version__} cannot open {file.name} safely: such a file could run code. "
            "Update torch to 2.6 or later."
        )
    try:
        return torch.load(file, "cpu", weights_only=True, mmap=mapped)
    except (OSError, RuntimeError, EOFError, LookupError, ValueError, pickle.UnpicklingError) as error:
        raise UserError(
            f"{file} is damaged, or holds more than tensors. Download it again, or choose another."
        ) from error
