version: 1
model: smooth.onnx
pins: {gain: 1.0}
inputs:
  audio:
    audio: {sample_rate: 10}
outputs:
  smooth:
    segments: {threshold: 0.2, max_gap: 0.15}
stream:
  axis: audio:2
