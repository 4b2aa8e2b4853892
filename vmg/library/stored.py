"""Small results in the analysis cache."""

import json
from collections.abc import Callable
from typing import Any

from .cache import cached

_VERSION = 1


def stored(key: str, make: Callable[[], object]) -> Any:
    """What `make` gives, as JSON gives it back. It runs only if the cache lacks the key."""
    return cached(
        f"{key}-v{_VERSION}",
        lambda archive: archive.writestr("value.json", json.dumps(make())),
        lambda archive: json.loads(archive.read("value.json")),
    )
