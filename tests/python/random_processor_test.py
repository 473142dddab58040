"""A Processor on a random graph keeps its latency, and its bits for any blocks."""

import runpy

import numpy as np
import pytest
from build_folder import ROOT

import runnel

STREAMS = runpy.run_path(str(ROOT / "tests/runtime/stream/random_test.py"))


@pytest.mark.parametrize("seed", range(4 * STREAMS["COUNT"]))
def test_blocks_of_one_frame_are_never_early_for_the_model(seed):
    graph, (*_, feeds) = STREAMS["random_case"](seed)
    session = runnel.InferenceSession(graph.model().SerializeToString())

    streamed = [port.name for port in session.get_inputs() if "time" in port.shape]
    signal = np.hstack([feeds[name].reshape(-1, feeds[name].shape[-1]).T for name in streamed])
    options = {
        "inputs": {name: value for name, value in feeds.items() if name not in streamed},
        "dims": {"batch": graph.batch},
        "capacity": STREAMS["MOST_FRAMES"],
    }
    if not runnel.Stream(session, "time", **options).outputs[0].rate:
        pytest.skip("the output does not go on with time")

    results = set()
    for spread, length in (False, 1), (False, 600), (True, 1), (True, 7):
        processor = runnel.Processor(session, "time", spread=spread, **options)
        blocks = [processor.run(signal[i : i + length]) for i in range(0, len(signal), length)]
        results.add(np.concatenate([*blocks, processor.flush()])[processor.latency :].tobytes())
    assert len(results) == 1
