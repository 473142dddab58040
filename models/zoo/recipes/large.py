"""A model with more than 2 GiB of seeded weights, which no single protobuf message can hold."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper

from models.zoo.catalog import Entry
from models.zoo.reference import Arrays

WIDTH = 1024
BLOCK_ROWS = 1024

# Small integers sum exactly in any order, so one wrong weight shows in the result.
LARGEST_WEIGHT = 8

# A table of 2.06 GiB, so that its own length and the offset of the next tensor both pass 2^31.
TABLE_ROWS = 528 * BLOCK_ROWS


def generate(entry: Entry, path: Path) -> list[Arrays]:
    """Projects rows of a table. The data sets take its two ends, and rows from all over it."""
    rng = np.random.default_rng(0)
    with path.with_suffix(".data").open("wb") as file:
        weights = [
            _write_matrix(file, "table", TABLE_ROWS, rng),
            _write_matrix(file, "projection", WIDTH, rng),
        ]

    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "rows"], ["vectors"]),
            helper.make_node("MatMul", ["vectors", "projection"], ["projected"]),
        ],
        entry.name,
        [helper.make_tensor_value_info("rows", TensorProto.INT64, ["count"])],
        [helper.make_tensor_value_info("projected", TensorProto.FLOAT, ["count", WIDTH])],
        weights,
    )
    opsets = [helper.make_opsetid("", 18)]
    onnx.save(helper.make_model_gen_version(graph, opset_imports=opsets), path)
    return [{"rows": np.linspace(0, TABLE_ROWS - 1, count, dtype=np.int64)} for count in (2, 512)]


def _write_matrix(file: BinaryIO, name: str, rows: int, rng: np.random.Generator) -> TensorProto:
    offset = file.tell()
    for _ in range(rows // BLOCK_ROWS):
        block = rng.integers(-LARGEST_WEIGHT, LARGEST_WEIGHT + 1, (BLOCK_ROWS, WIDTH), np.int8)
        file.write(block.astype(np.float32).tobytes())

    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[rows, WIDTH])
    tensor.data_location = TensorProto.EXTERNAL
    place = {"location": Path(file.name).name, "offset": offset, "length": file.tell() - offset}
    for key, value in place.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor
