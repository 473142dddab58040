"""Times a language model against llama.cpp and ONNX Runtime. docs/benchmark.md has the method."""
