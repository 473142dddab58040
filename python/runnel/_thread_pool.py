"""Worker threads that several sessions share."""

from typing import Any, Self

from runnel._arguments import c_integer
from runnel._native import engine


class ThreadPool:
    """Worker threads for every session that has it as `SessionOptions.thread_pool`.

    `threads` is the most that one run works on, the caller's included. 0 is one for each usable
    core. Sessions that are pickled together share one new pool when they are unpickled.
    """

    def __init__(self, threads: int = 0) -> None:
        self._threads = threads
        self._handle = engine.thread_pool_create(c_integer(threads))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy of some options still shares their pool."""
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[int]]:
        return type(self), (self._threads,)
