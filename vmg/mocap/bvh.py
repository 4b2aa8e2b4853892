"""Reading BVH motion capture into world positions and rotations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import UserError
from ..limits import check

_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_STATEMENT = re.compile(r"([{}])|\b(ROOT|JOINT|END|OFFSET|CHANNELS)\b([^\n{}]*)", re.IGNORECASE)
_MOTION = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Motion:
    """A moving skeleton, in the file's own units and axes. Parents come before their children."""

    source: Path
    names: tuple[str, ...]  # an end site's name is ""
    parents: tuple[int, ...]  # -1 for a root
    positions: np.ndarray  # [T, J, 3] in the world
    rotations: np.ndarray  # [T, J, 3, 3] from each joint's axes to the world's
    fps: float


@dataclass
class _Joint:
    name: str
    parent: int
    offset: np.ndarray = field(default_factory=lambda: np.empty(0))
    channels: list[str] = field(default_factory=list)


def find_bvh(sources: Sequence[Path]) -> list[Path]:
    """These files, and the BVH files in and below these folders apart from hidden ones, each once."""
    files = []
    for source in sources:
        found = sorted(source.rglob("[!.]*.[bB][vV][hH]")) if source.is_dir() else [source]
        if not found:
            raise UserError(f"There are no .bvh files in {source}.")
        files += found
    return list({file.resolve(): file for file in files}.values())


def read_bvh(path: Path) -> Motion:
    """Read a file with any order of channels. A joint's position channels replace its offset."""
    try:
        check(path.stat().st_size, 10**9, f"{path.name} has {{}} bytes")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        header = _MOTION.search(text)
        if not header:
            raise ValueError("it has no MOTION section with 'Frames:' and 'Frame Time:' in UTF-8 text")
        joints = _hierarchy(text[: header.start()])
        frame_time = _numbers(header[2], 1, "Frame Time")[0]
        if not 0 < frame_time <= 1:
            raise ValueError(f"Frame Time is {header[2]}, but must be the seconds between frames, such as 0.0333")
        values = _frames(text, header, sum(len(joint.channels) for joint in joints))
    except ValueError as error:
        raise UserError(f"Cannot read {path} as BVH: {error}. Export it again.") from error
    names, parents = tuple(joint.name for joint in joints), tuple(joint.parent for joint in joints)
    return Motion(path, names, parents, *_pose(joints, values), fps=float(1 / frame_time))


def _numbers(text: str, count: int, place: str) -> np.ndarray:
    try:
        values = np.array(text.split(), dtype=float)
    except ValueError as error:
        raise ValueError(f"{place} must hold only numbers, written like 1.5 ({error})") from error
    if len(values) != count:
        raise ValueError(f"{place} has {len(values)} numbers instead of {count}")
    if not np.isfinite(values).all():
        raise ValueError(f"{place} has a value that is not a finite number")
    return values


def _hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    opened = [-1]
    for brace, word, rest in _STATEMENT.findall(text):
        keyword = brace or word.upper()
        if keyword in ("ROOT", "JOINT", "END"):
            joints.append(_Joint("" if keyword == "END" else rest.strip(), opened[-1]))
        elif keyword == "{" and joints:
            opened.append(len(joints) - 1)
        elif len(opened) == 1:
            raise ValueError(f"'{keyword}' stands outside any joint")
        elif keyword == "}":
            joint = joints[opened.pop()]
            if not joint.offset.size:
                raise ValueError(f"{joint.name or 'an end site'} has no OFFSET")
        elif keyword == "OFFSET":
            joint = joints[opened[-1]]
            joint.offset = _numbers(rest, 3, f"the OFFSET of {joint.name or 'an end site'}")
        else:
            joint = joints[opened[-1]]
            joint.channels = rest.lower().split()[1:]
            if rest.split()[:1] != [str(len(joint.channels))] or not all(map(_CHANNEL.fullmatch, joint.channels)):
                raise ValueError(f"the CHANNELS of {joint.name} must be a count and that many names like Xrotation")
    if not joints or len(opened) > 1:
        raise ValueError("its HIERARCHY has no ROOT, or lacks a closing brace")
    return joints


def _frames(text: str, header: re.Match[str], width: int) -> np.ndarray:
    lines = enumerate(text[header.end() :].split("\n"), start=text.count("\n", 0, header.end()) + 1)
    rows = [_numbers(line, width, f"line {number}") for number, line in lines if line.strip()]
    # Several exporters count the frames wrongly by one. A larger shortfall means that the file was cut off.
    if len(rows) < max(int(header[1]) - 1, 1):
        raise ValueError(f"it announces {header[1]} frames and holds {len(rows)}")
    return np.stack(rows)


def _pose(joints: list[_Joint], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    positions = np.empty((len(values), len(joints), 3))
    rotations = np.empty((len(values), len(joints), 3, 3))
    columns = iter(values.T)
    for index, joint in enumerate(joints):
        shift, turn = np.tile(joint.offset, (len(values), 1)), np.eye(3)
        for channel, column in zip(joint.channels, columns, strict=False):
            if channel.endswith("position"):
                shift[:, "xyz".index(channel[0])] = column
            elif channel.endswith("rotation"):
                turn = turn @ Rotation.from_euler(channel[0], column[:, None], degrees=True).as_matrix()
        if joint.parent >= 0:
            above = rotations[:, joint.parent]
            shift, turn = positions[:, joint.parent] + np.einsum("tij,tj->ti", above, shift), above @ turn
        positions[:, index], rotations[:, index] = shift, turn
    return positions, rotations
