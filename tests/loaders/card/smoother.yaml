# The model is SMOOTHER of joining_test.py.
version: 1
model: smoother.onnx

inputs:
  x:
    audio:
      sample_rate: 16000
      features: {kind: stft, fft_size: 64, hop: 32, window: sqrt_hann}

outputs:
  y:
    audio:
      sample_rate: 16000
      features: {kind: stft, fft_size: 64, hop: 32, window: sqrt_hann}

stream:
  axis: x:2
  state: {next: past, counted: count}
