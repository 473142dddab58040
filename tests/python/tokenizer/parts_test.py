"""Each part of a tokenizer.json gives what it gives in Hugging Face's library."""

import itertools
import random

import pytest
import tokenizer_files as files
from tokenizer_files import file_of, save
from tokenizers import Regex, decoders, normalizers, processors
from tokenizers import pre_tokenizers as splitters

import runnel
from bench.tokenizing.compare import Twins
from bench.tokenizing.texts import seeded_texts

BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
SCHEMES = ["always", "first", "never"]
FLAGS = [False, True]


@pytest.fixture
def agree(tmp_path):
    def check(file, texts=(), count=80):
        twins = Twins(save(file, tmp_path))
        texts = [*texts, *seeded_texts(count, twins.added_tokens)]
        assert next(twins.differences(texts), None) is None

    return check


def added(content, **flags):
    names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    return {"id": 0, "content": content, **dict.fromkeys(names, False), **flags}


@pytest.mark.parametrize("kind", files.KINDS)
def test_a_whole_tokenizer_agrees(agree, kind):
    agree(file_of(kind), ["", " ", "x" * 101], count=200)


@pytest.mark.parametrize(
    "normalizer",
    [
        *[normalizers.NFC(), normalizers.NFD(), normalizers.NFKC(), normalizers.NFKD()],
        *[normalizers.Lowercase(), normalizers.StripAccents(), normalizers.Nmt()],
        *[normalizers.ByteLevel(), normalizers.Prepend("▁a"), files.precompiled()],
        *[normalizers.Strip(*sides) for sides in itertools.product(FLAGS, FLAGS)],
        *[normalizers.BertNormalizer(*(i == on for i in range(4))) for on in range(4)],
        *[
            normalizers.Replace("e", "éé"),
            normalizers.Replace("``", ""),
            normalizers.Replace(".", "\0"),
        ],
        normalizers.Replace(Regex(r"\s+"), " "),
    ],
    ids=lambda normalizer: str(normalizer)[:60],
)
def test_a_normalizer_agrees(agree, normalizer):
    texts = [
        "\x01aﬁ\x0bb",
        "e\u0301\u0301 a\u0308",
        "a\u0301\u0323\u0327\u0345",
        "가\u11a7 \u1100\u1161\u11a8",
        "\u0f73\u0f72",
    ]
    agree(file_of(files.by_byte, normalizer=normalizer), texts)


@pytest.mark.parametrize(
    "splitter",
    [
        *[splitters.BertPreTokenizer(), splitters.Whitespace(), splitters.WhitespaceSplit()],
        *[splitters.CharDelimiterSplit("é"), splitters.FixedLength(3)],
        *[splitters.Digits(individual) for individual in FLAGS],
        *[splitters.Punctuation(behavior) for behavior in BEHAVIORS],
        *[splitters.ByteLevel(space, use_regex=regex) for space in FLAGS for regex in FLAGS],
        *[splitters.Metaspace("▁", scheme, split) for scheme in SCHEMES for split in FLAGS],
        *[splitters.Split(" ", behavior, invert) for behavior in BEHAVIORS for invert in FLAGS],
        *[splitters.Split(Regex(r"\d*"), behavior) for behavior in BEHAVIORS],
        splitters.Sequence([splitters.WhitespaceSplit(), splitters.Metaspace("_", "first")]),
    ],
    ids=str,
)
def test_a_pre_tokenizer_agrees(agree, splitter):
    for kind in files.by_word, files.by_byte:
        agree(file_of(kind, pre_tokenizer=splitter, added_tokens=[added("<s>")]), count=30)


@pytest.mark.parametrize(
    "changes",
    [
        {"byte_fallback": False},
        {"byte_fallback": False, "fuse_unk": False},
        {"byte_fallback": False, "unk_token": None},
        {"dropout": 0.0},
    ],
    ids=str,
)
def test_bpe_agrees_on_unknown_characters(agree, changes):
    file = file_of(files.llama2)
    file["model"].update(changes)
    agree(file)


@pytest.mark.parametrize("missing", [None, "<0xE0>"])
def test_models_agree_on_falling_back_to_bytes(agree, missing):
    unigram = file_of(files.t5)
    unigram["model"]["byte_fallback"] = True
    unigram["model"]["vocab"] += [[token, 0.0] for token in files.BYTE_TOKENS if token != missing]
    agree(unigram)

    bpe = file_of(files.llama2)
    if missing:
        bpe["model"]["vocab"]["other"] = bpe["model"]["vocab"].pop(missing)
    agree(bpe)


def test_bpe_agrees_on_merges_that_are_repeated_and_out_of_order(agree):
    file = file_of(files.roberta)
    file["model"]["merges"] *= 2
    random.Random(0).shuffle(file["model"]["merges"])
    agree(file, ["." * length for length in range(40)])


def test_unigram_breaks_ties_alike_whatever_digits_its_scores_have(agree):
    rng = random.Random(0)
    letters = [chr(code) for code in range(0x4E00, 0x4F00)]
    file = file_of(files.t5)
    for letter in letters:
        score = -rng.randrange(2**22, 2**24) / 2 ** rng.randint(19, 22)
        file["model"]["vocab"] += [[letter, score], [letter * 2, score - 2**-10]]
    agree(file, [letter * count for letter in letters for count in (5, 13)], count=0)


