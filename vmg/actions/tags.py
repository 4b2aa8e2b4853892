"""Which parts of a library have which names."""

import numpy as np

from ..library.library import Library


def tagged(library: Library) -> dict[str, tuple[range, ...]]:
    """Each tag, in lower case, with the runs of nodes that show it. A run lies inside one shot."""
    tags: dict[str, tuple[range, ...]] = {}
    for shot in library.shots:
        name = library.clips[library.clip[shot.start]].video.path.stem.casefold()
        moving = shot.start + np.flatnonzero(library.motion[shot] >= 0.25 * np.percentile(library.motion[shot], 90))
        tags[name] = (*tags.get(name, ()), range(int(moving[0]), int(moving[-1]) + 1))
    return tags
