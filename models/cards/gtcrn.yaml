# The model is stream/onnx_models/gtcrn.onnx of https://github.com/Xiaobin-Rong/gtcrn.
version: 1
model: fetched/gtcrn/model.onnx
description: GTCRN, which takes the noise out of speech, one frame of its spectrum a step.

inputs:
  mix:
    audio:
      sample_rate: 16000
      features: {kind: stft, fft_size: 512, hop: 256, window: sqrt_hann}

outputs:
  enh:
    audio:
      sample_rate: 16000
      features: {kind: stft, fft_size: 512, hop: 256, window: sqrt_hann}

stream:
  axis: mix:2
  state:
    conv_cache_out: conv_cache
    tra_cache_out: tra_cache
    inter_cache_out: inter_cache
