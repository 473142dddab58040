# `./dev zoo piper` fetches the voice, and writes the phonemes of a sentence to fetched/sentence.npz.
version: 1
model: fetched/piper/model.onnx
description: A Piper voice, which takes phonemes whole and speaks before it has finished.

outputs:
  output:
    audio: {sample_rate: 22050}

stream:
  axis: output:3
