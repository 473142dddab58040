"""What inference needs of ONNX Runtime's tools for transformers."""
