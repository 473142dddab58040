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


def use_optimum_optimizer(files):
    """It calls ONNX Runtime's own tools, which have a session save the model."""
    import torch
    from optimum.onnxruntime import AutoOptimizationConfig, ORTOptimizer
    from optimum.onnxruntime import ORTModelForSequenceClassification as Classifier

    ORTOptimizer.from_pretrained(files / "ranker").optimize(AutoOptimizationConfig.O3(), "fused")
    ranker = Classifier.from_pretrained("fused", file_name="model_optimized.onnx")

    ids = torch.tensor([[101, 2054, 2003, 102], [101, 2300, 102, 0]])
    scores = ranker(input_ids=ids, attention_mask=(ids > 0).long(), token_type_ids=0 * ids)
    return scores.logits.numpy()
