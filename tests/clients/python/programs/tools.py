"""Packages that run a model in order to rewrite or to check it."""

import numpy as np


def use_onnxslim(files):
    """It folds constants with a session."""
    import onnx
    import onnxslim

    slimmed = onnxslim.slim(onnx.load(files / "llama/model.onnx"))
    weights = {
        weight.name: onnx.numpy_helper.to_array(weight) for weight in slimmed.graph.initializer
    }
    return [node.op_type for node in slimmed.graph.node], weights


def use_polygraphy(files):
    """It makes an output of every value in the model."""
    from polygraphy import constants
    from polygraphy.backend.onnx import BytesFromOnnx, ModifyOutputs, OnnxFromPath
    from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx

    model = ModifyOutputs(OnnxFromPath(str(files / "matte/model.onnx")), outputs=constants.MARK_ALL)
    with OnnxrtRunner(SessionFromOnnx(BytesFromOnnx(model))) as runner:
        ((name, port),) = runner.get_input_metadata().items()
        picture = np.random.default_rng(0).random(port.shape, np.float32)
        return dict(runner.infer({name: picture}))
