version: 1
model: ../../v0.1/files/colour.onnx
inputs:
  picture:
    image: {width: 2, height: 2}
outputs:
  means:
    labels: {names: [red, green, blue], top_k: 2}
