"""How long steps report progress and get cancelled."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total) several times a second, on the caller's thread. It cancels the step by raising."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


def counted(items: Iterable[T], stage: str, total: int, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        progress(stage, done, total)
        yield item
