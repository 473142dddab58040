"""A Llama checkpoint as each engine's users would have it, with what it should predict."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from bench.adapters import Array
from models.zoo.case import cache_folder, drafting
from models.zoo.catalog import find_entry

SOURCE = find_entry("smollm2").source
LONGEST = 1025

# What each weight of a layer is called in GGUF.
LAYER_NAMES = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def _interleave_halves(weights: Array, heads: int) -> Array:
    """llama.cpp rotates neighbouring pairs, and transformers the two halves of a head."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _gguf_weights(model: Any) -> dict[str, Array]:
    config = model.config
    state = {name: tensor.numpy() for name, tensor in model.model.state_dict().items()}
    heads = {"attn_q": config.num_attention_heads, "attn_k": config.num_key_value_heads}

    weights = {"token_embd": state["embed_tokens.weight"], "output_norm": state["norm.weight"]}
    for layer in range(config.num_hidden_layers):
        for theirs, name in LAYER_NAMES.items():
            array = state[f"layers.{layer}.{theirs}.weight"]
            array = _interleave_halves(array, heads[name]) if name in heads else array
            weights[f"blk.{layer}.{name}"] = array
    return weights


def _write_gguf(model: Any, path: Path, bits: int) -> None:
    """Every matrix has symmetric blocks of 32, as in the ONNX file."""
    import gguf

    config = model.config
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("no_vocab")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    for name, array in _gguf_weights(model).items():
        kind = gguf.GGMLQuantizationType[f"Q{bits}_0" if array.ndim == 2 else "F32"]
        writer.add_tensor(f"{name}.weight", gguf.quantize(array, kind), raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _write_onnx(checkpoint: Path, folder: Path, bits: int) -> None:
    from models.zoo.recipes.genai import build

    with tempfile.TemporaryDirectory() as scratch:
        build(checkpoint, Path(scratch), f"int{bits}")
        for file in [*Path(scratch).glob("model.onnx*"), Path(scratch) / "genai_config.json"]:
            shutil.move(file, folder)


def _fill(folder: Path, bits: int) -> None:
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(SOURCE, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SOURCE)
    text = (Path(__file__).parents[2] / "LICENSE").read_text()
    tokens = tokenizer(" ".join(text.split())).input_ids[:LONGEST]

    with torch.no_grad():
        logits = model(torch.tensor([tokens])).logits[0]
    np.save(folder / "logits.npy", logits.numpy().astype(np.float16))
    (folder / "tokens.json").write_text(json.dumps(tokens))

    with tempfile.TemporaryDirectory() as checkpoint:
        model.save_pretrained(checkpoint)
        tokenizer.save_pretrained(checkpoint)
        _write_onnx(Path(checkpoint), folder, bits)
    _write_gguf(model, folder / "model.gguf", bits)


def prepare_folder(bits: int) -> Path:
    folder = cache_folder("decoding") / f"smollm2-{bits}-bits"
    if not folder.exists():
        with drafting(folder) as draft:
            _fill(draft, bits)
    return folder
