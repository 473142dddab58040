"""runnel embed, and runnel run on text."""

import json

import numpy as np
import pytest
import tokenizers
from graphs import Graph
from language_models import VOCABULARY, byte_tokenizer, name_output, save_folder, token_input
from onnx import TensorProto

TABLE = np.random.default_rng(0).standard_normal((VOCABULARY, 6)).astype(np.float32)
LINES = ["Straße", "", "a longer line of text", "😀", "a longer line of tex", "Straße"]


def wrapping_tokenizer():
    tokenizer = byte_tokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("</s>", 1), ("<s>", 0))
    return tokenizer


def encoder(length="sequence", has_mask=True):
    """Each token's vector also holds the sum of all the text's, so stray padding would show."""
    g = Graph()
    ids = g.Add(token_input(g, "input_ids", length), token_input(g, "token_type_ids", length))
    own = seen = g.Gather(TABLE, ids)
    if has_mask:
        mask = g.Cast(token_input(g, "attention_mask", length, np.int32), to=TensorProto.FLOAT)
        seen = g.Mul(own, g.Unsqueeze(mask, [2]))
    return g, g.Add(own, g.ReduceSum(seen, [1]))


def token_vectors(text, pair=None, max_length=1000):
    tokenizer = wrapping_tokenizer()
    tokenizer.enable_truncation(max_length)
    tokens = tokenizer.encode(text, pair)
    own = TABLE[np.add(tokens.ids, tokens.type_ids)]
    return own + own.sum(0)


def save_encoder(shell, modules=(), configs=None, **shape):
    graph = name_output(*encoder(**shape), "last_hidden_state")
    listed = [{"path": kind, "type": f"sentence_transformers.models.{kind}"} for kind in modules]
    configs = {"modules": listed, **(configs or {})}
    save_folder(shell.folder, {"onnx/model.onnx": graph}, wrapping_tokenizer(), **configs)


def embed(shell, lines, *words):
    shell.save_text("lines.txt", "".join(f"{line}\n" for line in lines))
    shell("embed", ".", "-i", "lines.txt", "-o", "out.npy", *words)
    return np.load(shell.folder / "out.npy")


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-5, rtol=1e-5)


@pytest.mark.parametrize("shape", [{}, {"has_mask": False}, {"length": 30}], ids=str)
def test_each_line_gets_the_mean_of_its_tokens(shell, shape):
    save_encoder(shell, **shape)
    lines = LINES * 100
    assert_close(embed(shell, lines), [token_vectors(line).mean(0) for line in LINES] * 100)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda v: v[0]),
        ({"pooling_mode": "lasttoken"}, lambda v: v[-1]),
        ({"pooling_mode": ["max"]}, lambda v: v.max(0)),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, lambda v: v.sum(0) / np.sqrt(len(v))),
        ({"pooling_mode": "weightedmean"}, lambda v: np.average(v, 0, np.arange(len(v)) + 1)),
    ],
)
def test_the_folder_says_how_to_pool(shell, config, pool):
    save_encoder(shell, ["Transformer", "Pooling"], {"Pooling/config": config})
    assert_close(embed(shell, LINES), [pool(token_vectors(line)) for line in LINES])


def test_a_prompt_can_be_left_out_of_the_pooling(shell):
    configs = {
        "Pooling/config": {"pooling_mode": "mean", "include_prompt": False},
        "config_sentence_transformers": {"prompts": {"q": "Q: "}, "default_prompt_name": "q"},
        "sentence_bert_config": {"do_lower_case": True},
    }
    save_encoder(shell, ["Pooling"], configs)
    assert_close(embed(shell, ["ÄB"]), [token_vectors("q: äb")[4:].mean(0)])
    assert_close(embed(shell, ["x"], "--prompt", ""), [token_vectors("x").mean(0)])


