"""What runnel.Tokenizer offers beyond ids, and what it refuses."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tokenizer_files as files
from build_folder import ROOT
from tokenizer_files import file_of, save

import runnel
from bench.tokenizing.texts import seeded_texts


@pytest.fixture
def load(tmp_path):
    return lambda kind, **sections: runnel.Tokenizer(save(file_of(kind, **sections), tmp_path))


def test_the_module_is_loaded_only_when_it_is_used():
    script = "import runnel, sys; sys.exit('runnel._native.tokenizers' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "python", check=True)


def test_a_folder_a_byte_order_mark_and_a_pickle_give_the_same_tokenizer(tmp_path):
    path = save(file_of(files.bert), tmp_path)
    expected = runnel.Tokenizer(path).encode("Die Straße")

    path.write_text(
        json.dumps(file_of(files.bert), ensure_ascii=False, indent=1), "utf-8-sig", newline="\r\n"
    )
    assert pickle.loads(pickle.dumps(runnel.Tokenizer(tmp_path))).encode("Die Straße") == expected


def test_tokens_are_found_by_id_and_by_spelling(load):
    tokenizer = load(files.bert)
    vocabulary = file_of(files.bert)["model"]["vocab"]

    assert tokenizer.size == len(vocabulary)
    assert {tokenizer.id_to_token(id): id for id in range(tokenizer.size)} == vocabulary
    assert {token: tokenizer.token_to_id(token) for token in vocabulary} == vocabulary
    assert [id for id in range(-1, tokenizer.size + 1) if tokenizer.is_special(id)] == [0, 1, 2]
    assert (tokenizer.id_to_token(-1), tokenizer.token_to_id("no such token")) == (None, None)


def test_offsets_say_which_text_they_are_in(load):
    encoding = load(files.words).encode_with_offsets("größer  als", "日本 語", max_length=3)
    assert encoding.offsets == [(0, 6), (0, 2), (3, 4)]
    assert (encoding.texts, encoding.types, encoding.cut_count) == ([0, 1, 1], [0, 1, 1], 1)
    assert load(files.bert).encode_with_offsets("", "a").texts == [None, None, 1, None]


def test_the_length_is_the_files_unless_the_caller_gives_one(load):
    tokenizer = load(files.bert, truncation={"max_length": 5})
    text = "a " * 10
    assert len(tokenizer.encode(text)) == 5
    assert len(tokenizer.encode(text, max_length=7)) == 7
    assert len(tokenizer.encode(text, truncate=False)) == 12


def test_text_comes_as_soon_as_its_characters_are_whole(load):
    tokenizer = load(files.roberta, pre_tokenizer={"type": "ByteLevel", "add_prefix_space": False})
    detokenizer = runnel.Detokenizer(tokenizer)
    assert [detokenizer.push([id]) for id in tokenizer.encode("🜁x", special=False)] == [
        "",
        "",
        "",
        "🜁",
        "x",
    ]

    tokenizer = load(files.llama2)
    detokenizer = runnel.Detokenizer(tokenizer)
    assert detokenizer.push(np.array(tokenizer.encode("🜁 x"))) == "🜁 x"
    assert detokenizer.push([-1, tokenizer.size]) + detokenizer.flush() == ""


def test_a_special_token_is_left_out_even_if_it_is_normalized(load):
    token = {"content": "<s>", "special": True, "normalized": True}
    tokenizer = load(files.llama2, added_tokens=[token])
    assert tokenizer.decode(tokenizer.encode("fox")) == "fox"


def test_threads_share_a_tokenizer(load):
    tokenizer = load(files.llama3)
    texts = seeded_texts(400)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokenizer.encode, texts)) == list(map(tokenizer.encode, texts))


@pytest.mark.parametrize("kind", [files.roberta, files.llama2, files.t5])
def test_one_endless_word_comes_back_whole(load, kind):
    tokenizer = load(kind)
    word = "quick" * 50_000
    assert tokenizer.decode(tokenizer.encode(word)).strip() == word


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tokenizer: tokenizer.encode("a\ud800"), "the text is not UTF-8, at byte 1"),
        (lambda tokenizer: tokenizer.encode("a", "\udcff"), "the second text is not UTF-8"),
        (lambda tokenizer: tokenizer.encode(["a"]), "must be a str, not list"),
        (lambda tokenizer: tokenizer.encode("a", max_length=1), "no room for the 2 special"),
        (lambda tokenizer: tokenizer.encode("a", max_length=0), "at least 1"),
        (lambda tokenizer: tokenizer.encode("a b c d", max_length=4), "only the second text"),
        (lambda tokenizer: tokenizer.decode([[1, 2]]), "flat sequence of integers"),
        (lambda tokenizer: tokenizer.decode([2**63]), "flat sequence of integers"),
    ],
)
def test_a_bad_argument_is_refused(load, call, message):
    with pytest.raises(runnel.InputError, match=message):
        call(load(files.bert, truncation={"max_length": 99, "strategy": "OnlySecond"}))


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (files.bert, {"unk_token": "absent"}),
        (files.words, {"unk_token": "absent"}),
        (files.clip, {"unk_token": "absent"}),
        (files.t5, {"unk_id": None}),
    ],
)
def test_an_unknown_character_needs_a_token(load, kind, change):
    tokenizer = load(kind, model=file_of(kind)["model"] | change)
    assert tokenizer.encode("quick") != []
    with pytest.raises(runnel.InputError, match="none for what is unknown"):
        tokenizer.encode("🜁")


def test_a_text_past_the_limit_is_refused(load):
    with pytest.raises(runnel.LimitError, match="limit of 64 MiB"):
        load(files.words).encode("a" * (2**26 + 1))


def sequence(key, part, count):
    return {"type": "Sequence", key: [part] * count}


def test_rules_cannot_make_a_text_grow_without_end(load):
    doubling = {"type": "Replace", "pattern": {"String": "?"}, "content": "??"}
    tokenizer = load(
        files.by_word,
        normalizer=sequence("normalizers", doubling, 50),
        decoder=sequence("decoders", doubling, 50),
    )
    with pytest.raises(runnel.LimitError, match="grow past the limit"):
        tokenizer.encode("?")
    with pytest.raises(runnel.LimitError, match="grow past the limit"):
        tokenizer.decode([0])


def bpe(**fields):
    return {"model": {"type": "BPE", "vocab": {"a": 0, "aa": 1}, "merges": [], **fields}}


def template(*items):
    return {"post_processor": {"type": "TemplateProcessing", "single": items, "pair": []}}


BERT_FRAME = {"type": "BertProcessing", "cls": ["a", 0], "sep": ["a", 0]}
UNSUPPORTED = [
    ({"normalizer": {"type": "Stemmer"}}, 'normalizer: the type "Stemmer" is not supported'),
    ({"pre_tokenizer": {"type": "UnicodeScripts"}}, 'pre_tokenizer: the type "UnicodeScripts"'),
    ({"pre_tokenizer": {"type": "Punctuation", "behavior": "Kept"}}, 'the behavior "Kept"'),
    ({"post_processor": sequence("processors", BERT_FRAME, 2)}, "only one .* special tokens"),
    ({"post_processor": sequence("processors", {"type": "ByteLevel"}, 2)}, "only one .* trim"),
    (template({"Sequence": {"id": "B"}}), 'the id "B"'),
    (bpe(type="Lattice"), 'model: the type "Lattice"'),
    (bpe(dropout=0.1), "dropout"),
    (bpe(byte_fallback=True, end_of_word_suffix="</w>"), "byte_fallback"),
    ({"version": "2.0"}, 'version "2.0"'),
]
INVALID = [
    ({"model": None}, "not a tokenizer.json"),
    (bpe(vocab=[]), '"vocab" must be an object'),
    (bpe(vocab={"a": -1}), "an id must be a whole number"),
    (bpe(merges=None), '"merges" must be a list'),
    (bpe(merges=["a a", "a aa"]), "merge 1 is not two tokens"),
    (bpe(merges=[["a"]]), "merge 0 is not two tokens"),
    (bpe(fuse_unk="yes"), '"fuse_unk" must be true or false'),
    ({"model": {"vocab": [["a"]]}}, "token 0 .* has no score"),
    ({"model": {"vocab": [[1, 1]]}}, "token 0 .* has no spelling"),
    ({"model": {"vocab": [["a", 1]], "unk_id": 1}}, "unk_id"),
    ({"added_tokens": {}}, "added_tokens: it must be a list"),
    ({"added_tokens": [{}]}, '"content" must be a string'),
    ({"normalizer": {}}, '"type" must be a string'),
    ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/////w=="}}, "damaged"),
    ({"pre_tokenizer": {"type": "Metaspace", "replacement": "ab"}}, "one character"),
    ({"pre_tokenizer": {"type": "FixedLength", "length": 0}}, "at least 1"),
    (template({"SpecialToken": {"id": "<s>"}}), 'no ids for "<s>"'),
    ({"truncation": {"max_length": 1.5}}, "whole number"),
]
PAST_LIMITS = [
    (bpe(vocab={"a": 2**22}), "limit of 4194303"),
    (bpe(vocab={"a" * 4097: 0}), "limit of 4096 bytes"),
    ({"added_tokens": [{"content": "a" * 4097}]}, "limit of 4096 bytes"),
    ({"added_tokens": [0] * (2**18 + 1)}, "limit of 262144 tokens"),
    ({"normalizer": sequence("normalizers", {"type": "NFC"}, 128)}, "limit of 128 steps"),
    (template(*[{"Sequence": {"id": "A"}}] * 65), "limit of 64 items"),
]


@pytest.mark.parametrize(
    ("error", "sections", "message"),
    [
        *[(runnel.UnsupportedError, *case) for case in UNSUPPORTED],
        *[(runnel.InvalidModelError, *case) for case in INVALID],
        *[(runnel.LimitError, *case) for case in PAST_LIMITS],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_refused_with_its_cause(tmp_path, error, sections, message):
    with pytest.raises(error, match=f"tokenizer.json: .*{message}"):
        runnel.Tokenizer(save(file_of(files.by_word) | sections, tmp_path))


def test_a_folder_without_a_tokenizer_names_the_file(tmp_path):
    with pytest.raises(runnel.FileError, match=r"tokenizer\.json: No such file"):
        runnel.Tokenizer(tmp_path)
