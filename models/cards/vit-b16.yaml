# `./dev zoo vit-b16` fetches the files that this card names.
version: 1
model: fetched/vit-b16/model.onnx
description: ViT-B/16, trained on ImageNet's 1,000 classes.

inputs:
  pixel_values:
    image:
      width: 224
      height: 224
      fit: stretch
      filter: bilinear
      mean: 0.5
      std: 0.5

outputs:
  logits:
    labels:
      file: fetched/imagenet.txt
      activation: softmax
      top_k: 5
