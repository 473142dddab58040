# `./dev zoo mobilenetv3-small` fetches the files that this card names.
version: 1
model: fetched/mobilenetv3-small/model.onnx
description: MobileNetV3-Small with random weights, for timing. Its classes mean nothing.

inputs:
  image:
    image:
      width: 224
      height: 224
      fit: crop
      shorter_edge: 256
      filter: bicubic
      mean: [0.485, 0.456, 0.406]
      std: [0.229, 0.224, 0.225]

outputs:
  logits:
    labels:
      activation: softmax
      top_k: 5