def test_dense_layers_and_normalizing_follow_the_pooling(shell):
    activation = {"activation_function": "torch.nn.modules.activation.Tanh"}
    save_encoder(shell, ["Dense", "Normalize"], {"Dense/config": activation})

    weights, bias = (TABLE[:3] / 20).astype(np.float16), TABLE[3, :3]
    header = json.dumps(
        {
            "linear.weight": {"dtype": "F16", "shape": [3, 6], "data_offsets": [0, 36]},
            "linear.bias": {"dtype": "F32", "shape": [3], "data_offsets": [36, 48]},
        }
    ).encode()
    contents = len(header).to_bytes(8, "little") + header + weights.tobytes() + bias.tobytes()
    (shell.folder / "Dense/model.safetensors").write_bytes(contents)

    expected = np.tanh([weights @ token_vectors(line).mean(0) + bias for line in LINES])
    assert_close(embed(shell, LINES), expected / np.linalg.norm(expected, axis=1, keepdims=True))

    for size in (3, 20, len(contents) - 1):
        (shell.folder / "Dense/model.safetensors").write_bytes(contents[:size])
        assert "whole" in shell.error("embed", ".", "--text", "x")


def test_a_long_line_is_cut_with_a_note(shell):
    save_encoder(shell, configs={"tokenizer_config": {"model_max_length": 8}})
    result = shell("embed", ".", "--text", "0123456789", "--text", "012")

    vectors = [json.loads(line) for line in result.stdout.splitlines()]
    assert_close(vectors, [token_vectors(text).mean(0) for text in ("012345", "012")])
    assert "1 of the lines" in result.stderr


@pytest.mark.parametrize("text", ["\ufeffa\r\n\r\nb\r\n", "a\r\rb", "a\n\nb"])
def test_any_line_endings_give_the_same_rows(shell, text):
    save_encoder(shell)
    shell("embed", ".", "-i", shell.save_text("any.txt", text), "-o", "any.npy")
    assert_close(np.load(shell.folder / "any.npy"), embed(shell, ["a", "", "b"]))


def test_no_lines_give_no_rows(shell):
    save_encoder(shell)
    assert embed(shell, []).shape == (0, 6)


def test_a_failure_names_its_cause_and_keeps_the_input(shell):
    save_encoder(shell)
    assert "not UTF-8" in shell.error("embed", ".", "-i", shell.save_text("a.txt", "é", "cp1252"))
    assert "would replace" in shell.error(
        "embed", ".", "-i", shell.save_text("a.npy", "x"), "-o", "a.npy"
    )

    save_encoder(shell, ["Pooling"])
    assert "Pooling/config.json: this file is missing" in shell.error("embed", ".", "--text", "x")
    save_encoder(shell, ["LSTM"])
    assert "lacks the module" in shell.error("embed", ".", "--text", "x")


def save_classifier(shell, names, **config):
    g, vectors = encoder()
    scores = g.Slice(g.Gather(vectors, 0, axis=1), [0], [len(names)], [1])
    config |= {
        "architectures": ["BertForSequenceClassification"],
        "id2label": dict(reversed(list(enumerate(names)))),
    }
    graphs = {"model.onnx": name_output(g, scores, "logits")}
    save_folder(shell.folder, graphs, wrapping_tokenizer(), config=config)


def table(result):
    return [line.split("\t") for line in result.stdout.splitlines()]


def test_a_classifier_labels_each_line(shell):
    names = ["bad", "good", "mixed"]
    save_classifier(shell, names)
    lines = shell.save_text("lines.txt", "\n".join(LINES))
    logits = np.array([token_vectors(line)[0, :3] for line in LINES])
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)

    rows = table(shell("run", ".", "-i", lines, "--top-k", 1))
    assert [(int(n), name) for n, _, name in rows] == [
        (i + 1, names[best]) for i, best in enumerate(chances.argmax(1))
    ]
    np.testing.assert_allclose([float(row[1]) for row in rows], chances.max(1), atol=1e-4)
    assert_close(shell.output(".", "-i", lines), logits)
    assert "scores, not vectors" in shell.error("embed", ".", "--text", "x")


def test_a_reranker_puts_the_best_line_first(shell):
    identity = "torch.nn.modules.linear.Identity"
    save_classifier(shell, ["LABEL_0"], sbert_ce_default_activation_function=identity)
    lines = shell.save_text("lines.txt", "\n".join(LINES))
    scores = [token_vectors("why?", line)[0, 0] for line in LINES]

    rows = table(shell("run", ".", "--query", "why?", "-i", lines))
    order = sorted(range(len(LINES)), key=lambda i: -scores[i])
    assert [(int(n), text) for n, _, text in rows] == [(i + 1, LINES[i]) for i in order]
    np.testing.assert_allclose([float(row[1]) for row in rows], np.take(scores, order), atol=1e-4)
