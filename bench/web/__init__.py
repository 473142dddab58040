"""The npm package against ONNX Runtime Web."""
