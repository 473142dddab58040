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
    def predict(self, data, *, sample_rate=None, top_k=None): ...


@dataclass(frozen=True, kw_only=True)
class Label:
    name: str | None
    score: float
    index: int
    output: str
    row: int
    seconds: float | None


@dataclass(frozen=True, kw_only=True)
class Segment:
    start: float
    end: float
    output: str


def convert_sound(samples, sample_rate, new_rate, *, channels=1): ...


class StreamOutput:
    steady_lookahead: int | None


class Stream:
    def pull(self, frames): ...
    def chunks(self, frames): ...
