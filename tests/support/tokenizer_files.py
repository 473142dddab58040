"""Small tokenizers of each kind, which Hugging Face's library trains or builds."""

import functools
import itertools
import json
import os
import struct
import unicodedata

os.environ["TOKENIZERS_PARALLELISM"] = "false"

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    processors,
    trainers,
)
from tokenizers import pre_tokenizers as splitters

from bench.tokenizing.texts import SENTENCES

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|"
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def charsmap(mapping):
    """SentencePiece's precompiled form of a map. Each node of its trie has a block of 256 units."""
    keys = {old.encode(): new.encode() + b"\0" for old, new in mapping.items()}
    starts = dict(zip(keys, itertools.accumulate(map(len, keys.values()), initial=0), strict=False))
    nodes = sorted({key[:length] for key in keys for length in range(len(key) + 1)})
    blocks = {node: 256 * (place + 1) for place, node in enumerate(nodes)}

    units = [1 << 31] * (256 * (len(nodes) + 1))
    for node, block in blocks.items():
        place, label = (blocks[node[:-1]] ^ node[-1], node[-1]) if node else (0, 0)
        units[place] = (place ^ block) << 10 | (node in keys) << 8 | label
        units[block] |= starts.get(node, 0)
    return struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + b"".join(keys.values())


def precompiled():
    changed = {old: unicodedata.normalize("NFKC", old) for old in "ﬁ½™㍿ｶ\xa0"}
    joined = {"e\u0301": "é", "a\u0308": "ä", "\u304b\u3099": "が"}
    return normalizers.Precompiled(
        charsmap({**changed, **joined, "\x01": "", "\x0b": "", "\n": " "})
    )


def trained(model, trainer, **parts):
    tokenizer = Tokenizer(model)
    for name, part in parts.items():
        setattr(tokenizer, name, part)
    trainer.show_progress = False
    tokenizer.train_from_iterator([*SENTENCES[:-5], "." * 20, "=" * 20, " " * 20] * 2, trainer)
    return json.loads(tokenizer.to_str())


def bert():
    return trained(
        models.WordPiece(unk_token="[UNK]"),
        trainers.WordPieceTrainer(vocab_size=900, special_tokens=["[UNK]", "[CLS]", "[SEP]"]),
        normalizer=normalizers.BertNormalizer(),
        pre_tokenizer=splitters.BertPreTokenizer(),
        post_processor=processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1)),
        decoder=decoders.WordPiece(),
    )


def byte_level(model, special_tokens, **parts):
    alphabet = splitters.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=700, initial_alphabet=alphabet, special_tokens=special_tokens
    )
    return trained(model, trainer, decoder=decoders.ByteLevel(), **parts)


def roberta():
    return byte_level(
        models.BPE(),
        ["<s>", "</s>", AddedToken("<mask>", lstrip=True)],
        pre_tokenizer=splitters.ByteLevel(add_prefix_space=True),
        post_processor=processors.RobertaProcessing(("</s>", 1), ("<s>", 0)),
    )


def llama3():
    split = splitters.Split(Regex(LLAMA3_WORDS), "isolated")
    template = processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", 0)])
    file = byte_level(
        models.BPE(ignore_merges=True),
        ["<s>"],
        normalizer=normalizers.NFC(),
        pre_tokenizer=splitters.Sequence([split, splitters.ByteLevel(False, use_regex=False)]),
        post_processor=processors.Sequence([processors.ByteLevel(trim_offsets=False), template]),
    )
    # Only a whole word can then reach the last tokens.
    del file["model"]["merges"][-150:]
    return file


def llama2():
    file = trained(
        models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True),
        trainers.BpeTrainer(vocab_size=900, special_tokens=["<unk>", "<s>", *BYTE_TOKENS]),
        normalizer=normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
        post_processor=processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", 1)]),
        decoder=decoders.Sequence(
            [
                decoders.Replace("▁", " "),
                decoders.ByteFallback(),
                decoders.Fuse(),
                decoders.Strip(" ", 1),
            ]
        ),
    )
    del file["added_tokens"][2:]
    return file


def clip():
    affixes = {"end_of_word_suffix": "</w>", "continuing_subword_prefix": "@@"}
    return trained(
        models.BPE(unk_token="<unk>", **affixes),
        trainers.BpeTrainer(vocab_size=1100, special_tokens=["<unk>"], **affixes),
        normalizer=normalizers.Lowercase(),
        pre_tokenizer=splitters.Whitespace(),
        decoder=decoders.BPEDecoder(),
    )


def t5():
    return trained(
        models.Unigram(),
        trainers.UnigramTrainer(
            vocab_size=700, special_tokens=["<unk>", "</s>"], unk_token="<unk>"
        ),
        normalizer=normalizers.Sequence([precompiled(), normalizers.Replace(Regex(" {2,}"), " ")]),
        pre_tokenizer=splitters.Metaspace(),
        post_processor=processors.TemplateProcessing("$A </s>", "$A </s> $B </s>", [("</s>", 1)]),
        decoder=decoders.Metaspace(),
    )


def words():
    return trained(
        models.WordLevel(unk_token="<unk>"),
        trainers.WordLevelTrainer(special_tokens=["<unk>"]),
        pre_tokenizer=splitters.WhitespaceSplit(),
    )


def by_byte():
    """It has a token for each byte, which is that byte's value, so ids show a text exactly."""
    vocabulary = {token: id for id, token in enumerate(BYTE_TOKENS)}
    return json.loads(Tokenizer(models.BPE(vocabulary, [], byte_fallback=True)).to_str())


def by_word():
    """Each word is one unknown token, so offsets show where a text is split."""
    return json.loads(Tokenizer(models.WordLevel({"?": 0}, "?")).to_str())


KINDS = [bert, roberta, llama3, llama2, clip, t5, words]


@functools.cache
def _text_of(kind):
    return json.dumps(kind())


def file_of(kind, **sections):
    """A fresh copy of the kind's JSON, in which `sections` are JSON or the library's objects."""
    file = json.loads(_text_of(kind))
    for name, section in sections.items():
        is_json = isinstance(section, dict | list | None)
        file[name] = section if is_json else json.loads(section.__getstate__())
    return file


def save(file, folder):
    path = folder / "tokenizer.json"
    path.write_text(json.dumps(file))
    return path
