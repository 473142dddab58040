version: 1
model: ../../v0.1/files/smooth.onnx
pins: {gain: 1}
inputs:
  audio:
    audio: {sample_rate: 10}
outputs:
  smooth:
    segments: {threshold: 0.3, max_gap: 0}
stream:
  axis: time
