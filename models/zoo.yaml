# The models that `./dev zoo` runs. docs/models.md has the method and the results.
#
#   source     a repository on Hugging Face, or "random weights"
#   licence    of the weights; none of them are in this repository
#   recipe     MODULE.FUNCTION in models/zoo/recipes/, which is called with `options`
#   exporter   which of PyTorch's exporters the recipe uses: torchscript or dynamo
#   noise      how far the reference's outputs move when its numbers change in their last bit
#   tolerance  how far Runnel's outputs may be from the reference's: at most 10 times the noise
#   unverified in place of those two: why no comparison of the whole model could fail
#
# Both figures are the largest absolute difference in any output of any data set.

minilm:
  source: Xenova/all-MiniLM-L6-v2
  licence: Apache-2.0
  recipe: text.download
  options: {file: onnx/model.onnx}
  noise: 1.8e-05
  tolerance: 9.0e-05

minilm-int8:
  source: Xenova/all-MiniLM-L6-v2
  licence: Apache-2.0
  recipe: text.download
  options: {file: onnx/model_quantized.onnx, lengths: [128, 16]}
  noise: 2.7e-01
  tolerance: 8.1e-01

minilm-fp16:
  source: Xenova/all-MiniLM-L6-v2
  licence: Apache-2.0
  recipe: derived.float16
  options: {base: minilm}
  noise: 9.2e-02
  tolerance: 2.8e-01

minilm-torchscript:
  source: sentence-transformers/all-MiniLM-L6-v2
  licence: Apache-2.0
  recipe: text.encoder
  exporter: torchscript
  noise: 1.9e-05
  tolerance: 9.5e-05

minilm-dynamo:
  source: sentence-transformers/all-MiniLM-L6-v2
  licence: Apache-2.0
  recipe: text.encoder
  exporter: dynamo
  noise: 1.9e-05
  tolerance: 9.5e-05

bert-base:
  source: google-bert/bert-base-uncased
  licence: Apache-2.0
  recipe: text.encoder
  exporter: torchscript
  noise: 9.0e-05
  tolerance: 4.5e-04

t5-small:
  source: google-t5/t5-small
  licence: Apache-2.0
  recipe: text.translator
  exporter: torchscript
  noise: 3.8e-05
  tolerance: 1.9e-04

distilgpt2:
  source: distilbert/distilgpt2
  licence: Apache-2.0
  recipe: decoders.without_past
  exporter: dynamo
  noise: 1.2e-04
  tolerance: 6.0e-04

distilgpt2-past:
  source: distilbert/distilgpt2
  licence: Apache-2.0
  recipe: decoders.with_past
  exporter: torchscript
  noise: 1.1e-04
  tolerance: 5.5e-04

smollm2:
  source: HuggingFaceTB/SmolLM2-135M-Instruct
  licence: Apache-2.0
  recipe: decoders.with_past
  exporter: torchscript
  noise: 6.9e-05
  tolerance: 3.4e-04

int4-decoder:
  source: HuggingFaceTB/SmolLM2-135M-Instruct
  licence: Apache-2.0
  recipe: derived.int4
  options: {base: smollm2}
  noise: 1.1e-04
  tolerance: 5.5e-04

resnet18:
  source: timm/resnet18.a1_in1k
  licence: Apache-2.0
  recipe: vision.classifier
  exporter: dynamo
  noise: 1.7e-05
  tolerance: 8.5e-05

resnet18-fp16:
  source: timm/resnet18.a1_in1k
  licence: Apache-2.0
  recipe: derived.float16
  options: {base: resnet18}
  noise: 9.4e-02
  tolerance: 2.8e-01

resnet50:
  source: timm/resnet50.a1_in1k
  licence: Apache-2.0
  recipe: vision.classifier
  exporter: torchscript
  noise: 3.4e-05
  tolerance: 1.7e-04

