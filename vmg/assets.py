"""Pretrained models and samples: where they live, and how they get there."""

import hashlib
import http.client
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

import platformdirs

from .errors import UserError
from .files import digest, replacing
from .progress import Progress, silent

NAME = "video-motion-graphs"


@dataclass(frozen=True)
class Asset:
    """An entry of models_manifest.json."""

    name: str
    url: str  # empty if the file is published only inside its wheel
    revision: str
    sha256: str
    size: int
    licence: str
    needed_by: str
    wheel: str = ""  # a wheel from the same publisher that holds the same bytes, at `member`
    member: str = ""


@cache
def manifest() -> dict[str, Asset]:
    places = (folder / "models_manifest.json" for folder in Path(__file__).parents[:2])  # in a wheel; in the pack
    files = json.loads(next(filter(Path.exists, places)).read_text("utf-8"))["files"]
    return {name: Asset(name, **entry) for name, entry in files.items()}


def models_folder() -> Path:
    return Path(os.environ.get("VMG_MODELS") or platformdirs.user_data_path(NAME, appauthor=False) / "models")


def require(name: str, progress: Progress = silent) -> Path:
    """The verified file, downloaded from its publisher if it is missing or damaged."""
    asset, path = manifest()[name], models_folder() / name
    if not _is_whole(asset):
        if not asset.url:
            raise UserError(f"{name} is missing. Run `vmg fetch {name}`, or copy it from {asset.wheel} to {path}.")
        try:
            with urllib.request.urlopen(asset.url, timeout=20) as response:
                _store(asset, response, progress)
        except (OSError, http.client.HTTPException) as error:
            raise UserError(
                f"{name} is {'damaged' if path.exists() else 'missing'} and could not be downloaded ({error}). "
                f"Get it from {asset.url} and save it as {path}, or run `vmg fetch {name}`."
            ) from error
    return path


def fetch(names: Iterable[str], progress: Progress = silent) -> list[Path]:
    """Like `require`, but takes files out of their publishers' wheels first, which works behind a package mirror."""
    names = list(names)
    if unknown := [name for name in names if name not in manifest()]:
        raise UserError(f"There is no model or sample called {unknown[0]}. Choose from: {', '.join(manifest())}.")
    missing = [asset for asset in map(manifest().__getitem__, names) if not _is_whole(asset)]
    for wheel in sorted({asset.wheel for asset in missing if asset.wheel}):
        progress(f"Downloading {wheel}", 0, 1)
        with tempfile.TemporaryDirectory() as folder, suppress(subprocess.CalledProcessError):
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--dest", folder]
            target = ["--platform=manylinux_2_28_x86_64", "--python-version=3.11"]
            subprocess.run([*pip, *target, wheel], check=True, capture_output=True)
            with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as archive:
                for asset in missing:
                    if asset.wheel == wheel:
                        _store(asset, archive.open(asset.member), progress)
    return [require(name, progress) for name in names]


def _is_whole(asset: Asset) -> bool:
    path = models_folder() / asset.name
    return path.is_file() and digest(path) == asset.sha256


def _store(asset: Asset, source: IO[bytes], progress: Progress) -> None:
    checksum = hashlib.sha256()
    with replacing(models_folder() / asset.name) as partial, partial.open("wb") as file:
        while file.tell() <= asset.size and (chunk := source.read(1 << 16)):
            checksum.update(chunk)
            file.write(chunk)
            progress(f"Downloading {asset.name}", file.tell(), asset.size)
        if checksum.hexdigest() != asset.sha256:
            raise OSError("what arrived has the wrong checksum")
