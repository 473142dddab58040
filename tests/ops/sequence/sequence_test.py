"""Sequences and optionals, alone and through If and Loop."""

import numpy as np
import pytest
from graphs import Graph, Optional, Sequence, strings


def data(g, *shape, dtype):
    if dtype is str:
        return strings(g.random(*shape, dtype=np.int64).astype(str))
    return g.random(*shape, dtype=dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.bool_, str])
def test_random_edits(check, dtype):
    for seed in range(15):
        g = Graph(seed=seed)
        pieces = [g.input(data(g, n, 2, dtype=dtype)) for n in (1, 3, 2)]
        sequence, length = g.SequenceConstruct(*pieces), 3

        for _ in range(6):
            position = np.int64(g.rng.integers(-length, length))
            position = [None, position, g.input(position)][g.rng.integers(3)]
            if length > 1 and g.rng.random() < 0.4:
                sequence, length = g.SequenceErase(sequence, position), length - 1
            else:
                piece = data(g, int(g.rng.integers(1, 4)), 2, dtype=dtype)
                sequence, length = g.SequenceInsert(sequence, piece, position), length + 1
            g.output(g.SequenceAt(sequence, g.input(np.int32(g.rng.integers(-length, length)))))

        g.output(sequence, g.SequenceLength(sequence), g.ConcatFromSequence(sequence, axis=0))
        check.add(g)
    check.run()


@pytest.mark.parametrize("dtype", [np.float32, np.int32, str])
def test_splitting_and_joining(check, dtype):
    for axis in range(-3, 3):
        g = Graph()
        array = data(g, 5, 5, 5, dtype=dtype)
        for x in (g.input(array, ["a", "b", "c"]), g.constant(array)):
            for sizes in (2, 5, 7, [1, 4], g.input(np.array([2, 2, 1]))):
                pieces = g.SplitToSequence(x, sizes, axis=axis)
                g.output(pieces, g.ConcatFromSequence(pieces, axis=axis))
            for keepdims in (0, 1):
                pieces = g.SplitToSequence(x, axis=axis, keepdims=keepdims)
                g.output(pieces, g.ConcatFromSequence(pieces, axis=-axis - 1, new_axis=1))
        check.add(g)
    check.run()


def test_shapes_are_followed_through_sequences(check):
    g = Graph()
    rows = g.SplitToSequence(g.input(g.random(2, 4), ["n", 4]), keepdims=0)
    g.output(g.SequenceAt(rows, 0), g.ConcatFromSequence(rows, axis=1, new_axis=1), rows)

    described = [(port["dtype"], port["shape"]) for port in check.info(g)["outputs"]]
    assert described == [("float32", [4]), ("float32", [4, "n"]), ("sequence(float32)", ["n"])]


def test_a_loop_appends_items_of_changing_shape(check):
    g = Graph()
    body = g.body()
    turn, condition = body.input(np.int64(0)), body.input(np.True_)
    so_far = body.container(Sequence([strings("")]))
    numbers = body.Cast(body.Shape(body.Range(0, turn, 1)), to=8)
    item = body.StringConcat(numbers, body.Cast(body.Range(-1, turn, 1), to=8))
    body.output(body.Identity(condition), body.SequenceInsert(so_far, item))

    items = g.Loop(g.input(np.int64(40)), None, g.SequenceEmpty(dtype=8), body=body)
    check(g.output(items), also=[[np.array(0)], [np.array(3)]])


def test_branches_give_sequences(check):
    g = Graph()
    given = g.container(Sequence([g.random(2), g.random(3, 1)]))
    one, other = g.body(), g.body()
    one.output(one.SequenceInsert(given, one.Neg(one.SequenceAt(given, 1))))
    other.output(other.SequenceErase(given, 0))
    g.output(g.If(g.input(np.True_), then_branch=one, else_branch=other), g.Identity(given))
    check(g, also=[[g.feeds[given], np.array(False)]])


def test_a_body_is_mapped_over_items(check):
    g = Graph()
    first, second = (Sequence(g.random(n) for n in (1, 4, 2)) for _ in range(2))
    body = g.body()
    x, y, scale = (body.input(g.random(1), [None]) for _ in range(3))
    body.output(body.Mul(body.Add(x, y), scale), body.Shape(x))

    inputs = g.container(first), g.container(second), g.input(g.random(1))
    sums = Sequence((a + b) * g.feeds[inputs[2]] for a, b in zip(first, second, strict=True))
    shapes = Sequence(np.array(a.shape) for a in first)
    check(g.output(*g.SequenceMap(*inputs, body=body, outputs=2)), expected=[sums, shapes])


@pytest.mark.parametrize("is_given", [False, True])
def test_optionals(check, is_given):
    g = Graph()
    x = g.random(3)
    given = g.container(Optional(x if is_given else None), like=Optional(x))
    one, other = g.body(), g.body()
    one.output(one.OptionalGetElement(given))
    other.output(other.Identity(-x))

    chosen = g.If(g.OptionalHasElement(given), then_branch=one, else_branch=other)
    g.output(chosen, g.Optional(chosen), g.Identity(given))
    result = x if is_given else -x
    check(g, expected=[result, Optional(result), g.feeds[given]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g, s: g.SequenceAt(s, g.input(np.int64(2))), "position 2 is outside"),
        (lambda g, s: g.SequenceErase(s, -3), "position -3 is outside"),
        (lambda g, s: g.SequenceInsert(s, 1.0, 3), "position 3 is outside"),
        (lambda g, s: g.SequenceInsert(s, 1), "it mixes int64 with float32"),
        (lambda g, s: g.ConcatFromSequence(s, axis=0), "shape of item 1 does not fit"),
        (lambda g, s: g.ConcatFromSequence(g.SequenceEmpty(), axis=0), "sequence is empty"),
        (lambda g, s: g.SplitToSequence(g.SequenceAt(s, 0), [1, 2]), "add up to 3"),
        (lambda g, s: g.SplitToSequence(g.SequenceAt(s, 0), 0), "must be positive"),
        (lambda g, s: g.Neg(s), "cannot be sequence"),
    ],
)
def test_faults_are_named(check, build, message):
    g = Graph()
    g.output(build(g, g.container(Sequence([g.random(2), g.random(3, 1)]))))
    check.refuses(g, message)


def test_a_branch_cannot_insert_an_item_of_another_type(check):
    g = Graph()
    sequence = g.container(Sequence([g.random(2)]))
    inserting, keeping = g.body(), g.body()
    inserting.output(inserting.SequenceInsert(sequence, g.input(np.int8([1, 2]))))
    keeping.output(keeping.Identity(sequence))
    g.output(g.If(g.input(np.True_), then_branch=inserting, else_branch=keeping))
    check.refuses(g, "mixes")


def test_an_empty_optional_cannot_be_opened(check):
    g = Graph()
    g.output(g.OptionalGetElement(g.container(Optional(), like=Optional(g.random(1)))))
    check.refuses(g, "the optional is empty")


def test_items_of_the_wrong_type_are_refused(check):
    g = Graph()
    g.output(g.Identity(g.container(Sequence([np.zeros(1)]), like=Sequence([g.random(1)]))))
    check.refuses(g, "item 0 is float64, but the model needs float32")
