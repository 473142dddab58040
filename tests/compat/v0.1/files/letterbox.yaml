version: 1
model: colour.onnx
inputs:
  picture:
    image:
      width: 4
      height: 4
      fit: letterbox
      fill: [10, 20, 30]
      filter: bilinear
      channels: bgr
      layout: nchw
      full_scale: 255
      mean: [1, 2, 3]
      std: 2
outputs:
  copy:
    image: {channels: bgr, layout: nchw, full_scale: 255, mean: [1, 2, 3], std: 2}
  means:
    labels: {names: [blue, green, red], activation: none, top_k: 2}
