version: 1
model: colour.onnx
inputs:
  picture:
    image: {width: 3, height: 3, fit: stretch}
outputs:
  means:
    labels: {activation: sigmoid, top_k: 1}
