"""The speaking example works."""

import subprocess

import numpy as np
from graphs import Graph
from oracle import reference_session
from voices import WIDTH, align, named, vocode


def voice_with_pipers_inputs():
    g = Graph()
    ids = g.input(np.zeros((1, 3), np.int64), ["batch", "phonemes"], "input")
    g.input(np.array([3]), ["batch"], "input_lengths")
    g.input(np.ones(3, np.float32), name="scales")

    features = g.Mul(g.Gather(g.random(10, WIDTH), ids), g.Gather("scales", 0))
    ends = g.CumSum(g.Add(ids, g.Unsqueeze("input_lengths", [1])), 1)
    return g.output(named(g, "output", vocode(g, align(g, features, ends))))


def test_the_example_speaks_one_sentence_after_another(runnel, shell):
    graph, sentences = voice_with_pipers_inputs(), [[1, 5, 2, 9, 9, 0, 4, 7], [3], [8, 1, 6]]
    lines = "".join(" ".join(map(str, ids)) + "\n" for ids in sentences)
    command = [runnel.parent / "examples/stream_speech", shell.folder / shell.save_model(graph)]
    result = subprocess.run(command, input=lines.encode(), capture_output=True, check=True)

    session, scales = reference_session(graph.model()), np.array([0.667, 1, 0.8], np.float32)
    expected = [
        session.run(None, {"input": [ids], "input_lengths": [len(ids)], "scales": scales})[0]
        for ids in sentences
    ]
    spoken = np.frombuffer(result.stdout, np.float32)
    np.testing.assert_allclose(spoken, np.concatenate(expected, axis=None), atol=1e-4)