@pytest.mark.parametrize("kind", files.KINDS)
def test_the_forms_of_older_files_agree(agree, kind):
    file = file_of(kind)
    model = file["model"]
    del model["type"]
    if "merges" in model:
        model["merges"] = ["#version: 0.2", *map(" ".join, model["merges"])]
    if kind is files.t5:
        old = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
        file.update(pre_tokenizer=old, decoder=old)
    agree(file, count=20)


@pytest.mark.parametrize("kind", [files.bert, files.roberta, files.llama2])
@pytest.mark.parametrize("normalized", FLAGS)
def test_added_tokens_agree(agree, kind, normalized):
    file = file_of(kind)
    file["added_tokens"] += [
        added(content, normalized=normalized, **flags)
        for content, flags in [
            *[
                ("Die", {}),
                ("Die Straße", {}),
                ("e", {"single_word": True}),
                ("日本", {}),
                ("", {}),
            ],
            *[("<l>", {"lstrip": True}), ("<r>", {"rstrip": True}), ("<r>", {"rstrip": True})],
            *[("<both>", {"lstrip": True, "rstrip": True}), ("   ", {}), ("\0x", {})],
        ]
    ]
    agree(file, ["<r>    <l>", "e e_ _e é e", "<both> \n <both>"], count=150)


@pytest.mark.parametrize(
    "processor",
    [
        None,
        *[processors.ByteLevel(add_prefix_space=space, trim_offsets=True) for space in FLAGS],
        processors.RobertaProcessing(("</s>", 1), ("<s>", 0), False, False),
        processors.TemplateProcessing(
            "two:3 $A:1 $A", "$B:2 two $A", [{"id": "two", "ids": [0, 1], "tokens": ["a", "b"]}]
        ),
    ],
    ids=lambda processor: str(processor)[:60],
)
def test_a_post_processor_agrees(agree, processor):
    agree(file_of(files.roberta, post_processor=processor))


@pytest.mark.parametrize("direction", ["Left", "Right"])
@pytest.mark.parametrize("length", [4, 5, 24, 25])
def test_truncation_agrees(agree, direction, length):
    truncation = {
        "max_length": length,
        "strategy": "LongestFirst",
        "stride": 0,
        "direction": direction,
    }
    agree(file_of(files.roberta, truncation=truncation))


@pytest.mark.parametrize(("strategy", "short"), [("OnlyFirst", 1), ("OnlySecond", 0)])
def test_truncation_of_one_text_agrees(tmp_path, strategy, short):
    truncation = {"max_length": 12, "strategy": strategy, "stride": 0}
    twins = Twins(save(file_of(files.bert, truncation=truncation), tmp_path))
    texts = ["the quick brown fox " * 5] * 2
    texts[short] = "a b"
    assert twins.ours.encode(*texts) == twins.theirs.encode(*texts).ids


def after_fuse(*parts):
    return decoders.Sequence([decoders.Fuse(), *parts])


@pytest.mark.parametrize(
    "decoder",
    [
        *[None, decoders.ByteLevel(), decoders.ByteFallback(), decoders.BPEDecoder("</w>")],
        *[decoders.WordPiece("##", cleanup) for cleanup in FLAGS],
        *[decoders.CTC("<pad>", "|", cleanup) for cleanup in FLAGS],
        *[decoders.Metaspace("▁", scheme) for scheme in SCHEMES],
        *[decoders.Replace("a", "bb"), decoders.Replace(Regex("a+|▁"), "")],
        *[decoders.Strip("▁", 1, 0), decoders.Strip("|", 0, 0), decoders.Strip("b", 0, 1)],
        *[
            after_fuse(decoders.Replace("aab", "a")),
            after_fuse(decoders.Replace(Regex("a+$"), "!")),
        ],
        *[after_fuse(decoders.Strip("a", 3, 0)), after_fuse(decoders.Strip("b", 0, 1))],
        *[after_fuse(decoders.Metaspace()), after_fuse(decoders.WordPiece(), decoders.ByteLevel())],
        decoders.Sequence([decoders.ByteLevel(), decoders.Replace("▁▁", " ")]),
        decoders.Sequence([decoders.ByteFallback(), decoders.CTC(), decoders.WordPiece()]),
    ],
    ids=str,
)
def test_a_decoder_agrees_however_the_ids_are_divided(tmp_path, decoder):
    tokens = [
        *["a", "a", "b", "ab", "aa", "##a", "##", "a</w>", "▁", "▁a▁", "▁▁", "<pad>", "|", "日 本"],
        *[".", "n't", "' b", "do not", "'re", "<0x41>", "<0xC3>", "<0xa9>", "<0xE2>", "<0x4G>"],
        *"âĸģðŁĺĢíłàÀÃ©ôĲ",
    ]
    vocabulary = {token: id for id, token in enumerate(dict.fromkeys(tokens))}
    file = file_of(files.by_word, decoder=decoder)
    file["model"]["vocab"] = vocabulary
    twins = Twins(save(file, tmp_path))

    rng = random.Random(0)
    detokenizer = runnel.Detokenizer(twins.ours)
    for _ in range(500):
        first = rng.randrange(len(tokens))
        near = tokens[first : first + rng.choice([4, 8, 40])]
        ids = [vocabulary[token] for token in rng.choices(near, k=rng.randint(1, 8))]
        cut = rng.randint(0, len(ids))
        pieces = [detokenizer.push(ids[:cut]), detokenizer.push(ids[cut:]), detokenizer.flush()]
        assert "".join(pieces) == twins.theirs.decode(ids), ids
