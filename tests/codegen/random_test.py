"""Compiled random graphs and streams give the library's bits. RUNNEL_COMPILED sets how many."""

import os

import pytest
from build_folder import IS_SANITIZED
from compiled import check_sized, check_streamed, check_whole
from random_graphs import RandomGraph
from random_streams import MOST_FRAMES, random_case

COUNT = int(os.environ.get("RUNNEL_COMPILED", "1" if IS_SANITIZED else "3"))
FIRST = int(os.environ.get("RUNNEL_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + COUNT)
MODES = [(), ("--isa=scalar",), (), ("--no-optimize",), ()]

# This stream's Pad first sees its border at a flush, and its plan then takes more memory.
PADS_AT_THE_FLUSH = 294

# Only these many are built with -O2, which takes far longer.
OPTIMIZED_SHARE = 20


def sizes_in(graph, feeds):
    return {
        dim.dim_param: size
        for port in graph.inputs
        for dim, size in zip(port.type.tensor_type.shape.dim, feeds[port.name].shape, strict=True)
        if dim.dim_param
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_has_the_librarys_bits(shell, seed):
    graph = RandomGraph(seed)
    model = shell.save_model(graph)
    mode = MODES[seed % len(MODES)]
    options = {"is_optimized": seed % OPTIMIZED_SHARE == OPTIMIZED_SHARE - 1}

    other = {port.name: feed for port, feed in zip(graph.inputs, graph.other_feeds, strict=True)}
    data_sets = [(feeds, sizes_in(graph, feeds)) for feeds in (graph.feeds, other, graph.feeds)]
    if seed % 2 == 1 and data_sets[0][1]:
        check_sized(shell, model, data_sets, *mode, **options)
    else:
        check_whole(shell, model, graph.feeds, *mode, **options)


@pytest.mark.parametrize("seed", sorted({*SEEDS, PADS_AT_THE_FLUSH}))
def test_a_random_stream_has_the_librarys_bits(shell, seed):
    graph, signals = random_case(seed)
    axes = {name: 2 for name, feed in graph.feeds.items() if feed.ndim == 3}
    flags = "--axis=time", f"--capacity={MOST_FRAMES}", *MODES[seed % len(MODES)]
    flags += ("--quantum=3",) if seed % 3 == 0 else ()

    is_optimized = seed % OPTIMIZED_SHARE == OPTIMIZED_SHARE - 1
    check_streamed(shell, shell.save_model(graph), signals, axes, *flags, is_optimized=is_optimized)
