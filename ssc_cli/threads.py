"""Work on several items at once. The kernels and OpenCV release the GIL, so threads share arrays without copies."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Any, TypeVar

Result = TypeVar("Result")
Map = Callable[..., Iterable[Any]]
"""`in_order`, with its threads given."""


def in_order(function: Callable[..., Result], *columns: Iterable[Any], threads: int) -> Iterator[Result]:
    """`map` on threads, reading only a few items ahead."""
    pool = None
    with suppress(RuntimeError, OSError):  # A limit on processes may allow no threads.
        pool = ThreadPool(threads) if threads > 1 else None
    if pool is None:
        yield from map(function, *columns)
        return
    pending: deque[AsyncResult[Result]] = deque()
    try:
        for row in zip(*columns, strict=True):
            pending.append(pool.apply_async(function, row))
            if len(pending) > 2 * threads:
                yield pending.popleft().get()
        while pending:
            yield pending.popleft().get()
    finally:
        pool.terminate()
        pool.join()
