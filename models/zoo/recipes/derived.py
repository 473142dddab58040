"""Models that ONNX Runtime's tools make from another of the zoo, whose inputs they keep."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

from models.zoo.case import Case
from models.zoo.catalog import Entry, prepared_case
from models.zoo.reference import Arrays

INT4_BLOCK_SIZE = 32


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, data_sets: list[Arrays]) -> None:
        self._remaining = iter(data_sets)

    def get_next(self) -> Arrays | None:
        return next(self._remaining, None)


def static_int8(entry: Entry, path: Path, base: str, unsigned: bool = False) -> list[Arrays]:
    """QDQ form, with a scale for each channel of the weights, calibrated on the base's inputs.

    The weights are always signed, and the activations are unless they are `unsigned`.
    """
    kinds = quantization.QuantType
    case = prepared_case(base)
    data_sets = _inputs(case)

    # The quantizer writes working files beside its input.
    with tempfile.TemporaryDirectory() as scratch:
        original = Path(scratch) / "model.onnx"
        onnx.save(onnx.load(case.model), original)
        quantization.quantize_static(
            original,
            path,
            _Calibration(data_sets),
            quant_format=quantization.QuantFormat.QDQ,
            per_channel=True,
            activation_type=kinds.QUInt8 if unsigned else kinds.QInt8,
        )
    return data_sets


def int4(entry: Entry, path: Path, base: str, accuracy_level: int | None = None) -> list[Arrays]:
    """Four-bit weights in every product with a constant, and in the embedding table.

    An `accuracy_level` of 4, as in published files, lets the products round their inputs to bytes.
    """
    case = prepared_case(base)
    quantizer = MatMulNBitsQuantizer(
        onnx.load(case.model),
        block_size=INT4_BLOCK_SIZE,
        is_symmetric=True,
        accuracy_level=accuracy_level,
        op_types_to_quantize=("MatMul", "Gather"),
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))
    return _inputs(case)


def float16(entry: Entry, path: Path, base: str) -> list[Arrays]:
    """Half precision throughout, with the inputs and outputs."""
    case = prepared_case(base)
    converted = OnnxModel(convert_float_to_float16(onnx.load(case.model)))
    converted.save_model_to_file(str(path))

    return [
        {
            name: array.astype(np.float16) if array.dtype == np.float32 else array
            for name, array in inputs.items()
        }
        for inputs in _inputs(case)
    ]


def _inputs(case: Case) -> list[Arrays]:
    return [case.inputs(number) for number in case.data_sets]
