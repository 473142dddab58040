"""RNN, GRU and LSTM against ONNX Runtime."""

import itertools

import numpy as np
import pytest
from graphs import Graph
from oracle import reference_session

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
CELLS = [("RNN", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1}), ("LSTM", {})]
DIRECTIONS = ["forward", "reverse", "bidirectional"]
each_cell = pytest.mark.parametrize(("op", "attrs"), CELLS)


def random_operands(op, sizes, direction="forward", seed=0):
    """All the inputs, by ONNX's names and in its order."""
    steps, batch, size, hidden = sizes
    g = Graph(seed=seed)
    count = 2 if direction == "bidirectional" else 1
    gates = GATES[op] * hidden
    operands = {
        "X": g.random(steps, batch, size),
        "W": g.random(count, gates, size) * size**-0.5,
        "R": g.random(count, gates, hidden) * hidden**-0.5 * 0.5,
        "B": g.random(count, 2 * gates) * 0.3,
        "lengths": g.rng.integers(0, steps + 1, batch).astype(np.int32),
        "h": g.random(count, batch, hidden),
    }
    if op == "LSTM":
        operands |= {"c": g.random(count, batch, hidden), "P": g.random(count, 3 * hidden) * 0.3}
    return operands


def layer(op, operands, absent=("lengths", "P"), fed=("lengths", "h", "c"), wanted=None, **attrs):
    g = Graph()
    x = g.input(operands["X"], shape=["first", "second", operands["X"].shape[2]])
    rest = [
        None if name in absent else g.input(array) if name in fed else array
        for name, array in list(operands.items())[1:]
    ]
    outputs = wanted or (3 if op == "LSTM" else 2)
    attrs.setdefault("hidden_size", operands["R"].shape[2])
    return g.output(*g.node(op, x, *rest, outputs=outputs, **attrs))


def reference(graph):
    return reference_session(graph.model()).run(None, graph.feeds)


@each_cell
def test_sizes_directions_and_optional_inputs(check, op, attrs):
    shapes = [(1, 1, 1, 1), (5, 3, 7, 4), (160, 1, 20, 33), (7, 53, 9, 16), (3, 1, 400, 200)]
    absences = [("lengths", "P"), ("B", "lengths", "h", "c", "P"), ("P",), ()]
    for seed, (sizes, direction) in enumerate(itertools.product(shapes, DIRECTIONS)):
        operands = random_operands(op, sizes, direction, seed)
        absent = absences[seed % len(absences)]
        check.add(layer(op, operands, absent, direction=direction, **attrs))
        check.add(layer(op, operands, fed=operands, direction=direction, **attrs))
    check.run()


@each_cell
def test_any_output_may_be_left_out(check, op, attrs):
    operands = random_operands(op, (4, 2, 3, 5))
    for wanted in itertools.product([False, True], repeat=3 if op == "LSTM" else 2):
        if any(wanted):
            check.add(layer(op, operands, wanted=wanted, **attrs))
    check.run()


@each_cell
def test_batch_first_is_the_transposed_layer(check, op, attrs):
    for direction in DIRECTIONS:
        operands = random_operands(op, (5, 3, 4, 6), direction)
        y, *states = reference(layer(op, operands, (), direction=direction, **attrs))
        for name in operands.keys() & {"X", "h", "c"}:
            operands[name] = operands[name].swapaxes(0, 1)
        expected = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
        check.add(layer(op, operands, (), direction=direction, layout=1, **attrs), expected)
    check.run()


@each_cell
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 1e-3), (np.float64, 1e-5)])
def test_other_floats_match_float32(check, op, attrs, dtype, tolerance):
    def cast(operands, to):
        return {k: v if k == "lengths" else v.astype(to) for k, v in operands.items()}

    attrs = {"direction": "bidirectional", **attrs}
    operands = cast(random_operands(op, (5, 3, 4, 6), "bidirectional"), dtype)
    expected = [y.astype(dtype) for y in reference(layer(op, cast(operands, "f4"), (), **attrs))]
    for fed in [(), operands]:
        check.add(layer(op, operands, (), fed, **attrs), expected, rtol=tolerance, atol=tolerance)
    check.run()


