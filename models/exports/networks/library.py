"""The classes of `transformers`, with tiny configurations."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn

from models.exports.signals import VOCABULARY

SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 256,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "use_cache": False,
}
SEANET = {"hidden_size": 16, "num_filters": 4, "upsampling_ratios": [5, 2], "codebook_size": 64}


def _enliven(model: Any) -> Any:
    """The library's first weights are tiny and its codebooks zero, which would hide mistakes."""
    for name, tensor in model.state_dict().items():
        if name.endswith(("codebook.embed", "codebook.embed_sum", "layer_scale.scale")):
            tensor.normal_()
    for weight in model.parameters():
        if weight.ndim > 1:
            nn.init.normal_(weight, std=weight[0].numel() ** -0.5)
    return model


class _Wrapper(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = _enliven(model)


class _Decoder(_Wrapper):
    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).logits


def decoder(kind: str, **settings: Any) -> nn.Module:
    config = transformers.AutoConfig.for_model(kind, **SIZES, **settings)
    return _Decoder(transformers.AutoModelForCausalLM.from_config(config))


class T5Decoder(_Wrapper):
    def __init__(self) -> None:
        sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4}
        config = transformers.T5Config(vocab_size=VOCABULARY, **sizes, attn_implementation="eager")
        super().__init__(transformers.T5Model(config).get_decoder())

    def forward(self, input_ids: Tensor, attention_mask: Tensor, encoded: Tensor) -> Tensor:
        return self.model(
            input_ids=input_ids,
            attention_mask=attention_mask,
            encoder_hidden_states=encoded,
            use_cache=False,
        ).last_hidden_state


class Bert(_Wrapper):
    def __init__(self) -> None:
        super().__init__(transformers.BertModel(transformers.BertConfig(**SIZES)))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


class _Mimi(_Wrapper):
    def __init__(self) -> None:
        config = transformers.MimiConfig(
            **SEANET,
            codebook_dim=8,
            vector_quantization_hidden_dimension=8,
            num_quantizers=3,
            upsample_groups=16,
            num_hidden_layers=2,
            intermediate_size=32,
            num_attention_heads=2,
            num_key_value_heads=2,
            sliding_window=10,
        )
        super().__init__(transformers.MimiModel(config))


class MimiEncoder(_Mimi):
    def forward(self, x: Tensor) -> Tensor:
        # Without a mask, the library calls `torch.diff`, which TorchScript cannot export.
        encoder = self.model.encoder
        frames = encoder.encoder_seanet(x).transpose(1, 2)
        frames = encoder.encoder_transformer(frames, torch.ones_like(frames[..., 0]).long())[0]
        return self.model.quantizer.encode(encoder.downsample(frames.transpose(1, 2)))


class MimiDecoder(_Mimi):
    def forward(self, codes: Tensor) -> Tensor:
        return self.model.decode(codes).audio_values


class _Encodec(_Wrapper):
    def __init__(self) -> None:
        config = transformers.EncodecConfig(**SEANET, sampling_rate=1000, target_bandwidths=[3.0])
        super().__init__(transformers.EncodecModel(config))


class EncodecEncoder(_Encodec):
    def forward(self, x: Tensor) -> Tensor:
        return self.model.quantizer.encode(self.model.encoder(x))


class EncodecDecoder(_Encodec):
    def forward(self, codes: Tensor) -> Tensor:
        return self.model.decode(codes[None], [None]).audio_values


class _Dac(_Wrapper):
    def __init__(self) -> None:
        config = transformers.DacConfig(
            encoder_hidden_size=4,
            downsampling_ratios=[2, 4],
            decoder_hidden_size=16,
            n_codebooks=3,
            codebook_size=VOCABULARY,
            codebook_dim=4,
        )
        super().__init__(transformers.DacModel(config))


class DacEncoder(_Dac):
    def forward(self, x: Tensor) -> Tensor:
        return self.model.encode(x).quantized_representation


class DacDecoder(_Dac):
    def forward(self, codes: Tensor) -> Tensor:
        return self.model.decode(audio_codes=codes).audio_values


def hifigan() -> nn.Module:
    config = transformers.SpeechT5HifiGanConfig(
        model_in_dim=16,
        upsample_initial_channel=16,
        upsample_rates=[4, 2],
        upsample_kernel_sizes=[8, 4],
        resblock_kernel_sizes=[3, 7],
        resblock_dilation_sizes=[[1, 3], [1, 3]],
    )
    model = _enliven(transformers.SpeechT5HifiGan(config))
    model.mean, model.scale = torch.randn(16), torch.rand(16) + 1
    return model


def wav2vec2_features() -> nn.Module:
    config = transformers.Wav2Vec2Config(
        **SIZES, conv_dim=[8, 8], conv_stride=[5, 2], conv_kernel=[10, 3]
    )
    return transformers.Wav2Vec2Model(config).feature_extractor
