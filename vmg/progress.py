"""How long steps report progress and get cancelled."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total) several times a second, on the caller's thread. It cancels the step by raising."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
