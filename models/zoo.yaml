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

# The same with the attribute that published files have. Its noise is far larger, so the file
# above stays as the close check of the weights.
int4-decoder-level4:
  source: HuggingFaceTB/SmolLM2-135M-Instruct
  licence: Apache-2.0
  recipe: derived.int4
  options: {base: smollm2, accuracy_level: 4}
  noise: 1.4e+00
  tolerance: 4.2e+00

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

resnet50-qdq-u8:
  source: timm/resnet50.a1_in1k
  licence: Apache-2.0
  recipe: derived.static_int8
  options: {base: resnet50, unsigned: true}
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

# The rest widen the benchmark. They have real sizes and seeded weights.

yolo:
  <<: &seeded
    source: random weights
    licence: none
    recipe: seeded.network
    exporter: torchscript
  options:
    build: pictures.Yolo
    inputs: {image: [1, 3, 320, 320]}
  noise: 1.3e-04
  tolerance: 6.5e-04

yolo-qdq:
  source: random weights
  licence: none
  recipe: derived.static_int8
  options: {base: yolo}
  noise: 3.2e+00
  tolerance: 9.6e+00

yolo-qdq-u8:
  source: random weights
  licence: none
  recipe: derived.static_int8
  options: {base: yolo, unsigned: true}
  noise: 3.2e+00
  tolerance: 9.6e+00

ssdlite:
  <<: *seeded
  options:
    build: library.Ssdlite
    inputs: {image: [1, 3, 320, 320]}
  noise: 1.0e-04
  tolerance: 5.0e-04

deeplabv3:
  <<: *seeded
  options:
    build: library.segmenter
    settings: {name: deeplabv3_mobilenet_v3_large}
    inputs: {image: [1, 3, 320, 320]}
  noise: 1.5e-04
  tolerance: 7.5e-04

segformer:
  <<: *seeded
  options:
    build: library.from_transformers
    settings: {name: SegformerForSemanticSegmentation, field: logits, num_labels: 150}
    inputs: {image: [1, 3, 256, 256]}
  noise: 3.3e-06
  tolerance: 1.7e-05

unet:
  <<: *seeded
  options:
    build: pictures.UNet
    settings: {axes: 2, channels: 3, widths: [16, 32, 64, 128, 256], classes: 2}
    inputs: {image: [1, 3, 256, 256]}
  noise: 8.4e-06
  tolerance: 4.2e-05

unet3d:
  <<: *seeded
  options:
    build: pictures.UNet
    settings: {axes: 3, channels: 1, widths: [16, 32, 64, 128], classes: 3}
    inputs: {volume: [1, 1, 32, 48, 48]}
  noise: 2.4e-05
  tolerance: 1.2e-04

r3d:
  <<: *seeded
  options:
    build: library.from_torchvision
    settings: {name: r3d_18}
    inputs: {clip: [1, 3, 8, 56, 56]}
  noise: 1.7e-06
  tolerance: 8.5e-06

espcn:
  <<: *seeded
  options:
    build: pictures.espcn
    settings: {factor: 3}
    inputs: {image: [1, 1, 224, 224]}
  noise: 2.3e-06
  tolerance: 1.2e-05

esrgan-compact:
  <<: *seeded
  options:
    build: pictures.CompactEsrgan
    settings: {width: 64, depth: 16, factor: 4}
    inputs: {image: [1, 3, 80, 80]}
  noise: 2.2e-05
  tolerance: 1.1e-04

diffusion-block:
  <<: *seeded
  options:
    build: diffusion.LatentBlock
    settings: {width: 320, context: 768, heads: 8}
    inputs: {latent: [1, 320, 32, 32], time: [1, 1280], prompt: [1, 77, 768]}
  noise: 4.3e-06
  tolerance: 2.2e-05

dit-blocks:
  <<: *seeded
  options:
    build: diffusion.DitBlocks
    settings: {width: 384, heads: 6, depth: 4}
    inputs: {patches: [1, 256, 384], condition: [1, 384]}
  noise: 1.3e-05
  tolerance: 6.5e-05

mobilenetv1:
  <<: *seeded
  options:
    build: library.from_timm
    settings: {name: mobilenetv1_100}
    inputs: {image: [1, 3, 224, 224]}
  noise: 1.5e-06
  tolerance: 7.5e-06

mobilenetv1-qdq:
  source: random weights
  licence: none
  recipe: derived.static_int8
  options: {base: mobilenetv1}
  noise: 2.7e-02
  tolerance: 8.1e-02

mobilenetv1-qdq-u8:
  source: random weights
  licence: none
  recipe: derived.static_int8
  options: {base: mobilenetv1, unsigned: true}
  noise: 2.7e-02
  tolerance: 8.1e-02

