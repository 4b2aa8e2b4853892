"""Overlapping the stages of a stream, with bounded memory. OpenCV, FFmpeg, LiteRT and our kernels release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import repeat, takewhile
from typing import TypeVar

T = TypeVar("T")
WORKERS = min(os.cpu_count() or 1, 6)


def in_order(
    tasks: Iterable[Callable[[], T]], workers: int = WORKERS, ahead: int = 2 * WORKERS
) -> Generator[T, None, None]:
    """Run tasks on threads, at most `ahead` beyond the one that the consumer has, and give their results in order."""
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[T]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def prefetched(items: Iterator[T], ahead: int) -> Generator[T, None, None]:
    """Draw items, none of which may be None, on another thread. Close the result before closing what they read."""
    results = in_order(repeat(lambda: next(items, None)), workers=1, ahead=ahead)
    try:
        yield from takewhile(lambda item: item is not None, results)  # type: ignore[misc]
    finally:
        results.close()


def patiently(task: Callable[[], T], meanwhile: Callable[[], None]) -> T:
    """Do what cannot report progress, such as compiling on first use. If `meanwhile` raises, it finishes unheeded."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([future], timeout=0.2).done:
        meanwhile()
    return future.result()
