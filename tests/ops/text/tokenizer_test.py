"""ONNX Runtime's Tokenizer and MurmurHash3."""

import numpy as np
import pytest
from graphs import strings
from microsoft import microsoft
from onnx import TensorProto
from seeded import SeededGraph
from streams import check_stream

TOKENS = [
    ".",
    "[a-zA-Z0-9_]+",
    r"\b\w\w+\b",
    r"\pL+",
    "a|ab|abé",
    "b*",
    "^a+",
    "(?m)b$",
    "(?i)[aé]{2,3}?",
    "a.*c|b",
    r"[^ ]+ ?",
]
SEPARATORS = [[""], [" "], [" ", r"\.", "ab"], ["[ .]+", "é"], ["a|ab"], ["^a", r"\n"], ["語"]]


def texts(g, *shape):
    letters = list("aaabbcAÉé語_1  .\n")
    lines = ["".join(g.rng.choice(letters, g.pick(0, 3, 12, 40))) for _ in range(np.prod(shape))]
    return strings(lines).reshape(shape)


def tokenize(g, x, **attrs):
    attrs = {"mark": 0, "mincharnum": 1, "pad_value": "#"} | attrs
    return g.output(microsoft(g, "Tokenizer", x, **attrs))


def test_tokens_are_the_first_and_longest_matches_or_what_lies_between(check):
    ways = [{"tokenexp": way} for way in TOKENS] + [{"separators": way} for way in SEPARATORS]
    for seed, way in enumerate(ways * 8):
        g = SeededGraph(seed=seed)
        is_by_character = way in ({"tokenexp": "."}, {"separators": [""]})
        least = 1 if is_by_character else g.pick(1, 1, 2, 3)
        x = g.operand(texts(g, *g.sizes(g.pick(1, 2), 1, 3)))
        check.add(tokenize(g, x, mark=g.pick(0, 1), mincharnum=least, **way))
    check.run()


@pytest.mark.parametrize("mark", [0, 1])
@pytest.mark.parametrize("lines", [[""], [" ", ""]])
def test_texts_without_tokens_give_empty_rows(check, lines, mark):
    g = SeededGraph()
    check(tokenize(g, g.input(strings(lines)), mark=mark, separators=[" "]))


def test_no_texts_give_no_rows(check):
    g = SeededGraph()
    check(tokenize(g, g.input(strings([])), tokenexp="a"), expected=[strings([]).reshape(0, 0)])


def test_a_long_text_takes_linear_time(check):
    g = SeededGraph()
    tokenize(g, g.input(strings(["a" * 300_000 + " ab"])), tokenexp="(a*)*b")
    check(g, expected=[strings([["ab"]])])


@pytest.mark.parametrize(
    ("text", "attrs", "fault"),
    [
        (b"a\xff", {"tokenexp": "a"}, "text 0 is not UTF-8, at byte 1"),
        ("a", {}, "it needs separators, or one tokenexp"),
        ("a", {"tokenexp": "a", "mincharnum": 0}, "mincharnum must be at least 1"),
        ("a", {"tokenexp": "(?u)a"}, "pattern"),
    ],
)
def test_what_cannot_be_tokenized_is_refused(check, text, attrs, fault):
    g = SeededGraph()
    check.refuses(tokenize(g, g.input(strings([text])), **attrs), fault)


def test_strings_and_numbers_are_hashed_by_their_bytes(check):
    for seed, dtype in enumerate([object, np.int32, np.uint32, np.int64, np.float32, float] * 4):
        g = SeededGraph(seed=seed)
        x = texts(g, 3, 5) if dtype is object else g.random(3, 5, dtype=dtype)
        attrs = {"positive": g.pick(None, 0, 1), "seed": g.pick(None, 42, -1)}
        check.add(g.output(microsoft(g, "MurmurHash3", g.operand(x), **attrs)))
    check.run()


def test_hashes_stream(shell):
    g = SeededGraph()
    hashes = microsoft(g, "MurmurHash3", g.input(g.random(30, dtype=np.int32), ["time"]))
    check_stream(shell, g.output(g.Cast(hashes, to=TensorProto.INT64)))
