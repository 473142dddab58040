version: 1
model: smooth.onnx
description: Smooths sound, and doubles it.
dims: {batch: 1}
pins: {gain: 2}
inputs:
  audio:
    audio: {sample_rate: 10, channels: 1}
outputs:
  smooth:
    audio: {sample_rate: 8000, channels: 1}
stream:
  axis: time
  capacity: 64
  quantum: 4
  length: {modulus: 2, remainder: 0}
