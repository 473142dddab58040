"""Each character is classed and changed as in Hugging Face's tables, which differ in age."""

import unicodedata

import pytest
import tokenizer_files as files
from tokenizer_files import file_of, save
from tokenizers import Regex, normalizers
from tokenizers import pre_tokenizers as splitters

from bench.tokenizing.compare import Twins

# Of the large blocks in which all characters are alike, every 64th is enough.
ALIKE = [
    (0x3400, 0xA000),
    (0xAC00, 0xF900),
    (0x12000, 0x12F00),
    (0x17000, 0x1AF00),
    (0x20000, 0x2F800),
]
CHARACTERS = [
    chr(code)
    for code in [*range(0x2FB00), *range(0x2FB00, 0x34000, 64), *range(0xE0000, 0xE0200)]
    if (code % 64 == 0 or not any(start <= code < end for start, end in ALIKE))
    and unicodedata.category(chr(code)) != "Cs"
]


def texts(between):
    return [between.join(CHARACTERS[i : i + 500]) for i in range(0, len(CHARACTERS), 500)]


@pytest.mark.parametrize(
    ("normalizer", "between"),
    [
        (normalizers.BertNormalizer(), ""),
        (normalizers.NFKC(), "\u0345"),
        (normalizers.NFC(), ""),
        (normalizers.StripAccents(), ""),
        (files.precompiled(), "\xa0"),
    ],
    ids=["Bert", "NFKC", "NFC", "StripAccents", "Precompiled"],
)
def test_each_character_is_normalized_alike(tmp_path, normalizer, between):
    twins = Twins(save(file_of(files.by_byte, normalizer=normalizer), tmp_path))
    for text in texts(between):
        assert bytes(twins.ours.encode(text)).decode() == normalizer.normalize_str(text)


@pytest.mark.parametrize(
    "splitter",
    [
        *[splitters.BertPreTokenizer(), splitters.Whitespace(), splitters.Digits()],
        splitters.Split(
            Regex(r"\p{Han}+|\p{Lu}|\p{L}+|\p{N}+|\p{M}+|\p{P}+|\p{S}+|\s+"), "isolated"
        ),
    ],
    ids=["Bert", "Whitespace", "Digits", "Split"],
)
def test_each_character_is_split_alike(tmp_path, splitter):
    twins = Twins(save(file_of(files.by_word, pre_tokenizer=splitter), tmp_path))
    for text in texts(""):
        expected = [offsets for _, offsets in splitter.pre_tokenize_str(text)]
        assert twins.ours.encode_with_offsets(text).offsets == expected
