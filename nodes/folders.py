"""The only folders that nodes read from: the host's input folder, and those that its owner lists as `vmg_footage`."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import folder_paths

from ..vmg.errors import UserError
from ..vmg.files import file_identity

_KEY = "vmg_footage"  # in extra_model_paths.yaml
_DEPTH = 3  # of the folders that are listed; deeper ones can still be named


def choices(wanted: Callable[[Path], bool]) -> list[str]:
    """The wanted files, and the folders that hold some, as `located` takes them."""
    names: set[str] = set()
    for root in _roots():
        for folder, subfolders, files in os.walk(root):
            inside = Path(folder).relative_to(root)
            subfolders[:] = [name for name in subfolders if not name.startswith(".") and len(inside.parts) < _DEPTH]
            found = [(inside / name).as_posix() for name in files if wanted(Path(folder, name))]
            names.update(found, [f"{inside.as_posix()}/"] if found and inside.parts else [])
    return sorted(names, key=str.casefold)


def located(name: str) -> Path:
    """The file or folder of this name. Links that the owner has put in a folder are followed; `..` is not."""
    name = name.strip().strip('"').removesuffix(" [input]")
    for root in _roots():
        path = Path(os.path.normpath(root / name))
        if name and path.is_relative_to(root) and os.path.exists(path):  # noqa: PTH110  (false for any impossible name)
            return path
    raise UserError(
        f"There is no file or folder “{name}” in ComfyUI's input folder. Copy it there, "
        f"or list the folder that holds it as {_KEY} in extra_model_paths.yaml."
    )


def fingerprint(files: Iterable[Path]) -> list[tuple[str, tuple[int, ...]]]:
    return [(str(file), file_identity(file)) for file in files]


def _roots() -> list[Path]:
    listed = folder_paths.get_folder_paths(_KEY) if _KEY in folder_paths.folder_names_and_paths else []
    return [Path(os.path.normpath(Path(root).absolute())) for root in (folder_paths.get_input_directory(), *listed)]