@each_cell
def test_activations_and_clip(check, op, attrs):
    parameter_counts = {
        **dict.fromkeys(["Relu", "Tanh", "Sigmoid", "Softsign", "Softplus"], 0),
        **dict.fromkeys(["LeakyRelu", "ThresholdedRelu", "Elu"], 1),
        **dict.fromkeys(["Affine", "ScaledTanh", "HardSigmoid"], 2),
    }
    operands = random_operands(op, (3, 2, 4, 5), "bidirectional")
    attrs = {"direction": "bidirectional", **attrs}
    for name, parameters in parameter_counts.items():
        names = {"RNN": [name], "GRU": ["Sigmoid", name], "LSTM": ["Sigmoid", name, "Tanh"]}[op]
        lists = {"activation_alpha": [0.3, 0.6], "activation_beta": [0.4, 0.7]}
        lists = dict(list(lists.items())[:parameters])
        check.add(layer(op, operands, activations=names * 2, **lists, **attrs))
    check.add(layer(op, operands, ("lengths",), clip=0.4, **attrs))
    check.run()


def test_lstm_may_couple_its_input_and_forget_gates(check):
    check(layer("LSTM", random_operands("LSTM", (4, 2, 3, 5)), input_forget=1))


@each_cell
def test_no_steps_leave_the_state_as_it_was(check, op, attrs):
    operands = random_operands(op, (0, 2, 3, 5))
    states = [operands[name] for name in ("h", "c") if name in operands]
    check(layer(op, operands, **attrs), expected=[np.zeros((0, 1, 2, 5), "f4"), *states])


@each_cell
def test_pieces_give_the_same_bits_as_the_whole(check, op, attrs):
    operands = random_operands(op, (160, 2, 20, 19))
    weights = [operands[name] for name in "WRB"]
    g = Graph()

    def run(signal, states):
        count = 3 if op == "LSTM" else 2
        return g.node(op, g.input(signal), *weights, None, *states, outputs=count, **attrs)[1:]

    states = []
    for piece in np.split(operands["X"], [1, 3, 10, 100]):
        states = run(piece, states)
    g.output(g.Sub(states[0], run(operands["X"], [])[0]))
    check(g, expected=[np.zeros((1, 2, 19), "f4")], rtol=0, atol=0)


@pytest.mark.parametrize(
    ("changes", "attrs", "message"),
    [
        ({"lengths": np.array([1, 5], np.int32)}, {}, "has the length 5"),
        ({"B": np.zeros((1, 15), "f4")}, {}, "2 * gates * hidden_size"),
        ({}, {"hidden_size": 4}, "gates * hidden_size"),
        ({}, {"activations": ["Tanh"]}, "2 are needed"),
        ({}, {"activations": ["Tanh", "Swish"]}, '"Swish"'),
    ],
)
def test_faults_are_named(check, changes, attrs, message):
    operands = random_operands("GRU", (4, 2, 3, 5)) | changes
    check.refuses(layer("GRU", operands, (), **attrs), message)


@each_cell
def test_an_input_whose_rank_is_hidden_behind_an_if(check, op, attrs):
    def build(is_batched):
        operands = random_operands(op, (4, 2, 5, 6))
        g = Graph()
        x = g.input(operands["X"])
        batched, unbatched = g.body(), g.body()
        batched.output(batched.Identity(x))
        unbatched.output(unbatched.Gather(x, 0))
        hidden = g.If(g.input(is_batched), then_branch=batched, else_branch=unbatched)
        return g.output(g.node(op, hidden, operands["W"], operands["R"], hidden_size=6, **attrs))

    assert len(check.info(build(True))["outputs"][0]["shape"]) == 4
    check(build(True))
    check.refuses(build(False), "must have rank 3")


@each_cell
def test_threads_leave_the_bits_of_long_sequences_alone(check, op, attrs):
    """Small states have the next inputs multiplied ahead, and large ones share each step."""
    shapes = [(451, 1, 30, 24), (160, 3, 30, 20), (9, 1, 8, 330), (5, 2, 8, 330)]
    for sizes, direction in itertools.product(shapes, DIRECTIONS[:2]):
        graph = layer(op, random_operands(op, sizes), direction=direction, **attrs)
        case = check.add(graph)
        model, data = case / "model.onnx", case / "test_data_set_0"
        inputs = [f"-i{name}={data}/input_{i}.pb" for i, name in enumerate(graph.feeds)]

        results = []
        for threads in (1, 2, 5):
            result = check.command(
                "run", model, *inputs, "--threads", threads, "-o", case / "y.npz"
            )
            assert result.returncode == 0, result.stderr
            results.append([array.tobytes() for array in np.load(case / "y.npz").values()])
        assert results[0] == results[1] == results[2]
    check.run()
