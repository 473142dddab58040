version: 1
model: cannot.onnx
inputs:
  x:
    image: {channels: gray, layout: nhwc}
