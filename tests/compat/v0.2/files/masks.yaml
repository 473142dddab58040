version: 1
model: channels.onnx
inputs:
  picture:
    image: {}
outputs:
  copy:
    mask: {names: [red, green, blue], layout: nchw, background: 2}
