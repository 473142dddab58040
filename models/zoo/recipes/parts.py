"""Cuts a part out of another model of the zoo, to compare it apart from an unstable neighbour."""

from pathlib import Path

import onnx
from onnx.utils import Extractor

from models.zoo.catalog import Entry, prepared_case
from models.zoo.reference import Arrays, Reference


def cut(entry: Entry, path: Path, base: str, inputs: list[str], outputs: list[str]) -> list[Arrays]:
    """The nodes between these values. Its inputs are what the reference computes in the whole."""
    case = prepared_case(base)
    whole = onnx.load(case.model)
    sources = [port.name for port in whole.graph.input]

    # The extractor needs a type for each value at a cut, and shape inference does not reach all.
    whole.graph.ClearField("value_info")
    ports = {*sources, *(port.name for port in whole.graph.output)}
    whole.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        for name in inputs + outputs
        if name not in ports
    )
    extractor = Extractor(whole)

    onnx.save(extractor.extract_model(sources, inputs), path)
    upstream = Reference(path)
    data_sets = [upstream.run(case.inputs(number)) for number in case.data_sets]

    part = extractor.extract_model(inputs, outputs)
    for port in part.graph.input:
        if not port.type.tensor_type.HasField("shape"):
            for _ in range(data_sets[0][port.name].ndim):
                port.type.tensor_type.shape.dim.add()
    onnx.save(part, path)
    return data_sets
