# `./dev zoo resnet50` fetches the files that this card names.
version: 1
model: fetched/resnet50/model.onnx
description: ResNet-50, trained on ImageNet's 1,000 classes.

inputs:
  image:
    image:
      width: 224
      height: 224
      fit: crop
      shorter_edge: 235
      filter: bicubic
      mean: [0.485, 0.456, 0.406]
      std: [0.229, 0.224, 0.225]

outputs:
  logits:
    labels:
      file: fetched/imagenet.txt
      activation: softmax
      top_k: 5