shufflenetv2:
  <<: *seeded
  options:
    build: library.from_torchvision
    settings: {name: shufflenet_v2_x1_0}
    inputs: {image: [1, 3, 224, 224]}
  noise: 3.3e-06
  tolerance: 1.7e-05

efficientnet-b0:
  source: random weights
  licence: none
  recipe: vision.random_classifier
  exporter: torchscript
  options: {architecture: efficientnet_b0}
  noise: 6.1e-06
  tolerance: 3.0e-05

squeezenet:
  <<: *seeded
  options:
    build: library.from_torchvision
    settings: {name: squeezenet1_1}
    inputs: {image: [1, 3, 224, 224]}
  noise: 1.2e-06
  tolerance: 6.0e-06

regnet-y:
  <<: *seeded
  options:
    build: library.from_torchvision
    settings: {name: regnet_y_400mf}
    inputs: {image: [1, 3, 224, 224]}
  noise: 4.8e-06
  tolerance: 2.4e-05

densenet121:
  <<: *seeded
  options:
    build: library.from_torchvision
    settings: {name: densenet121}
    inputs: {image: [1, 3, 224, 224]}
  noise: 3.1e-06
  tolerance: 1.6e-05

convnext-tiny:
  <<: *seeded
  options:
    build: library.from_torchvision
    settings: {name: convnext_tiny}
    inputs: {image: [1, 3, 224, 224]}
  noise: 2.1e-06
  tolerance: 1.0e-05

swin-tiny:
  <<: *seeded
  options:
    build: library.from_timm
    settings: {name: swin_tiny_patch4_window7_224}
    inputs: {image: [1, 3, 224, 224]}
  noise: 1.9e-06
  tolerance: 9.5e-06

mobilevit:
  <<: *seeded
  options:
    build: library.from_timm
    settings: {name: mobilevit_xs}
    inputs: {image: [1, 3, 256, 256]}
  noise: 6.2e-06
  tolerance: 3.1e-05

mpnet:
  <<: *seeded
  options:
    build: library.from_transformers
    settings: {name: MPNetModel, num_hidden_layers: 4}
    inputs: {input_ids: [1, 128], attention_mask: [1, 128]}
    below: {input_ids: 30000}
  noise: 3.9e-06
  tolerance: 1.9e-05

modernbert:
  <<: *seeded
  options:
    build: library.from_transformers
    settings:
      name: ModernBertModel
      hidden_size: 256
      intermediate_size: 384
      num_hidden_layers: 7
      num_attention_heads: 4
    inputs: {input_ids: [1, 128], attention_mask: [1, 128]}
    below: {input_ids: 50000}
  noise: 5.1e-06
  tolerance: 2.6e-05

fastconformer:
  <<: *seeded
  options:
    build: library.from_transformers
    settings:
      name: ParakeetEncoder
      hidden_size: 256
      intermediate_size: 1024
      num_hidden_layers: 8
      num_attention_heads: 4
    inputs: {features: [1, 500, 80]}
  noise: 4.2e-06
  tolerance: 2.1e-05

w2v-conformer:
  <<: *seeded
  options:
    build: library.from_transformers
    settings:
      name: Wav2Vec2BertModel
      hidden_size: 256
      intermediate_size: 1024
      num_hidden_layers: 6
      num_attention_heads: 4
    inputs: {features: [1, 150, 160]}
  noise: 4.1e-06
  tolerance: 2.0e-05

ecapa-tdnn:
  <<: *seeded
  options:
    build: library.ecapa_tdnn
    settings:
      enc_dim: 192
      enc_channels: [512, 512, 512, 512, 1536]
      enc_attention_channels: 128
      enc_res2net_scale: 8
      enc_se_channels: 128
    inputs: {features: [1, 300, 80]}
  noise: 1.2e-06
  tolerance: 6.0e-06

x-vector:
  <<: *seeded
  options:
    build: records.XVector
    settings: {features: 24}
    inputs: {features: [1, 24, 300]}
  noise: 1.2e-06
  tolerance: 6.0e-06

hifigan:
  <<: *seeded
  options:
    build: library.hifigan
    settings:
      upsample_initial_channel: 128
      upsample_rates: [8, 8, 2, 2]
      upsample_kernel_sizes: [16, 16, 4, 4]
    inputs: {mel: [1, 100, 80]}
  noise: 4.9e-06
  tolerance: 2.4e-05

encodec-decoder:
  <<: *seeded
  options:
    build: library.encodec_decoder
    inputs: {latent: [1, 128, 75]}
  noise: 4.4e-06
  tolerance: 2.2e-05

