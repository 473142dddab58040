# The files are fireredvad_stream_vad.onnx and cmvn.ark, in pretrained_models/onnx_models/ of
# https://github.com/FireRedTeam/FireRedVAD.
version: 1
model: fetched/firered-vad/model.onnx
description: FireRedVAD's causal detector of speech.

inputs:
  feat:
    audio:
      sample_rate: 16000
      features: {kind: kaldi, mels: 80, statistics: fetched/firered-vad/cmvn.ark}

outputs:
  probs:
    segments: {threshold: 0.5, max_gap: 0.2}

stream:
  axis: time
