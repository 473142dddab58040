"""runnel info describes a model, and its names stay text in every format."""

import json
import re

import numpy as np
from graphs import Graph

AWKWARD_NAME = 'é "q" \\N &lt; \x1b[2J\n\u009b'


def save_concatenation(shell):
    g = Graph()
    past = g.input(g.random(1, 2, 64), ["batch", "past", 64], "cache")
    fresh = g.input(g.random(1, 3, 64), ["batch", "seq", 64], "fresh")
    g.output(g.Unsqueeze(g.Softmax(g.Concat(past, fresh, axis=1)), [0]))
    return shell.save_model(g)


def edges_of(dot):
    """The pairs of labels that arrows join, without the nodes' names."""
    labels = dict(re.findall(r'^  (n\d+) \[.*label="(\w+)', dot, re.MULTILINE))
    return {(labels[tail], labels[head]) for tail, head in re.findall(r"(n\d+) -> (n\d+)", dot)}


def test_output_shapes_are_formulas(shell):
    text = shell("info", save_concatenation(shell)).stdout

    assert "  cache  float32  [batch, past, 64]\n" in text
    assert "float32  [1, batch, past + seq, 64]\n" in text


def test_json_has_the_keys_that_scripts_read(shell):
    info = json.loads(shell("info", save_concatenation(shell), "--json").stdout)

    assert info["inputs"][1] == {"name": "fresh", "dtype": "float32", "shape": ["batch", "seq", 64]}
    assert info["outputs"][0]["shape"] == [1, "batch", "past + seq", 64]
    assert info["nodes"] == 3
    assert info["optimized_nodes"] == 2
    assert info["optimized_ops"] == {"Concat": 1, "Softmax": 1}
    assert isinstance(info["rules"], dict)


def test_the_shared_flags_reach_the_library(shell):
    model = save_concatenation(shell)
    flags = ["--dim", "past=5", "--dim=seq=2", "--isa", "scalar", "--json"]
    info = json.loads(shell("info", model, *flags).stdout)

    assert info["outputs"][0]["shape"] == [1, "batch", 7, 64]
    assert info["isa"] == "scalar"
    assert "absent" in shell.error("info", model, "--dim", "absent=1")


def test_the_optimized_graph_is_listed(shell):
    text = shell("info", save_concatenation(shell), "--optimized").stdout

    assert re.search(r"Concat\(cache, fresh\) -> \S+: float32 \[batch, past \+ seq, 64\]\n", text)
    assert text.count("(view)") == 1


def test_the_drawing_joins_each_node_to_its_inputs(shell):
    edges = edges_of(shell("info", save_concatenation(shell), "--dot").stdout)

    assert {("cache", "Concat"), ("fresh", "Concat"), ("Concat", "Softmax")} < edges
    assert len(edges) == 5


def test_subgraphs_are_counted_listed_and_drawn(shell):
    g = Graph()
    x = g.input(g.random(3), name="x")
    yes, no = g.body(), g.body()
    yes.output(yes.Softmax(x))
    no.output(no.Concat(x, x, axis=0))
    g.output(g.If(g.input(np.array(True), name="choice"), then_branch=yes, else_branch=no))
    model = shell.save_model(g)

    info = json.loads(shell("info", model, "--json").stdout)
    assert info["optimized_ops"] == {"If": 1, "Softmax": 1, "Concat": 1}
    assert "\n        Softmax(x)" in shell("info", model, "--optimized").stdout
    assert shell("info", model, "--dot").stdout.count("subgraph cluster_") == 2


def test_names_cannot_control_a_terminal(shell):
    model = shell.save_echo([AWKWARD_NAME], name=AWKWARD_NAME)
    array = shell.save_array("x.npy", np.zeros(1, np.float32))
    texts = [
        shell("info", model, "--optimized").stdout,
        shell("run", model, "-i", array).stdout,
        shell.error("run", model),
    ]

    for text in texts:
        assert r'é "q" \N &lt; \x1b[2J\x0a\xc2\x9b' in text
        assert text.replace("\n", "").isprintable()


def test_names_stay_text_in_json_and_dot(shell):
    model = shell.save_echo([1], name=AWKWARD_NAME)

    assert json.loads(shell("info", model, "--json").stdout)["inputs"][0]["name"] == AWKWARD_NAME
    assert r'label="é \"q\" \\N &amp;lt; \\x1b[2J\\x0a' in shell("info", model, "--dot").stdout


def test_json_is_utf8_even_when_a_name_is_not(shell):
    path = shell.folder / shell.save_echo([1], name="caf#")
    path.write_bytes(path.read_bytes().replace(b"caf#", "café".encode("latin-1")))

    assert json.loads(shell("info", path, "--json").stdout)["inputs"][0]["name"] == "caf\ufffd"
