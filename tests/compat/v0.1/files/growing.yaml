version: 1
model: total.onnx
pins:
  state: [[100]]
stream:
  axis: n
  inputs:
    x: {window: all}
