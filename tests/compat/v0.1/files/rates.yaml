version: 1
model: pair.onnx
stream:
  axis: [samples, frames]
  inputs:
    fast: {rate: 2}
