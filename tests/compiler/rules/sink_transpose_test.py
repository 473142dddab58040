"""The rules that merge Transposes and sink them. A pair that meets cancels."""

import numpy as np
import pytest
from graphs import Graph

THERE, BACK = [0, 3, 1, 2], [0, 2, 3, 1]


def start():
    """A graph, and its input transposed to [batch, 6, 4, 5]."""
    g = Graph()
    return g, g.Transpose(g.input(g.random(2, 4, 5, 6), ["batch", 4, 5, 6]), perm=THERE)


@pytest.mark.parametrize(
    ("below", "op", "operation", "back"),
    [
        ("elementwise", "Mul", lambda g, x: g.Mul(g.random(6, 1, 1), x), BACK),
        ("elementwise", "Sub", lambda g, x: g.Sub(x, g.random(4, 5)), BACK),
        ("concat", "Concat", lambda g, x: g.Concat(x, x, axis=-3), BACK),
        ("slice", "Slice", lambda g, x: g.Slice(x, [1, -1], [5, 0], [1, -1], [2, -1]), BACK),
        ("slice", "Slice", lambda g, x: g.Slice(x, [0, 2], [1, 5]), BACK),
        ("pad", "Pad", lambda g, x: g.Pad(x, [0, 1, 2, 0, 0, 0, 1, 3], mode="edge"), BACK),
        ("pad", "Pad", lambda g, x: g.Pad(x, [1, 2], 0.5, [-1]), BACK),
        ("split", "Split", lambda g, x: g.Split(x, [2, 4], axis=1, outputs=2)[1], BACK),
        ("gather", "Gather", lambda g, x: g.Gather(x, [3, 0], axis=1), BACK),
        ("gather", "Gather", lambda g, x: g.Gather(x, 3, axis=2), [0, 2, 1]),
        ("resize", "Resize", lambda g, x: g.Resize(x, None, [1.0, 1.0, 2.0, 3.0]), BACK),
        ("reduce", "ReduceMax", lambda g, x: g.ReduceMax(x, [-1]), BACK),
        ("reduce", "ReduceSum", lambda g, x: g.ReduceSum(x, [0, 2], keepdims=0), [1, 0]),
        ("reshape", "Sin", lambda g, x: g.Sin(g.Unsqueeze(x, [0])), [0, 1, 3, 4, 2]),
    ],
)
def test_a_transpose_sinks_to_meet_its_inverse(check, below, op, operation, back):
    g, x = start()
    g.output(g.Transpose(operation(g, x), perm=back))
    check.fires(g, f"sink-transpose-below-{below}", {op: 1}, also=[[g.random(3, 4, 5, 6)]])


@pytest.mark.parametrize(
    "operation",
    [
        lambda g, x: g.Add(x, g.input(g.random(2, 6, 4, 5), ["batch", 6, 4, 5])),
        lambda g, x: g.Add(x, g.random(3, 1, 1, 1, 1)),
        lambda g, x: g.Concat(x, g.input(g.random(2, 3, 4, 5)), axis=1),
        lambda g, x: g.Slice(x, [1], [3], g.input(np.array([2]))),
        lambda g, x: g.Gather(x, [[0, 1], [1, 0]], axis=1),
        lambda g, x: g.Reshape(x, [0, 24, 5]),
        lambda g, x: g.ArgMax(x, axis=1),
    ],
)
def test_a_transpose_stays_where_sinking_is_wrong_or_no_gain(check, operation):
    g, x = start()
    rules = check.info(g.output(operation(g, x)))["rules"]
    assert not [
        rule for rule, count in rules.items() if count and rule.startswith("sink-transpose")
    ]
    check(g)


def test_transposes_merge_and_an_idle_one_goes(check):
    g, x = start()
    check.fires(g.output(g.Transpose(x, perm=THERE)), "merge-transposes", {"Transpose": 1})

    g = Graph()
    check.fires(g.output(g.Transpose(g.input(g.random(2, 3)), perm=[0, 1])), "idle-transpose", {})


@pytest.mark.parametrize("size", [1, 3])
def test_a_value_plus_its_own_transpose_comes_to_rest(check, size):
    g = Graph()
    x = g.input(g.random(size, size))
    g.output(g.Add(x, g.Transpose(x)))
    assert max(check.info(g)["rules"].values()) <= 2
    check(g)


def test_values_in_a_channels_last_region_can_be_verified(check):
    g = Graph()
    x = g.input(g.random(1, 3, 6, 7))
    for _ in range(4):
        x = g.MaxPool(g.Relu(g.Conv(x, g.random(3, 3, 1, 1))), kernel_shape=[2, 2])

    result = check.command("test", check.write(g.output(x)), "--verify")
    assert result.returncode == 0, result.stdout
    assert "values compared: 8)" in result.stdout


def test_a_mask_whose_length_depends_on_data_does_not_end_a_region(check):
    g = Graph()
    x = g.Compress(g.input(g.random(1, 4, 6)), g.input(np.arange(6) != 2), axis=2)
    mask = g.Sigmoid(g.ReduceMax(x, [1]))
    masked = g.Mul(g.Conv(x, g.random(4, 4, 1)), mask)
    g.output(g.Conv(masked, g.random(4, 4, 1)))
    assert check.info(g)["optimized_ops"]["Transpose"] == 2
    check(g)
