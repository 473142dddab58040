version: 1
model: vad.onnx
description: Finds speech in a recording, with a probability for each 10 ms.

inputs:
  audio:
    audio: {sample_rate: 16000}

outputs:
  speech:
    segments: {threshold: 0.5}

stream:
  axis: samples
