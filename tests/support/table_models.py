"""Models that give back the columns of a table, so that tests see what was read."""

import numpy as np
from graphs import Graph
from onnx import helper


def echo(rows="rows", **columns):
    """Each column is a dtype, or that and a width. The output of `a` is `a2`."""
    g = Graph()
    for name, kind in columns.items():
        dtype, width = kind if isinstance(kind, tuple) else (kind, 1)
        g.input(np.zeros((), dtype), [rows, width], name)
        g.nodes.append(helper.make_node("Identity", [name], [f"{name}2"]))
        g.output(f"{name}2")
    return g
