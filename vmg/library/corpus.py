"""Analysing many videos into the cache one at a time, alone or as one of several processes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import FootageError, UserError
from ..progress import Progress
from .cache import size_limit
from .clip import Source
from .load import check_long_enough, load_clip, remarks

_LAUNCHERS = (("RANK", "WORLD_SIZE"), ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), ("PMI_RANK", "PMI_SIZE"))


def place() -> tuple[int, int]:
    """Which process this is, of how many, by what `accelerate launch` sets itself or through MPI."""
    found = (
        (int(os.environ[rank]), int(os.environ[count]))
        for rank, count in _LAUNCHERS
        if {rank, count} <= os.environ.keys()
    )
    return next(found, (0, 1))


def share(files: Sequence[Path], rank: int, count: int) -> list[Path]:
    """About as many bytes for each process. Machines agree on it even if they mount the files in other places."""
    loads, own = [0] * count, set()
    for file in sorted(files, key=lambda file: (-file.stat().st_size, file.name)):
        taker = loads.index(min(loads))
        loads[taker] += file.stat().st_size
        own |= {file} if taker == rank else set()
    return [file for file in files if file in own]


def index(files: Sequence[Path], trim_start: float, trim_end: float, person: int, progress: Progress) -> Iterator[str]:
    """Lines that say what each file has. Memory does not grow with their number."""
    rank, count = place()
    faults, clips, seconds, stored = [], 0, 0.0, 0
    for file in share(list(dict.fromkeys(files)), rank, count):
        try:
            clip = load_clip(Source(file), trim_start, trim_end, person, progress)
        except FootageError as error:
            faults.append(str(error))
            continue
        format = clip.video.format
        usable = sum(map(len, clip.shots)) / float(format.fps)
        yield f"{file.name}: {usable:.1f} s of usable footage, at {format}."
        yield from remarks(clip)
        size = count * clip.scan.entry.size
        if stored <= size_limit() < stored + size:
            yield (
                f"This footage does not fit the cache's {size_limit() / 1e9:g} GB, so earlier analyses are being "
                "dropped. Raise VMG_CACHE_GB and run this again."
            )
        clips, seconds, stored = clips + 1, seconds + usable, stored + size
    if count == 1:  # otherwise an error would make the launcher stop the others
        if not clips:
            raise UserError("\n".join(faults[:5]))
        check_long_enough(seconds)
    yield from (f"Left out: {fault}" for fault in faults)
    if len(files) > 1 or count > 1:
        yield (
            f"Process {rank + 1} of {count}: " * (count > 1)
            + f"{seconds:.1f} s of usable footage from {clips} clip(s)."
        )
