version: 1
model: smooth.onnx
no_such_key: 1