lstm:
  <<: *seeded
  options:
    build: records.Lstm
    settings: {features: 80, width: 256, labels: 32}
    inputs: {frames: [1, 100, 80]}
  noise: 1.4e-06
  tolerance: 7.0e-06

lstm-batch12:
  <<: *seeded
  options:
    build: records.Lstm
    settings: {features: 80, width: 256, labels: 32}
    inputs: {frames: [12, 100, 80]}
  noise: 1.9e-06
  tolerance: 9.5e-06

dlrm:
  <<: *seeded
  options:
    build: records.Dlrm
    settings: {numbers: 13, categories: 26, rows: 10000, width: 32}
    inputs: {numbers: [256, 13], categories: [256, 26]}
    below: {categories: 10000}
  noise: 3.6e-07
  tolerance: 1.8e-06

graphsage:
  <<: *seeded
  options:
    build: records.GraphSage
    settings: {widths: [64, 64, 64, 16]}
    inputs: {nodes: [5000, 64], edges: [2, 40000]}
    below: {edges: 5000}
  noise: 2.9e-06
  tolerance: 1.5e-05

random-forest:
  source: random weights
  licence: none
  recipe: trees.forest
  noise: 0.0
  tolerance: 0.0

boosted-trees:
  source: random weights
  licence: none
  recipe: trees.boosted
  noise: 0.0
  tolerance: 0.0

# Tiny language models, each as onnxruntime-genai's builder writes it in floats and in 4 bits.
tiny-llama:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &llama {family: llama, precision: fp32}
  noise: 3.2e-06
  tolerance: 1.6e-05

tiny-llama-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *llama, precision: int4}
  noise: 3.8e-02
  tolerance: 1.1e-01

tiny-mistral:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &mistral
    family: mistral
    precision: fp32
    config:
      sliding_window: 16
  noise: 3.2e-06
  tolerance: 1.6e-05

tiny-mistral-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *mistral, precision: int4}
  noise: 3.8e-02
  tolerance: 1.1e-01

tiny-qwen2:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &qwen2 {family: qwen2, precision: fp32}
  noise: 3.0e-06
  tolerance: 1.5e-05

tiny-qwen2-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *qwen2, precision: int4}
  noise: 2.9e-02
  tolerance: 8.7e-02

tiny-qwen3:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &qwen3
    family: qwen3
    precision: fp32
    config:
      head_dim: 32
  noise: 5.6e-06
  tolerance: 2.8e-05

tiny-qwen3-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *qwen3, precision: int4}
  noise: 5.0e-02
  tolerance: 1.5e-01

tiny-phi:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &phi {family: phi, precision: fp32}
  noise: 2.3e-06
  tolerance: 1.2e-05

tiny-phi-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *phi, precision: int4}
  noise: 1.1e-02
  tolerance: 3.3e-02

tiny-phi3:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &phi3
    family: phi3
    precision: fp32
    config:
      original_max_position_embeddings: 256
  noise: 3.1e-06
  tolerance: 1.6e-05

tiny-phi3-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *phi3, precision: int4}
  noise: 3.6e-02
  tolerance: 1.1e-01

tiny-gemma2:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &gemma2
    family: gemma2
    precision: fp32
    config:
      head_dim: 32
      sliding_window: 16
      layer_types: [sliding_attention, full_attention]
      query_pre_attn_scalar: 32
  noise: 3.1e-06
  tolerance: 1.6e-05

tiny-gemma2-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *gemma2, precision: int4}
  noise: 3.5e-02
  tolerance: 1.1e-01

tiny-gemma3:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &gemma3
    family: gemma3_text
    precision: fp32
    config:
      head_dim: 32
      sliding_window: 16
      layer_types: [sliding_attention, full_attention]
      query_pre_attn_scalar: 32
  noise: 4.4e-06
  tolerance: 2.2e-05

tiny-gemma3-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *gemma3, precision: int4}
  noise: 4.2e-02
  tolerance: 1.3e-01

tiny-granite:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &granite {family: granite, precision: fp32}
  noise: 6.9e-06
  tolerance: 3.4e-05

tiny-granite-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *granite, precision: int4}
  noise: 2.9e-02
  tolerance: 8.7e-02

tiny-olmo:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &olmo {family: olmo, precision: fp32}
  noise: 3.2e-06
  tolerance: 1.6e-05

tiny-olmo-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *olmo, precision: int4}
  noise: 3.4e-02
  tolerance: 1.0e-01

tiny-nemotron:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &nemotron {family: nemotron, precision: fp32}
  noise: 1.0e-05
  tolerance: 5.0e-05

