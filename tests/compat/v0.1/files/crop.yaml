version: 1
model: colour.onnx
inputs:
  picture:
    image: {width: 2, height: 2, fit: crop, shorter_edge: 4, filter: bicubic, channels: rgb}
outputs:
  means:
    labels: {file: labels.txt, activation: softmax}
