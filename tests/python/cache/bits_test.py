"""A model from a warm cache gives the bits of one that was loaded without.

RUNNEL_CACHE_SHARE=1 takes all of ONNX's suite and hundreds of graphs, and RUNNEL_CACHE_CASES names
a folder with more cases.
"""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from random_graphs import RandomGraph

import runnel
from tests.conformance.cases import suite_folder
from tests.runtime.stream.random_test import MOST_FRAMES, random_case

SHARE = float(os.environ.get("RUNNEL_CACHE_SHARE", "0.1"))
GRAPHS = round(400 * SHARE)

READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    "map_type": (onnx.MapProto, numpy_helper.to_dict),
}


def bits(value):
    if isinstance(value, np.ndarray):
        contents = value.tolist() if value.dtype == object else value.tobytes()
        return str(value.dtype), value.shape, contents
    return [bits(item) for item in value] if isinstance(value, list) else repr(value)


def outcome(session, feeds):
    try:
        return bits(session.run(None, feeds))
    except runnel.RunnelError as error:
        return str(error)


def appearance(session):
    """Two loads may give the operands of a formula in another order."""
    ports = session.get_inputs() + session.get_overridable_initializers() + session.get_outputs()
    shapes = [[sorted(str(size)) for size in port.shape or ()] for port in ports]
    return [(port.name, port.type) for port in ports], shapes, repr(session.get_modelmeta())


def plain_and_cached(model, folder, **choices):
    plain = runnel.InferenceSession(model, runnel.SessionOptions(seed=0, **choices))
    options = runnel.SessionOptions(seed=0, cache_folder=folder, **choices)
    runnel.InferenceSession(model, options)

    cached = runnel.InferenceSession(model, options)
    assert cached.cache_use == "hit"
    assert appearance(cached) == appearance(plain)
    return plain, cached


def read_feeds(case):
    graph = onnx.load(case / "model.onnx", load_external_data=False).graph
    weights = {weight.name for weight in graph.initializer}
    ports = [port for port in graph.input if port.name not in weights]

    for data in sorted(case.glob("test_data_set_*")):
        feeds = {}
        for index, port in enumerate(ports):
            message, convert = READERS[port.type.WhichOneof("value")]
            feeds[port.name] = convert(
                message.FromString((data / f"input_{index}.pb").read_bytes())
            )
        yield feeds


def list_cases():
    suite = sorted(suite_folder().glob("*/*/model.onnx"))[:: round(1 / SHARE)]
    more = os.environ.get("RUNNEL_CACHE_CASES")
    return [
        path.parent for path in suite + (sorted(Path(more).rglob("model.onnx")) if more else [])
    ]


def test_the_cases_of_a_suite_give_the_same_bits(tmp_path):
    cases, runs = list_cases(), 0
    for case in cases:
        try:
            plain, cached = plain_and_cached(case / "model.onnx", tmp_path)
        except runnel.RunnelError:
            with pytest.raises(runnel.RunnelError):
                runnel.InferenceSession(case / "model.onnx")
            continue

        for feeds in read_feeds(case):
            expected = outcome(plain, feeds)
            assert outcome(cached, feeds) == expected, case
            runs += isinstance(expected, list)

    print(f"{runs} runs of {len(cases)} cases")
    assert runs > 0.9 * len(cases)


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_a_random_graph_gives_the_same_bits(tmp_path, seed):
    graph = RandomGraph(seed)
    level = runnel.GraphOptimizationLevel(0 if seed % 5 == 4 else 99)
    plain, cached = plain_and_cached(
        graph.model().SerializeToString(), tmp_path, graph_optimization_level=level
    )

    for feeds in graph.feeds, dict(zip(graph.feeds, graph.other_feeds, strict=True)):
        assert bits(cached.run(None, feeds)) == bits(plain.run(None, feeds))


def stream_bits(session, feeds, batch):
    static = {name: feed for name, feed in feeds.items() if feed.ndim != 3}
    stream = runnel.Stream(
        session, "time", inputs=static, dims={"batch": batch}, capacity=MOST_FRAMES
    )
    signals = {name: feed for name, feed in feeds.items() if name not in static}
    return bits([stream.push(signals), stream.flush()])


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_a_random_stream_gives_the_same_bits(tmp_path, seed):
    graph, (_, feeds, _) = random_case(seed)
    plain, cached = plain_and_cached(graph.model().SerializeToString(), tmp_path)

    assert stream_bits(cached, feeds, graph.batch) == stream_bits(plain, feeds, graph.batch)
    assert bits(cached.run(None, feeds)) == bits(plain.run(None, feeds))
