"""Tiny models of text, in folders that are laid out as Hugging Face's are."""

import json

import numpy as np
import tokenizers
from graphs import Graph
from onnx import TensorProto, helper

SPECIAL = ["<s>", "</s>", "<turn>"]
START, END, TURN = range(len(SPECIAL))
VOCABULARY = len(SPECIAL) + 256
HEADS, HEAD_SIZE, POSITIONS = 2, 4, 400
WIDTH = HEADS * HEAD_SIZE

TEMPLATE = (
    "{% for m in messages %}<turn>{{ m.role }}:{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant:{% endif %}"
)


def byte_tokenizer():
    """Each byte is a token, so a character may take several."""
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    vocabulary = {token: i for i, token in enumerate([*SPECIAL, *letters])}

    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL)
    return tokenizer


def save_folder(folder, graphs, tokenizer=None, **configs):
    """`graphs` has the models by path, and each keyword is a JSON file by its name."""
    files = {f"{name}.json": json.dumps(value).encode() for name, value in configs.items()}
    files["tokenizer.json"] = (tokenizer or byte_tokenizer()).to_str().encode()
    files |= {path: graph.model().SerializeToString() for path, graph in graphs.items()}

    for path, contents in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(contents)
    return folder


def name_output(g, value, name):
    g.nodes.append(helper.make_node("Identity", [value], [name]))
    return g.output(name)


def token_input(g, name, length="sequence", dtype=np.int64):
    return g.input(np.zeros((1, 1), dtype), ["batch", length], name)


def bigrams(table, dtype=np.int64):
    """Row n of the table has the scores of what follows token n."""
    g = Graph()
    return name_output(g, g.Gather(table, token_input(g, "input_ids", dtype=dtype)), "logits")


def speller(tokens):
    """Says the tokens one after another, and then ends. No two may be the same."""
    table = np.zeros((VOCABULARY, VOCABULARY), np.float32)
    table[:, tokens[0]] = 1
    table[tokens, [*tokens[1:], END]] = 2
    return bigrams(table)


class Transformer:
    """One layer of attention with seeded weights, in each of the forms that Optimum writes."""

    def __init__(self, has_encoder=False):
        rng = np.random.default_rng(1)
        self.has_encoder = has_encoder
        self.embeddings = rng.standard_normal((VOCABULARY, WIDTH)).astype(np.float32)
        self.positions = rng.standard_normal((POSITIONS, WIDTH)).astype(np.float32)
        self.head = rng.standard_normal((WIDTH, VOCABULARY)).astype(np.float32)

        # It says only letters, which any tokenizer turns back into the same tokens.
        self.bias = np.full(VOCABULARY, -100, np.float32)
        self.bias[byte_tokenizer().encode("abcdefghijklmnopqrstuvwxyz").ids] = 0

        side = ".decoder" if has_encoder else ""
        self.own = [f"0{side}.key", f"0{side}.value"]
        self.cross = ["0.encoder.key"] if has_encoder else []

    def encoder(self):
        g = Graph(opset=23)
        token_input(g, "attention_mask")
        states = g.Tanh(g.Gather(self.embeddings, token_input(g, "input_ids")))
        return name_output(g, states, "last_hidden_state")

    def decoder(self, form):
        """`form` is "plain", "prompt", "past" or "merged"."""
        g = Graph(opset=23)
        token_input(g, "input_ids")
        token_input(g, "position_ids")
        token_input(g, "encoder_attention_mask" if self.has_encoder else "attention_mask", "total")
        if self.has_encoder and form != "past":
            g.input(np.float32(0), ["batch", "source", WIDTH], "encoder_hidden_states")
        for name in [*self.own, *self.cross] if form in ("past", "merged") else []:
            shape = ["batch", HEADS, "source_out" if name in self.cross else "past", HEAD_SIZE]
            g.input(np.float32(0), shape, f"past_key_values.{name}")

        if form == "merged":
            g.input(np.bool_([False]), name="use_cache_branch")
            later, first = g.body(), g.body()
            later.output(*self._layer(later, has_past=True))
            first.output(*self._layer(first, has_past=False))
            results = g.If(
                "use_cache_branch", then_branch=later, else_branch=first, outputs=len(first.outputs)
            )
        else:
            results = self._layer(g, has_past=form == "past")

        presents = {"plain": [], "past": self.own}.get(form, [*self.own, *self.cross])
        for value, name in zip(
            results, ["logits", *(f"present.{n}" for n in presents)], strict=False
        ):
            name_output(g, value, name)
        return g

    def _layer(self, g, has_past):
        def split_heads(x):
            return g.Transpose(g.Reshape(x, [0, 0, HEADS, HEAD_SIZE]), perm=[0, 2, 1, 3])

        def join_heads(x):
            return g.Reshape(g.Transpose(x, perm=[0, 2, 1, 3]), [0, 0, WIDTH])

        x = g.Add(g.Gather(self.embeddings, "input_ids"), g.Gather(self.positions, "position_ids"))
        query = split_heads(x)
        key, value = split_heads(g.Sin(x)), split_heads(g.Mul(x, 3.0))
        if has_past:
            key = g.Concat(f"past_key_values.{self.own[0]}", key, axis=2)
            value = g.Concat(f"past_key_values.{self.own[1]}", value, axis=2)

        length = g.Squeeze(g.Shape(key, start=2, end=3))
        is_seen = g.LessOrEqual(g.Range(0, length, 1), g.Unsqueeze("position_ids", [1, 3]))
        y = g.Add(x, join_heads(g.Attention(query, key, value, is_seen)))

        presents = [key, value]
        if self.has_encoder:
            past = f"past_key_values.{self.cross[0]}"
            source = past if has_past else split_heads("encoder_hidden_states")
            mask = g.Unsqueeze(g.Cast("encoder_attention_mask", to=TensorProto.BOOL), [1, 2])
            y = g.Add(y, g.Mul(join_heads(g.Attention(query, source, source, mask)), 4.0))
            dummy = np.zeros((0, HEADS, 1, HEAD_SIZE), np.float32)
            presents.append(g.Identity(dummy if has_past else source))
        return [g.Add(g.MatMul(y, self.head), self.bias), *presents]

    def greedy(self, prompt, count):
        """The tokens that follow, from the definition and without a cache."""
        tokens = [START] if self.has_encoder else list(prompt)
        for _ in range(count):
            x = self.embeddings[tokens] + self.positions[: len(tokens)]
            y = x[-1] + _attend(x[-1], np.sin(x), 3 * x)
            if self.has_encoder:
                source = np.tanh(self.embeddings[prompt])
                y = y + 4 * _attend(x[-1], source, source)
            tokens.append(int((y @ self.head + self.bias).argmax()))
        return tokens[-count:]


def _attend(query, keys, values):
    query, keys, values = (x.reshape(-1, HEADS, HEAD_SIZE) for x in (query, keys, values))
    weights = np.exp((query * keys).sum(-1, keepdims=True) / np.sqrt(HEAD_SIZE))
    return ((weights * values).sum(0) / weights.sum(0)).ravel()
