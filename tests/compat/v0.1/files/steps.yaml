version: 1
model: total.onnx
stream:
  axis: [x:1]
  state: {next: state}
  inputs:
    x: {window: 3, hop: 2}
