"""Times the same Python calls on ONNX Runtime and on Runnel's stand-in for it."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor

import runnel.ort
from bench.arguments import positive
from bench.decoding.files import prepare_folder
from bench.decoding.step import LEAST_CORRELATION
from bench.markdown import number, table, two_decimals
from models.zoo.decoding import PAST, PRESENT

FEATURES = 20
CONTEXT = 1024

# The decoder's cache grows by a token in each step, so each of its turns is short.
DECODING_STEPS = 8

Call = Callable[[], Any]


def open_session(module: Any, model: str | bytes, threads: int) -> Any:
    options = module.SessionOptions()
    options.intra_op_num_threads = threads

    # Otherwise its workers would spin through the other's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return module.InferenceSession(model, options)


def rows(count: int) -> Any:
    return np.random.default_rng(count).standard_normal((count, FEATURES), np.float32)


def one_node() -> bytes:
    header = '<ir_version: 10, opset_import: ["": 21]>'
    graph = f"relu (float[n, {FEATURES}] X) => (float[n, {FEATURES}] Y) {{Y = Relu(X)}}"
    return onnx.parser.parse_model(header + graph).SerializeToString()


def fitted(estimator: Any) -> Callable[[], bytes]:
    """As skl2onnx converts it by default, so a classifier ends in ZipMap."""

    def convert() -> bytes:
        samples = rows(500)
        classes = samples[:, :3].argmax(axis=1)
        return to_onnx(estimator.fit(samples, classes), samples[:1]).SerializeToString()

    return convert


@dataclass(frozen=True)
class SmallModel:
    target: float
    make_model: Callable[[], bytes]
    batch: int = 1
    calls: int | None = None

    def prepare(self, modules: list[Any], threads: int) -> list[Call]:
        model, feed = self.make_model(), {"X": rows(self.batch)}
        sessions = [open_session(module, model, threads) for module in modules]

        def numbers(output: Any) -> Any:
            return [list(row.values()) for row in output] if isinstance(output, list) else output

        ours, theirs = (numbers(session.run(None, feed)[-1]) for session in sessions)
        np.testing.assert_allclose(ours, theirs, atol=1e-4)

        def call_on(session: Any) -> Call:
            return lambda: session.run(None, feed)

        return list(map(call_on, sessions))


class DecodingLoop:
    """Each call takes one token, and feeds the caches of the call before back."""

    def __init__(self, session: Any, head_size: int) -> None:
        self._session = session
        self._pasts = [port.name.replace(PRESENT, PAST) for port in session.get_outputs()[1:]]
        heads = next(port.shape[1] for port in session.get_inputs() if port.name in self._pasts)
        self._caches = [np.zeros((1, heads, 0, head_size), np.float32)] * len(self._pasts)

    def __call__(self, tokens: Any = (1,)) -> Any:
        mask = np.ones((1, self._caches[0].shape[2] + len(tokens)), np.int64)
        feed = {"input_ids": np.array([tokens]), "attention_mask": mask}
        feed.update(zip(self._pasts, self._caches, strict=True))
        logits, *self._caches = self._session.run(None, feed)
        return logits[0, -1]


@dataclass(frozen=True)
class Decoder:
    target: float
    calls: int | None = DECODING_STEPS

    def prepare(self, modules: list[Any], threads: int) -> list[Call]:
        folder = prepare_folder(bits=4)
        tokens = json.loads((folder / "tokens.json").read_text())
        config = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
        expected = np.load(folder / "logits.npy", mmap_mode="r")[CONTEXT]

        loops: list[Call] = []
        for module in modules:
            session = open_session(module, str(folder / "model.onnx"), threads)
            loop = DecodingLoop(session, config["head_size"])
            loop(tokens[:CONTEXT])
            if not np.corrcoef(loop(tokens[CONTEXT:]), expected)[0, 1] >= LEAST_CORRELATION:
                sys.exit(f"{module.__name__} gave wrong logits")
            loops.append(loop)
        return loops


# A target is the most of ONNX Runtime's time that Runnel should take.
CASES: dict[str, SmallModel | Decoder] = {
    "one-node": SmallModel(0.7, one_node),
    "mlp": SmallModel(
        0.7, fitted(MLPRegressor(hidden_layer_sizes=(32, 32), tol=1, random_state=0))
    ),
    "trees": SmallModel(0.7, fitted(RandomForestClassifier(max_depth=8, random_state=0))),
    "zipmap": SmallModel(1.0, fitted(LogisticRegression()), batch=20_000),
    "decoder": Decoder(1 / 1.6),
}


def seconds_each(call: Call, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count


def race(calls: list[Call], count: int | None, turns: int, seconds: float) -> list[float]:
    """The median over turns of each one's time for a call."""
    count = count or max(round(seconds / seconds_each(calls[-1], 10)), 1)
    times = [[seconds_each(call, count) for call in calls] for _ in range(turns)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-python", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"among {', '.join(CASES)} (default: all)")
    add("--threads", type=positive, default=1, metavar="N", help="(default: 1)")
    add("--turns", type=positive, default=9, metavar="N", help="for each engine (default: 9)")
    add("--seconds", type=float, default=0.05, help="of calls in each turn (default: 0.05)")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.names) - CASES.keys():
        parser.error(f'there is no case "{min(unknown)}"')

    print(table(["Case", "Runnel, µs", "ONNX Runtime, µs", "Share of its time", "Target"], []))
    for name in arguments.names or CASES:
        case = CASES[name]
        calls = case.prepare([runnel.ort, onnxruntime], arguments.threads)
        ours, theirs = race(calls, case.calls, arguments.turns, arguments.seconds)

        verdict = f"{case.target:.3g}, {'met' if ours <= case.target * theirs else 'missed'}"
        cells = name, number(ours * 1e6), number(theirs * 1e6), two_decimals(ours / theirs), verdict
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
