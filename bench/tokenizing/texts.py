"""Seeded strings of many scripts, with whatever tokenizers tend to get wrong."""

import random
import unicodedata
from collections.abc import Sequence
from typing import Literal

SENTENCES = [
    "The quick brown fox doesn't jump; it's 3.14 m away, and we'll say they've WON'T DO NOT.",
    "Die Straße führt über große Brücken nach Köln, ẞ und Äpfel inklusive.",
    "L'été dernier, où étions-nous? « Ça coûte 12,50 € », dit l'œuvre.",
    "İstanbul'da ılık bir gün; Iğdır'ın şoförü çay içti.",  # noqa: RUF001
    "Zażółć gęślą jaźń, příliš žluťoučký kůň, árvíztűrő tükörfúrógép.",
    "Tiếng Việt có nhiều dấu: người, được, nghiêng, Nguyễn.",
    "Съешь же ещё этих мягких французских булок, да выпей чаю. Їжак ґудзик.",
    "ΟΔΥΣΣΕΥΣ πήγε στην Ιθάκη, ἐν ἀρχῇ ἦν ὁ λόγος.",
    "اَلْعَرَبِيَّةُ لغة جميلة، والأرقام ٠١٢٣ ﷺ؟ می\u200cخواهم",  # noqa: RUF001
    "שָׁלוֹם עולם, מה שלומך היום?",
    "हिन्दी में क्षत्रिय और ज़िन्दगी १२३ लिखते हैं। বাংলা ভাষা தமிழ் மொழி",
    "ภาษาไทยไม่มีช่องว่างระหว่างคำ น้ำ ພາສາລາວ ភាសាខ្មែរ မြန်မာ",
    "今天天气很好，我们去公园散步。繁體中文也可以𠮷野家。",  # noqa: RUF001
    "日本語のテキスト、ｶﾀｶﾅ ｶﾞｷﾞ と ＡＢＣ１２３、がぎぐ㍿㋿。",  # noqa: RUF001
    "한국어 문장입니다. 값이 많아요 ㄱㄴㄷ ㅋㅋㅋ",
    "ქართული ენა Հայերեն አማርኛ ᏣᎳᎩ བོད་སྐད",
    "👩\u200d👩\u200d👧 👍🏽 🇩🇪🇫🇷 ❤\ufe0f 1\ufe0f\u20e3 🫠 ©\ufe0f ™ ½ ² ﬁ Ⅻ ① 𝔘𝔫𝔦",  # noqa: RUF001
    'def f(x):\n\treturn {"a": x[0] ** 2}  # TODO\r\n    if (a<=b && c!=d) { i++; }',
    "https://example.org/a_b?c=1&d=%20 me@example.org $1,234,567.89 2024-01-31 ``so'' ...",
]
SEPARATORS = [
    *[" "] * 24,
    *["", "", "", "  ", "   ", "\n", "\n\n", "\r\n", " \n ", "\t", ", ", ". ", "-", "'", "_"],
    *"\0\x01\x0b\x1c\x7f\x85\xa0\xad\u180e\u2003\u200b\u200d\u2028\u2581\u3000\ufeff\ufffd",
]
MARKS = "\u0300\u0301\u0307\u0308\u0323\u0327\u0345\u05b4\u093c\u094d\u0f73\u11a7\u3099\uff9e"
WORDS = [sentence.split(" ") for sentence in SENTENCES]
FORMS: list[Literal["NFC", "NFD", "NFKD"]] = ["NFC", "NFD", "NFKD"]

SURROGATES = range(0xD800, 0xE000)
PLANE_ENDS = [0x80, 0x250, 0x800, 0x3400, 0x10000, 0x20000, 0x34000, 0x110000]


def _neighbours(rng: random.Random) -> str:
    """A few characters from one place in Unicode, whether it has assigned them or not."""
    first = rng.randrange(rng.choice(PLANE_ENDS))
    codes = (min(first + rng.randrange(32), 0x10FFFF) for _ in range(rng.randint(1, 4)))
    return "".join(chr(code) for code in codes if code not in SURROGATES)


def _word(rng: random.Random, words: Sequence[str], tokens: Sequence[str]) -> str:
    word = rng.choice(words)
    match rng.randrange(24):
        case 0 | 1:
            return _neighbours(rng)
        case 2:
            return word.upper()
        case 3:
            return unicodedata.normalize(rng.choice(FORMS), word)
        case 4:
            place = rng.randint(0, len(word))
            return word[:place] + "".join(rng.choices(MARKS, k=rng.randint(1, 3))) + word[place:]
        case 5:
            return rng.choice(rng.choice(WORDS))
        case 6:
            return rng.choice(word + " .=") * rng.choice([2, 3, 5, 8, 13, 21, 101])
        case 7:
            return str(rng.randrange(10 ** rng.randint(1, 12)))
        case 8 if tokens:
            return rng.choice(tokens)
        case 9 if tokens:
            return rng.choice(tokens)[:-1]
    return word


def seeded_texts(count: int, tokens: Sequence[str] = (), seed: int = 0) -> list[str]:
    """`tokens` are a tokenizer's added ones, which are mixed in whole and cut short."""
    rng = random.Random(seed)
    texts = []
    for _ in range(count):
        words = rng.choice(WORDS)
        parts = [rng.choice(SEPARATORS) if rng.randrange(4) == 0 else ""]
        for _ in range(rng.randrange(12)):
            parts += [_word(rng, words, tokens), rng.choice(SEPARATORS)]
        texts.append("".join(parts[: len(parts) - rng.randrange(2)]))
    return texts