tiny-nemotron-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *nemotron, precision: int4}
  noise: 5.5e-02
  tolerance: 1.7e-01

tiny-ernie:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &ernie
    family: ernie4_5
    precision: fp32
    config:
      head_dim: 32
  noise: 3.3e-06
  tolerance: 1.7e-05

tiny-ernie-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *ernie, precision: int4}
  noise: 3.1e-02
  tolerance: 9.3e-02

tiny-hunyuan:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &hunyuan
    family: hunyuan_v1_dense
    precision: fp32
    config:
      head_dim: 32
  noise: 5.2e-06
  tolerance: 2.6e-05

tiny-hunyuan-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *hunyuan, precision: int4}
  noise: 4.9e-02
  tolerance: 1.5e-01

tiny-lfm2:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &lfm2
    family: lfm2
    precision: fp32
    config:
      layer_types: [conv, full_attention]
      block_auto_adjust_ff_dim: false
  noise: 3.8e-06
  tolerance: 1.9e-05

tiny-lfm2-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *lfm2, precision: int4}
  noise: 6.7e-02
  tolerance: 2.0e-01

tiny-lfm2-moe:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &lfm2-moe
    family: lfm2_moe
    precision: fp32
    config:
      layer_types: [conv, full_attention]
      num_dense_layers: 1
      num_experts: 8
      num_experts_per_tok: 2
      moe_intermediate_size: 64
  noise: 3.8e-06
  tolerance: 1.9e-05

tiny-lfm2-moe-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *lfm2-moe, precision: int4}
  noise: 4.6e-02
  tolerance: 1.4e-01

tiny-gpt-oss:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &gpt-oss
    family: gpt_oss
    precision: fp32
    config:
      head_dim: 32
      sliding_window: 16
      layer_types: [sliding_attention, full_attention]
      num_local_experts: 8
      num_experts_per_tok: 2
      intermediate_size: 64
  noise: 3.3e-06
  tolerance: 1.7e-05

tiny-gpt-oss-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *gpt-oss, precision: int4}
  noise: 2.6e-01
  tolerance: 7.8e-01

tiny-qwen3.5:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &qwen3_5
    family: qwen3_5
    precision: fp32
    config:
      head_dim: 32
      layer_types: [linear_attention, full_attention]
      linear_key_head_dim: 32
      linear_value_head_dim: 32
      linear_num_key_heads: 2
      linear_num_value_heads: 4
      rope_parameters:
        rope_type: default
        rope_theta: 10000.0
        partial_rotary_factor: 0.5
        mrope_section: [3, 3, 2]
        mrope_interleaved: true
      vision_config: {depth: 1, hidden_size: 32, intermediate_size: 32, num_heads: 2, out_hidden_size: 128}
  noise: 1.5e-05
  tolerance: 7.5e-05

tiny-qwen3.5-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *qwen3_5, precision: int4}
  noise: 4.2e-02
  tolerance: 1.3e-01

tiny-qwen3.5-moe:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &qwen3_5-moe
    family: qwen3_5_moe
    precision: fp32
    config:
      head_dim: 32
      layer_types: [linear_attention, full_attention]
      linear_key_head_dim: 32
      linear_value_head_dim: 32
      linear_num_key_heads: 2
      linear_num_value_heads: 4
      rope_parameters:
        rope_type: default
        rope_theta: 10000.0
        partial_rotary_factor: 0.5
        mrope_section: [3, 3, 2]
        mrope_interleaved: true
      vision_config: {depth: 1, hidden_size: 32, intermediate_size: 32, num_heads: 2, out_hidden_size: 128}
      num_experts: 8
      num_experts_per_tok: 2
      moe_intermediate_size: 64
      shared_expert_intermediate_size: 64
  noise: 1.1e-05
  tolerance: 5.5e-05

tiny-qwen3.5-moe-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *qwen3_5-moe, precision: int4}
  noise: 5.9e-02
  tolerance: 1.8e-01

tiny-qwen2.5-vl:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: &qwen2_5-vl
    family: qwen2_5_vl
    precision: fp32
    config:
      rope_parameters:
        rope_type: default
        rope_theta: 10000.0
        mrope_section: [4, 6, 6]
      vision_config: {depth: 1, hidden_size: 32, intermediate_size: 32, num_heads: 2, out_hidden_size: 128}
  noise: 2.7e-06
  tolerance: 1.3e-05

tiny-qwen2.5-vl-int4:
  source: random weights
  licence: none
  recipe: genai.decoder
  options: {<<: *qwen2_5-vl, precision: int4}
  noise: 4.1e-02
  tolerance: 1.2e-01
