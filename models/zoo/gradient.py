"""Compares the gradient of ResNet-18's best class by its input with PyTorch's.

In float32, rounding puts a few Relus and MaxPools on the other side of their kinks, in PyTorch too.
Each of those changes a patch of the gradient by far more than rounding does. So every element is
compared in float64, on the same weights, and the file itself is judged by its typical element.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from models.zoo.catalog import ZooError, find_entry, prepared_case
from models.zoo.reference import Array, Arrays
from models.zoo.runnel import Runnel

MODEL = "resnet18"

# Errors are relative to the mean size of the gradient's elements.
WORST_IN_FLOAT64 = 1e-10
MEDIAN_IN_FLOAT32 = 1e-5


def compare_gradients() -> str:
    case = prepared_case(MODEL)
    logits = case.outputs(1)["logits"]
    seed = np.eye(logits.shape[1], dtype=np.float32)[logits.argmax(axis=1)]

    singles = {"image": case.inputs(1)["image"], "seed": seed}
    median = np.median(_errors(case.model, _pretrained(), singles))

    doubles = {name: array.astype(np.float64) for name, array in singles.items()}
    widened = _widened(onnx.load(case.model))
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(widened, path := Path(scratch) / "model.onnx")
        worst = _errors(path, _with_weights_of(widened), doubles).max()

    sentence = (
        f"over {len(seed)} images, ResNet-18's gradient is at most {worst:.1e} from PyTorch's in "
        f"float64, and a median of {median:.1e} in float32"
    )
    if not (worst <= WORST_IN_FLOAT64 and median <= MEDIAN_IN_FLOAT32):
        raise ZooError(sentence)
    return sentence


def _errors(path: Path, network: Any, inputs: Arrays) -> Array:
    import torch

    image = torch.tensor(inputs["image"], requires_grad=True)
    theirs = torch.autograd.grad(network(image), image, torch.tensor(inputs["seed"]))[0].numpy()
    ours = Runnel(path, "--gradient", "logits,image,seed").run(inputs)["image_grad"]
    return np.asarray(np.abs(ours - theirs) / np.abs(theirs).mean())


def _pretrained() -> Any:
    import timm

    return timm.create_model(f"hf_hub:{find_entry(MODEL).source}", pretrained=True).eval()


def _widened(model: onnx.ModelProto) -> onnx.ModelProto:
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.DOUBLE
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            doubles = numpy_helper.to_array(weight).astype(np.float64)
            weight.CopyFrom(numpy_helper.from_array(doubles, weight.name))
    return model


def _with_weights_of(model: onnx.ModelProto) -> Any:
    """The exporter folded each BatchNorm into its convolution, and rounded the result."""
    import torch

    network = _pretrained().double()
    for name, module in list(network.named_modules()):
        if isinstance(module, torch.nn.BatchNorm2d):
            network.set_submodule(name, torch.nn.Identity())

    weights = {weight.name: numpy_helper.to_array(weight) for weight in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv":
            conv = network.get_submodule(node.input[1].partition(".")[2].removesuffix(".weight"))
            conv.weight, conv.bias = (
                torch.nn.Parameter(torch.tensor(weights[name])) for name in node.input[1:]
            )
    return network
