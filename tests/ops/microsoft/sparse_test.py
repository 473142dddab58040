"""SparseAttention, against ONNX Runtime."""

import numpy as np
import pytest
from microsoft import microsoft
from movement import Case
from onnxruntime import OrtValue
from oracle import reference_session

HEADS, SHARED, SIZE, BLOCK, BLOCKS = 4, 2, 16, 16, 3


def layouts(g, count):
    """Random blocks below the diagonal, and those on it, as compressed rows."""
    shown = np.tril(g.rng.random((count, BLOCKS, BLOCKS)) < 0.5) | np.eye(BLOCKS, dtype=bool)
    starts = np.pad(shown.sum(2).cumsum(1), [(0, 0), (1, 0)])
    columns = np.full((count, starts.max()), -1)
    for row, layout in zip(columns, shown, strict=True):
        row[: layout.sum()] = layout.nonzero()[1]
    return np.int32(starts), np.int32(columns)


def sparse_attention(g, tokens, totals, lists, **attrs):
    batch, widths = len(totals), [heads * SIZE for heads in (HEADS, SHARED, SHARED)]
    operands = [
        g.input(g.random(batch, tokens, width), ["batch", "tokens", width]) if width else None
        for width in g.pick([widths, [sum(widths), 0, 0]])
    ]
    for name in ("keys", "values"):
        past = g.random(batch, SHARED, BLOCK * BLOCKS, SIZE)
        past *= np.arange(BLOCK * BLOCKS)[:, None] < np.reshape(totals, (-1, 1, 1, 1)) - tokens
        operands.append(g.input(past, name=name))

    operands += [*lists, g.input(np.int32(max(totals))), g.input(np.int32(totals))]
    if attrs.get("do_rotary"):
        angles = g.random(BLOCK * BLOCKS, SIZE // 2)
        operands += [np.cos(angles), np.sin(angles)]
    attrs = {"num_heads": HEADS, "kv_num_heads": SHARED, "sparse_block_size": BLOCK} | attrs
    return g.output(*microsoft(g, "SparseAttention", *operands, outputs=3, **attrs))


def in_shared_buffers(g):
    """ONNX Runtime needs each present to be its past."""
    session = reference_session(g.model())
    values = {name: OrtValue.ortvalue_from_numpy(array.copy()) for name, array in g.feeds.items()}
    binding = session.io_binding()
    for name, value in values.items():
        binding.bind_ortvalue_input(name, value)

    result, *presents = (output.name for output in g.outputs)
    binding.bind_output(result)
    for present, past in zip(presents, ("keys", "values"), strict=True):
        binding.bind_ortvalue_output(present, values[past])
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


def test_prompts_and_steps_with_each_heads_own_blocks(check):
    for seed in range(30):
        g = Case(seed, opsets=[17])
        length = g.between(2, BLOCK * BLOCKS)
        tokens, totals = g.pick([length, 1]), [length] * 2
        attrs = {"do_rotary": g.between(0, 1), "rotary_interleaved": g.between(0, 1)}
        sparse_attention(g, tokens, totals, layouts(g, g.pick([1, 2, 4])), **attrs)
        check.add(g, in_shared_buffers(g))
    check.run()


@pytest.mark.parametrize(
    ("starts", "block_size", "message"),
    [
        ([[0, 1]], BLOCK, "does not reach token 19"),
        ([[0, 1, 4]], BLOCK, "points outside"),
        ([[0, -1, 2]], BLOCK, "points outside"),
        ([[0, 1, 2]] * 2, BLOCK, "a row for each layout"),
        ([[0, 1, 2]], 0, "sparse_block_size"),
    ],
)
def test_lists_that_do_not_fit_are_refused(check, starts, block_size, message):
    lists = np.int32(starts), np.int32([[0, 1, -1]])
    g = sparse_attention(Case(0, opsets=[17]), 1, [20], lists, sparse_block_size=block_size)
    check.refuses(g, message)
