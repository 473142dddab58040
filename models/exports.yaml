# The architectures that `./dev exports` exports and streams. Each has:
#
#   what      a line for the list in docs/streaming.md
#   network   the class or function in models/exports/networks/ that makes it, and its `options`
#   inputs    their shapes. `time` is the streamed axis. models/exports/signals.py draws the values
#   lengths   the length that is traced, and the two that are checked (default: 24, 37 and 203)
#   flags     what the stream needs besides its axes
#   refusal   for one that cannot stream in principle, words that the refusal must hold
#   unwritable  by exporter, why it cannot write this architecture

# Decoders from transformers, with their padding masks.

llama: &decoder
  what: Llama
  network: library.decoder
  options: {kind: llama, num_key_value_heads: 2}
  inputs: {input_ids: [1, time], attention_mask: [1, time]}
  flags: --capacity 256
mistral:
  <<: *decoder
  what: Mistral, with a sliding window
  options: {kind: mistral, num_key_value_heads: 2, sliding_window: 8}
  flags: ""
gemma2:
  <<: *decoder
  what: Gemma 2, with a soft cap, and a window in every other layer
  options:
    {kind: gemma2, num_key_value_heads: 2, head_dim: 8, sliding_window: 8,
     query_pre_attn_scalar: 8, attn_logit_softcapping: 2.0, attn_implementation: eager}
qwen2:
  <<: *decoder
  what: Qwen2
  options: {kind: qwen2, num_key_value_heads: 1}
phi:
  <<: *decoder
  what: Phi, with partly rotated heads
  options: {kind: phi}
gpt2:
  <<: *decoder
  what: GPT-2
  options: {kind: gpt2}
gpt-neo:
  <<: *decoder
  what: GPT-Neo, with global and local layers
  options: {kind: gpt_neo, attention_types: [[[global, local], 1]], num_layers: 2, window_size: 8}
opt:
  <<: *decoder
  what: OPT, whose positions count the unmasked tokens
  options: {kind: opt, ffn_dim: 48, word_embed_proj_dim: 32}
bloom:
  <<: *decoder
  what: BLOOM, whose ALiBi counts the unmasked tokens
  options: {kind: bloom}
falcon:
  <<: *decoder
  what: Falcon, with one head of keys
  options: {kind: falcon}
mpt:
  <<: *decoder
  what: MPT, whose ALiBi counts from the last key
  options: {kind: mpt, max_seq_len: 256}
t5-decoder:
  <<: *decoder
  what: T5's decoder, attending to a whole text
  network: library.T5Decoder
  options: {}
  inputs: {input_ids: [1, time], attention_mask: [1, time], encoded: [1, 9, 32]}

# Codecs and vocoders from transformers.

mimi-encoder:
  what: Mimi's encoder and quantizer
  network: library.MimiEncoder
  unwritable: {dynamo: its padding depends on tensors}
  inputs: {x: [1, 1, time]}
  lengths: [400, 333, 1210]
mimi-decoder:
  what: Mimi's decoder
  network: library.MimiDecoder
  unwritable: {torchscript: it lacks `torch.diff`}
  inputs: {codes: [1, 3, time]}
encodec-encoder:
  what: EnCodec's encoder and quantizer
  network: library.EncodecEncoder
  unwritable: {dynamo: its padding depends on tensors}
  inputs: {x: [1, 1, time]}
  lengths: [400, 333, 1210]
encodec-decoder:
  what: EnCodec's decoder
  network: library.EncodecDecoder
  unwritable: {dynamo: its padding depends on tensors}
  inputs: {codes: [1, 3, time]}
dac-encoder:
  what: DAC's encoder and quantizer
  network: library.DacEncoder
  inputs: {x: [1, 1, time]}
  lengths: [400, 333, 1210]
dac-decoder:
  what: DAC's decoder
  network: library.DacDecoder
  inputs: {codes: [1, 3, time]}
hifigan:
  what: SpeechT5's HiFi-GAN
  network: library.hifigan
  inputs: {x: [1, time, 16]}

# Attention, as speech toolkits and papers write it.

nemo-conformer:
  what: NeMo's cache-aware Conformer, with chunks, shifted positions and a length
  network: conformers.NemoConformer
  inputs: {x: [1, 16, time], length: [1]}
  lengths: [64, 101, 403]
  flags: --length length
