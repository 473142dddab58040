"""Times single operators against ONNX Runtime. Run it through `./dev bench-operators`."""
