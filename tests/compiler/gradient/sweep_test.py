"""Asking for gradients, by --gradient and by Gradient nodes, and the paths that they follow."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto, helper

TRAINING = "ai.onnx.preview.training"


@pytest.fixture(params=[[], ["--no-optimize"]], ids=["optimized", "plain"])
def run(request, shell):
    def outputs(g, *gradients, flags=(), **feeds):
        np.savez(shell.folder / "inputs.npz", **{**g.feeds, **feeds})
        asked = [word for gradient in gradients for word in ("--gradient", gradient)]
        words = [shell.save_model(g), "-i", "inputs.npz", *asked, *flags, *request.param]
        return shell.outputs(*words)

    return outputs


def assert_close(actual, expected, dtype=np.float32, rtol=1e-5):
    expected = np.asarray(expected, dtype)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=rtol, strict=True)


def start(*shape, declared=None, dtype=np.float32):
    g = Graph()
    data = g.random(*shape, dtype=dtype)
    return g, g.input(data, declared, "x"), data


def test_gradients_follow_the_model_s_outputs_in_the_order_asked(run):
    g, x, data = start(2, 3)
    weights = g.random(3, 4)
    w = g.constant(weights)
    hidden = g.MatMul(x, w)
    y = g.Mul(hidden, hidden)

    results = run(g.output(y), f"{y},x", f"inner={hidden},x", f"{y},{w}", f"{y},{hidden}")
    assert list(results) == [y, "x_grad", "inner", f"{w}_grad", f"{hidden}_grad"]
    assert_close(results["x_grad"], 2 * data @ weights @ weights.T)
    assert_close(results["inner"], np.ones((2, 4)) @ weights.T)
    assert_close(results[f"{w}_grad"], 2 * data.T @ data @ weights)
    assert_close(results[f"{hidden}_grad"], 2 * data @ weights)


def test_a_seed_is_an_input_in_the_shape_of_y(check):
    g, x, _ = start(2, 3, 8, declared=["batch", 3, "time"])
    y = g.MaxPool(x, kernel_shape=[2], strides=[2])
    info = check.info(g.output(y), "--gradient", f"{y},x,pick")

    assert [port["name"] for port in info["inputs"]] == ["x", "pick"]
    assert info["inputs"][1]["shape"] == ["batch", 3, "pick:2"]
    assert info["outputs"][1]["shape"] == ["batch", 3, "time"]


def test_a_seed_of_another_size_is_refused(shell):
    g, x, data = start(4, declared=["n"])
    y = g.Concat(x, x, axis=0)
    np.savez(shell.folder / "inputs.npz", x=data, seed=g.random(7))
    words = [shell.save_model(g.output(y)), "-i", "inputs.npz", "--gradient", f"{y},x,seed"]
    assert "[7]" in shell.error("run", *words)


def test_a_seed_and_an_x_can_be_pinned(run):
    g, x, data = start(3)
    factor = g.input(np.float32(0), name="factor")
    y = g.ReduceSum(g.Mul(x, factor), keepdims=0)
    del g.feeds[factor]

    pins = ["--pin", "seed=3", "--pin", "factor=2"]
    results = run(g.output(y), f"{y},x,seed", f"{y},factor,seed", flags=pins)
    assert_close(results["x_grad"], [6, 6, 6])
    assert_close(results["factor_grad"], 3 * data.sum())


def test_a_gradient_has_a_gradient(run):
    g, x, data = start(5)
    y = g.Sin(x)
    direction = g.random(5)
    results = run(g.output(y), f"{y},x", "second=x_grad,x,direction", direction=direction)
    assert_close(results["second"], -np.sin(data) * direction)


@pytest.mark.parametrize("sizes", [(3, 3), (1, 3), (3, 1), (1, 0), (0, 0)])
@pytest.mark.parametrize("names", ["nm", "nn"])
def test_each_run_shows_what_was_broadcast(run, sizes, names):
    g = Graph()
    left, right = g.random(sizes[0], 2), g.random(sizes[1], 2)
    y = g.Mul(g.input(left, [names[0], 2], "left"), g.input(right, [names[1], 2], "right"))

    results = run(g.output(y), f"{y},left", f"{y},right")
    for name, own, other in (("left_grad", left, right), ("right_grad", right, left)):
        shares = other + 0 * own
        assert_close(results[name], shares.sum(0, keepdims=True) if len(own) == 1 else shares)


def test_an_empty_batch_gives_weights_no_gradient(run):
    g, x, _ = start(0, 2, 5, declared=["batch", 2, "time"])
    w, v = g.constant(g.random(4, 2, 3)), g.constant(g.random(2, 6))
    y = g.MatMul(g.MaxPool(g.Conv(x, w), kernel_shape=[2]), v)

    results = run(g.output(y), f"{y},x", f"{y},{w}", f"{y},{v}")
    assert_close(results["x_grad"], np.zeros((0, 2, 5)))
    assert_close(results[f"{w}_grad"], np.zeros((4, 2, 3)))
    assert_close(results[f"{v}_grad"], np.zeros((2, 6)))


def test_sizes_may_depend_on_data(run):
    g, x, data = start(9)
    picked = g.Gather(x, g.NonZero(g.Greater(x, 0.0)))
    y = g.ReduceMean(g.Mul(picked, g.Compress(x, g.Greater(x, 0.0))))
    assert_close(run(g.output(y), f"{y},x")["x_grad"], 2 * data.clip(0) / np.sum(data > 0))


def test_operators_off_the_path_or_on_integers_need_no_rule(run):
    g, x, data = start(3, 3)
    other = g.input(g.random(3, 3))
    place = g.Cast(g.ArgMax(g.Hardmax(x), axis=1), to=TensorProto.FLOAT)
    flat = g.Sum(g.EyeLike(x), g.RandomNormalLike(x), g.RandomUniformLike(x), g.Det(other))
    y = g.Add(g.Mul(x, place), flat)

    results = run(g.output(y, g.Det(x)), f"{y},x", f"unrelated={place},{other}")
    assert_close(results["x_grad"], data.argmax(1)[:, None] + np.zeros(3))
    assert_close(results["unrelated"], np.zeros((3, 3)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_gradient_has_the_dtype_of_x(run, dtype):
    g, x, data = start(2, 4, dtype=dtype)
    mean = g.ReduceMean(g.Mul(x, x), [1])
    y = g.Mul(g.Cast(mean, to=TensorProto.FLOAT), 3.0)
    assert_close(run(g.output(y), f"{y},x")["x_grad"], 1.5 * data, dtype, rtol=1e-3)


def test_operators_that_are_defined_by_others_have_gradients(run):
    g, x, _ = start(2, 3)
    weights = g.random(4, 3)
    y = g.FusedMatMul(x, weights, transB=1, alpha=0.5, domain="com.microsoft")
    seed = g.random(2, 4)
    assert_close(run(g.output(y), f"{y},x,seed", seed=seed)["x_grad"], 0.5 * seed @ weights)


def test_a_gradient_streams(shell):
    g, x, data = start(1, 2, 40, declared=[1, 2, "time"])
    y = g.Tanh(x)
    words = [shell.save_model(g.output(y)), "-i", shell.save_array("x.npy", data)]
    words += ["--gradient", f"{y},x", "--axis", "time", "--chunk", 7]
    assert_close(shell.outputs(*words, command="stream")["x_grad"], 1 - np.tanh(data) ** 2)


def test_the_backward_graph_is_optimized(check):
    g, x, _ = start(1, 4, 8, 8, declared=["batch", 4, 8, 8])
    y = g.Conv(g.Conv(x, g.random(4, 4, 3, 3), strides=[2, 2]), g.random(4, 4, 1, 1))
    ops = check.info(g.output(y), "--gradient", f"{y},x,seed")["optimized_ops"]

    assert ops["ConvTranspose"] == 2
    assert set(ops) <= {"Conv", "ConvTranspose", "Transpose"}


def test_a_node_takes_the_gradient_at_what_it_is_fed(run):
    g, x, data = start(3)
    z = g.input(g.random(3), name="z")
    y = g.Mul(g.Mul(x, x), z)
    other_x, other_z = g.random(3), g.random(3)

    def gradient(*fed):
        return g.Gradient(*fed, xs=["x"], zs=["z"], y=y, domain=TRAINING)

    cases = {
        gradient(g.input(other_x), other_z): 2 * other_x * other_z,
        gradient(x, other_z): 2 * data * other_z,
        gradient(z, x): 2 * g.feeds[z] * data,
        gradient(x, x): 2 * data * data,
    }
    results = run(g.output(*cases))
    for name, expected in cases.items():
        assert_close(results[name], expected)


def test_a_node_holds_its_variables_apart(run):
    g, x, data = start(3)
    hidden = g.Exp(x)
    y = g.Mul(x, hidden)
    by_both = g.Gradient(x, hidden, xs=["x", hidden], y=y, outputs=2, domain=TRAINING)
    _, by_second = g.Gradient(
        x, hidden, xs=["x", hidden], y=y, outputs=[False, True], domain=TRAINING
    )

    results = run(g.output(*by_both, by_second))
    assert_close(results[by_both[0]], np.exp(data))
    assert_close(results[by_both[1]], data)
    assert_close(results[by_second], data)


def branch(g, x):
    body = g.body()
    body.output(body.Neg(x))
    return g.If(g.input(np.bool_(True)), then_branch=body, else_branch=body)


def statistic(g, x):
    return g.LayerNormalization(x, g.random(3), outputs=2)[1]


def quantized(g, x):
    return g.DequantizeLinear(g.Transpose(g.QuantizeLinear(x, 0.1)), 0.1)


@pytest.mark.parametrize(
    ("make", "fragments"),
    [
        (lambda g, x: g.Det(x), ['the Det that makes "Det_', "no gradient for Det"]),
        (branch, ["no gradient for If"]),
        (quantized, ["no gradient for DequantizeLinear"]),
        (statistic, ["LayerNormalization", "its output 1"]),
        (lambda g, x: g.Dropout(x, 0.5, True), ["Dropout", "training mode"]),
        (lambda g, x: g.ReduceSum(x, g.input([0])), ["ReduceSum", "axes that are constant"]),
        (lambda g, x: g.Reshape(x, g.input([9], ["rank"])), ["ranks that are known"]),
        (lambda g, x: g.Resize(x, None, g.Reshape(g.ReduceMax(x), [1]), axes=[0]), ["its scales"]),
        (lambda g, x: g.ArgMax(x), ["is int64, but only floats"]),
        (lambda g, x: g.ScatterND(x, [[0]], g.random(1, 3), reduction="max"), ["reduction"]),
    ],
)
def test_a_path_without_a_gradient_is_refused(shell, make, fragments):
    g, x, _ = start(3, 3)
    y = make(g, x)
    message = shell.error("info", shell.save_model(g.output(y)), "--gradient", f"{y},x")
    assert all(fragment in message for fragment in fragments), message


@pytest.mark.parametrize(
    ("words", "fragment"),
    [
        (["x,absent"], 'needs "absent"'),
        (["absent,x"], 'needs "absent"'),
        (["x=x,x"], '"x" is taken; give the gradient another'),
        (["x,x", "x,x,seed"], '"x_grad" is taken'),
        (["x,x,x"], '"x" is taken; give the seed another'),
        (["same=x,x,same"], '"same" is taken; give the seed another'),
    ],
)
def test_names_are_checked(shell, words, fragment):
    flags = [f"--gradient={word}" for word in words]
    assert fragment in shell.error("info", shell.save_echo([3]), *flags)


@pytest.mark.parametrize("word", ["x", "x,", ",x", "=x,x", "x,x,", "x,x,seed,more"])
def test_the_flag_s_form_is_checked(shell, word):
    assert "[NAME=]Y,X[,SEED]" in shell("info", "m.onnx", "--gradient", word, status=2).stderr


@pytest.mark.parametrize(
    ("attrs", "fragment"),
    [
        ({"xs": ["x", "x"], "y": "x"}, "an input for each"),
        ({"xs": ["absent"], "y": "x"}, '"absent"'),
        ({"xs": ["x"], "y": ""}, "is missing"),
        ({"xs": ["x"], "y": "result"}, "cycle"),
        ({"xs": ["x"]}, '"y"'),
    ],
)
def test_a_malformed_node_is_refused(check, attrs, fragment):
    g, x, _ = start(3)
    g.domains[TRAINING] = 1
    g.nodes.append(helper.make_node("Gradient", [x], ["result"], domain=TRAINING, **attrs))
    check.refuses(g.output("result"), fragment)
