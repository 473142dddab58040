"""Profiling runs into a file of trace events, which Perfetto and Chrome's viewer show."""

from __future__ import annotations

import json
import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import runnel
from runnel._model import ModelSource
from runnel._native import engine
from runnel._options import CPU_PROVIDER
from runnel.ort._runner import Runner

# A profile that is never ended must not fill the memory.
_MOST_EVENTS = 1_000_000


class _Span(NamedTuple):
    name: str
    thread: int
    start_ns: int
    duration_ns: int
    report: bytes | None


class _Trace:
    def __init__(self, prefix: str) -> None:
        self.start_ns = time.time_ns()
        self._origin_ns = time.perf_counter_ns()
        self._spans: list[_Span] = []
        self._event_count = 0

        now = datetime.now()
        self._name = f"{prefix}_{now:%Y-%m-%d_%H-%M-%S}_{now.microsecond // 1000:03}.json"
        self._path = Path(self._name).absolute()

    def now_ns(self) -> int:
        return time.perf_counter_ns() - self._origin_ns

    def add(self, name: str, start_ns: int, session: engine.Session | None = None) -> None:
        """A span that ends now, with the nodes of the session's last run."""
        duration_ns = self.now_ns() - start_ns
        if self._event_count < _MOST_EVENTS:
            report = session.report() if session else None
            self._event_count += report.count(b"{") if report else 1
            thread = threading.get_native_id()
            self._spans.append(_Span(name, thread, start_ns, duration_ns, report))

    def write(self) -> str:
        spans, self._spans = self._spans, []
        lines = (json.dumps(event) for span in spans for event in _events_of(span))
        self._path.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
        return self._name


def _events_of(span: _Span) -> Iterator[dict[str, Any]]:
    def event(category: str, name: str, offset_ns: int, duration_ns: int, **args: object) -> Any:
        times = {"dur": duration_ns // 1000, "ts": (span.start_ns + offset_ns) // 1000}
        place = {"pid": os.getpid(), "tid": span.thread}
        return {"cat": category, **place, **times, "ph": "X", "name": name, "args": args}

    nodes = json.loads(span.report.decode(errors="replace"))["nodes"] if span.report else []
    for index, node in enumerate(nodes):
        name = node["name"] or f"{node['op']}_{index}"
        yield event(
            "Node",
            f"{name}_kernel_time",
            node["start_ns"],
            node["duration_ns"],
            op_name=node["op"],
            provider=CPU_PROVIDER,
            node_index=str(index),
            flops=node["flops"],
        )
    yield event("Session", span.name, 0, span.duration_ns)


class ProfiledRunner(Runner):
    """Its file is written by `end_profiling`, or else when it is freed or the program ends."""

    def _load(self, source: ModelSource) -> None:
        self._trace = _Trace(os.fspath(self._options.profile_file_prefix))
        super()._load(source)
        self._trace.add("session_initialization", 0)
        self._writer = weakref.finalize(self, self._trace.write)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        del state["_trace"], state["_writer"]
        return state

    def _run(
        self,
        session: engine.Session,
        output_names: Sequence[str] | None,
        feed: Mapping[str, Any],
        run_options: runnel.RunOptions | None,
    ) -> list[Any]:
        is_profiling = self._writer.alive
        session.set_profiling(is_profiling)

        start_ns = self._trace.now_ns()
        results = super()._run(session, output_names, feed, run_options)
        if is_profiling:
            self._trace.add("model_run", start_ns, session)
        return results

    def end_profiling(self) -> str:
        return self._writer() or ""

    def profiling_start_ns(self) -> int:
        return self._trace.start_ns
