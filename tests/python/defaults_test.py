"""An input that has a default may be fed at any run."""

import numpy as np
import onnx
import pytest
from graphs import Graph

import runnel


def with_default(g, value, name, shape=None):
    g.weights.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return g.input(value, shape, name)


def load(g, options=None):
    return runnel.InferenceSession(g.model().SerializeToString(), options)


def affine():
    g = Graph()
    gain = with_default(g, np.float32([2, 3]), "gain", ["n"])
    x = g.input(g.random(2), ["n"], "x")
    return g.output(g.Add(g.Mul(x, gain), with_default(g, np.float32(10), "offset")))


def result(session, **feed):
    return session.run(None, feed)[0].tolist()


def test_defaults_are_listed_apart():
    session = load(affine())
    assert [port.name for port in session.get_inputs()] == ["x"]
    assert session.get_overridable_initializers() == [
        runnel.NodeArg("gain", "tensor(float)", ["n"]),
        runnel.NodeArg("offset", "tensor(float)", []),
    ]


def test_a_value_holds_for_one_run():
    session = load(affine())
    assert result(session, x=[1, 1], offset=20) == [22, 23]
    assert result(session, x=[1, 1], offset=30) == [32, 33]
    assert result(session, x=[1, 1], gain=[4, 5]) == [14, 15]
    assert result(session, offset=0, gain=[4, 5, 6], x=[1, 1, 2]) == [4, 5, 12]
    assert result(session, x=[1, 1], gain=None) == [12, 13]


def test_a_fed_default_may_differ_from_an_axis_of_the_same_name():
    assert result(load(affine()), x=[1, 2], gain=[5]) == [15, 20]


def test_a_wrong_value_is_refused_and_leaves_the_default():
    session = load(affine())
    with pytest.raises(runnel.InputError, match='input "offset" has rank 1'):
        result(session, x=[1, 1], offset=[1, 2])
    assert result(session, x=[1, 1]) == [12, 13]


def test_values_build_no_graph_of_their_own():
    session = load(affine(), runnel.SessionOptions(memory_limit=1 << 20, intra_op_num_threads=1))
    for offset in range(300):
        assert result(session, x=[0, 0], offset=offset) == [offset, offset]


def test_a_default_may_settle_shapes_and_branches():
    g = Graph()
    x = g.input(g.random(6), name="x")
    shape = with_default(g, [2, 3], "shape")

    then, otherwise = g.body(), g.body()
    then.output(then.Reshape(x, shape))
    otherwise.output(otherwise.Reshape(otherwise.Neg(x), shape))
    g.output(g.If(with_default(g, True, "keeps"), then_branch=then, else_branch=otherwise))

    session, x = load(g), [1, 2, 3, 4, 5, 6]
    assert session.get_outputs()[0].shape == [2, 3]
    assert result(session, x=x, shape=[3, 2]) == [[1, 2], [3, 4], [5, 6]]
    assert result(session, x=x, keeps=False) == [[-1, -2, -3], [-4, -5, -6]]


def test_a_pinned_default_cannot_be_fed():
    options = runnel.SessionOptions()
    options.pin_input("gain", [1.0, 1.0])
    session = load(affine(), options)

    assert [port.name for port in session.get_overridable_initializers()] == ["offset"]
    assert result(session, x=[1, 2], offset=1) == [2, 3]
    with pytest.raises(runnel.InputError, match='no input "gain"'):
        result(session, x=[1, 2], gain=[1, 1])


@pytest.mark.parametrize("shape", [(1,), (1, 1, 1)])
def test_one_element_serves_for_a_scalar(shape):
    one = np.ones(shape, np.float32)
    assert result(load(affine()), x=[1, 1], offset=one) == [3, 4]

    options = runnel.SessionOptions()
    options.pin_input("offset", one)
    assert result(load(affine(), options), x=[1, 1]) == [3, 4]


@pytest.mark.parametrize("windows", [None, {"x": (1, 1)}], ids=["derived", "in steps"])
def test_a_stream_takes_a_value_in_place_of_a_default(windows):
    g = Graph()
    x = g.Mul(g.input(np.float32([1]), ["time"], "x"), with_default(g, np.float32(2), "gain"))
    g.output(g.Add(x, with_default(g, np.float32(10), "offset")))
    session = runnel.InferenceSession(g.model().SerializeToString())

    def streamed(**inputs):
        stream = runnel.Stream(session, "time", inputs=inputs, windows=windows)
        return stream.push(np.float32([1, 2]))[0].ravel().tolist()

    assert streamed() == [12, 14]
    assert streamed(offset=np.float32([100])) == [102, 104]
    assert streamed(gain=3, offset=0) == [3, 6]