resnet50-qdq:
  source: timm/resnet50.a1_in1k
  licence: Apache-2.0
  recipe: derived.static_int8
  options: {base: resnet50}
  noise: 6.0e-01
  tolerance: 1.8e+00

mobilenetv2:
  source: random weights
  licence: none
  recipe: vision.random_classifier
  exporter: torchscript
  options: {architecture: mobilenetv2_100}
  noise: 1.3e-05
  tolerance: 6.5e-05

mobilenetv3-small:
  source: random weights
  licence: none
  recipe: vision.random_classifier
  exporter: dynamo
  options: {architecture: mobilenetv3_small_100}
  noise: 1.4e-06
  tolerance: 7.0e-06

vit-b16:
  source: google/vit-base-patch16-224
  licence: Apache-2.0
  recipe: vision.transformer
  exporter: dynamo
  noise: 5.7e-06
  tolerance: 2.8e-05

detr:
  source: facebook/detr-resnet-50
  licence: Apache-2.0
  recipe: vision.detector
  exporter: torchscript
  noise: 4.1e-04
  tolerance: 2.0e-03

whisper-tiny-encoder:
  source: openai/whisper-tiny
  licence: Apache-2.0
  recipe: speech.whisper_encoder
  exporter: torchscript
  noise: 1.6e-03
  tolerance: 8.0e-03

whisper-tiny-decoder:
  source: openai/whisper-tiny
  licence: Apache-2.0
  recipe: speech.whisper_decoder
  exporter: dynamo
  options: {encoder: whisper-tiny-encoder}
  noise: 4.1e-05
  tolerance: 2.0e-04

wav2vec2:
  source: facebook/wav2vec2-base-960h
  licence: Apache-2.0
  recipe: speech.wav2vec2
  exporter: torchscript
  noise: 1.8e-03
  tolerance: 9.0e-03

conv-gru:
  source: random weights
  licence: none
  recipe: recurrent.conv_gru
  exporter: torchscript
  noise: 1.2e-07
  tolerance: 6.0e-07

piper:
  source: rhasspy/piper-voices
  licence: MIT
  recipe: voices.download_piper
  options: {file: en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx}
  noise: 1.3e-04
  tolerance: 6.5e-04

kokoro:
  source: onnx-community/Kokoro-82M-v1.0-ONNX
  licence: Apache-2.0
  recipe: voices.download_kokoro
  # Most style vectors drive the waveform far past full scale. This one keeps it within.
  options: {file: onnx/model.onnx, seed: 35}
  unverified: rounding alone moves its waveform by half its peak, so only its parts are compared

# Kokoro again, in three parts that hold all of its nodes: docs/models.md says why.
kokoro-text:
  source: onnx-community/Kokoro-82M-v1.0-ONNX
  licence: Apache-2.0
  recipe: parts.cut
  options:
    base: kokoro
    inputs: [input_ids, style, speed]
    outputs:
      - &pitch /decoder/decoder/generator/Transpose_output_0
      - &features /decoder/decoder/decode.3/Div_4_output_0
  noise: 9.4e-04
  tolerance: 4.7e-03

kokoro-source:
  source: onnx-community/Kokoro-82M-v1.0-ONNX
  licence: Apache-2.0
  recipe: parts.cut
  options:
    base: kokoro
    inputs: [*pitch]
    outputs: [&spectrum /decoder/decoder/generator/STFT_output_0]
  noise: 1.8e-03
  tolerance: 9.0e-03

kokoro-vocoder:
  source: onnx-community/Kokoro-82M-v1.0-ONNX
  licence: Apache-2.0
  recipe: parts.cut
  options:
    base: kokoro
    inputs: [*spectrum, *features, style]
    outputs: [waveform]
  noise: 2.0e-06
  tolerance: 1.0e-05

large-weights:
  source: random weights
  licence: none
  recipe: large.generate
  noise: 4.9e-04
  tolerance: 0.0
