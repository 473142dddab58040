"""Values of every kind cross between Python and C unchanged."""

import ml_dtypes
import numpy as np
import pytest
from graphs import FLOATS, INTEGERS, Graph, Optional, Sequence, edge_values, strings

import runnel

ML = "ai.onnx.ml"


def run(graph, *values):
    session = runnel.InferenceSession(graph.model().SerializeToString())
    return session.run(None, dict(zip(graph.feeds, values, strict=False)))


def echo(value, dtype, rank=1):
    g = Graph()
    g.output(g.Identity(g.input(np.zeros((), dtype), [None] * rank)))
    return run(g, value)[0]


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_arrays_and_lists_of_each_dtype(dtype):
    values = edge_values(dtype)
    assert_same(echo(values, dtype), values)
    assert_same(echo(values.tolist(), dtype), values)
    assert_same(echo([], dtype), values[:0])
    assert_same(echo(values[3].item(), dtype, rank=0), np.asarray(values[3]))


@pytest.mark.parametrize(
    "lay_out",
    [
        np.asfortranarray,
        lambda array: np.repeat(array, 2, 1)[:, ::2],
        lambda array: array[::-1].copy()[::-1],
        lambda array: array.astype(">f4"),
        lambda array: np.frombuffer(b"." + array.tobytes(), "f4", offset=1).reshape(2, 3),
    ],
)
def test_any_layout_gives_the_same_result(lay_out):
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert_same(echo(lay_out(array), np.float32, rank=2), array)


@pytest.mark.parametrize(
    ("dtype", "values", "seen_as"),
    [
        (ml_dtypes.bfloat16, [1.5, -256], np.float32),
        (ml_dtypes.float8_e4m3fn, [1.5, -448], np.float32),
        (ml_dtypes.int4, [-8, 7], np.int8),
        (ml_dtypes.uint4, [0, 15], np.uint8),
    ],
)
def test_dtypes_that_numpy_lacks_are_seen_as_wider_ones(dtype, values, seen_as):
    for given in values, np.array(values, seen_as), np.array(values, dtype):
        assert_same(echo(given, dtype), np.array(values, seen_as))


@pytest.mark.parametrize(
    ("value", "dtype", "message"),
    [
        ([1.5], np.int64, "cannot hold 1.5"),
        ([np.nan], np.int32, "NaN"),
        ([256], np.uint8, "256 out of bounds"),
        ([-1], np.uint64, "-1 out of bounds"),
        ([8], ml_dtypes.int4, "cannot hold 8"),
        ([2], bool, "cannot hold 2"),
        (["1"], np.float32, "needs float32"),
        ([None], np.float32, "needs float32"),
        (np.zeros(1, complex), np.float32, "not complex128"),
        ([[1], [1, 2]], np.float32, "inhomogeneous"),
        ([1], object, "needs strings, not int"),
    ],
)
def test_what_the_dtype_cannot_hold_is_refused(value, dtype, message):
    with pytest.raises(runnel.InputError, match=f'^input "input_0_0": .*{message}'):
        echo(value, dtype)


def test_strings():
    words = [["", "é🙂"], ["a\0b", "\udcff"]]
    for given in words, strings(words), np.array(words):
        assert_same(echo(given, object, rank=2), strings(words))

    assert_same(echo([b"caf\xc3\xa9"], object), strings(["café"]))
    assert_same(echo("one", object, rank=0), strings("one"))
    assert_same(echo([], object), strings([]))


def test_a_sequence_is_a_list():
    g = Graph()
    g.output(g.SequenceInsert(g.container(Sequence([g.random(2)])), np.float32([9])))

    (items,) = run(g, [np.float32([1, 2]), [3]])
    assert [item.tolist() for item in items] == [[1, 2], [3], [9]]
    assert len(run(g, [])[0]) == 1
    with pytest.raises(runnel.InputError, match="needs a list"):
        run(g, np.float32([1]))


def test_an_empty_optional_is_none():
    g = Graph()
    g.output(g.Identity(g.container(Optional(g.random(2)))))

    assert run(g) == run(g, None) == [None]
    assert_same(run(g, [1, 2])[0], np.float32([1, 2]))


@pytest.mark.parametrize(("kind", "keys"), [("string", ["a", "b"]), ("int64", [4, 9])])
def test_a_map_is_a_dict(kind, keys):
    g = Graph()
    given = g.container({keys[0]: 1.0})
    row = g.DictVectorizer(given, domain=ML, **{f"{kind}_vocabulary": keys})
    g.output(g.ZipMap(row, domain=ML, **{f"classlabels_{kind}s": keys}))

    assert run(g, {keys[1]: 0.5}) == [[{keys[0]: 0, keys[1]: 0.5}]]
    assert run(g, {}) == [[dict.fromkeys(keys, 0)]]
