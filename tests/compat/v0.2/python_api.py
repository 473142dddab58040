"""What this release adds to the public names of the Python package, without their bodies."""

from dataclasses import dataclass


@dataclass(kw_only=True)
class SessionOptions:
    map_files: bool = False
    thread_pool: "ThreadPool | None" = None


class ThreadPool:
    def __init__(self, threads=0): ...


class InferenceSession:
    def get_overridable_initializers(self): ...


class StreamOutput:
    steady_lookahead: int | None