wenet-conformer:
  what: WeNet's Conformer, with chunks and its position term
  network: conformers.WenetConformer
  inputs: {x: [1, time, 16]}
  lengths: [64, 101, 403]
espnet-conformer:
  what: ESPnet's Conformer, with a band that looks ahead
  network: conformers.EspnetConformer
  inputs: {x: [1, time, 16]}
transformer-xl: &features
  what: Transformer-XL, with its shift
  network: attention.TransformerXl
  inputs: {x: [1, time, 16]}
alibi:
  <<: *features
  what: ALiBi in a window, through `scaled_dot_product_attention`
  network: attention.Alibi
t5-buckets:
  <<: *features
  what: T5's buckets in a band that looks ahead
  network: attention.Buckets
shaw:
  <<: *features
  what: Shaw's clipped relative keys
  network: attention.Shaw
torch-transformer:
  <<: *features
  what: "`nn.TransformerEncoder` with a causal mask"
  network: attention.TorchTransformer
  unwritable: {torchscript: it fixes the traced length}
  flags: --capacity 256

# Convolutions and recurrences.

fsmn:
  <<: *features
  what: FSMN, with 14 blocks
  network: convolutional.Fsmn
nam-wavenet:
  what: Neural Amp Modeler's WaveNet, cropped from the end
  network: convolutional.NamWaveNet
  inputs: {x: [1, time]}
  lengths: [200, 161, 700]
lstm-amp:
  what: An LSTM amplifier with a gain knob
  network: convolutional.LstmAmp
  inputs: {x: [1, time, 1], gain: [1]}
tcn:
  what: TCN, with chomped padding
  network: convolutional.Tcn
  inputs: {x: [1, 16, time]}
quartznet:
  what: QuartzNet, masked by a length
  network: convolutional.QuartzNet
  inputs: {x: [1, 16, time], length: [1]}
  flags: --length length
tsm:
  what: The Temporal Shift Module, on video
  network: convolutional.TemporalShift
  inputs: {x: [1, time, 3, 8, 8]}
resampler:
  what: Resampling by 2/3 with `F.interpolate`
  network: convolutional.Interpolator
  inputs: {x: [1, 2, time]}
sinc-resampler:
  what: Resampling by 2/3 with torchaudio's polyphase filter
  network: convolutional.SincResampler
  inputs: {x: [1, time]}

# Sound in or out.

conv-tasnet: &sound
  what: Causal Conv-TasNet, with cumulative layer norm
  network: sound.ConvTasNet
  inputs: {x: [1, time]}
  lengths: [400, 333, 1210]
demucs:
  <<: *sound
  what: Causal Demucs
  network: sound.Demucs
dccrn:
  <<: *sound
  what: DCCRN, with its STFT and inverse as convolutions
  network: sound.Dccrn
gtcrn:
  <<: *sound
  what: GTCRN, between `torch.stft` and `torch.istft`
  network: sound.Gtcrn
  unwritable: {torchscript: it lacks complex numbers}
deep-filter:
  what: DeepFilterNet's filter, over `Tensor.unfold`
  network: sound.DeepFilter
  unwritable: {torchscript: it unfolds only a fixed length}
  inputs: {x: [1, 1, time, 8, 2]}
vocos:
  what: Vocos, which overlaps and adds with `F.fold`
  network: sound.Vocos
  unwritable: {torchscript: it lacks complex numbers}
  inputs: {x: [1, 16, time]}
noise-vocoder:
  what: Parallel WaveGAN, which shapes noise
  network: sound.NoiseVocoder
  inputs: {x: [1, 16, time], noise_scale: [1]}

# These need all of time.

bert:
  what: BERT, whose attention sees every token
  network: library.Bert
  inputs: {input_ids: [1, time], attention_mask: [1, time]}
  flags: --capacity 256
  refusal: all of time
wav2vec2:
  <<: *sound
  what: wav2vec 2.0's feature encoder, which normalizes over time
  network: library.wav2vec2_features
  refusal: all of time
bilstm:
  <<: *features
  what: A bidirectional LSTM
  network: convolutional.BiLstm
  refusal: backwards
squeeze-excite:
  what: ContextNet's squeeze and excitation
  network: convolutional.SqueezeExcite
  inputs: {x: [1, 16, time]}
  refusal: all of time
