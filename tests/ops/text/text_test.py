"""The text operators, and the others on strings."""

import itertools

import numpy as np
import pytest
from graphs import Graph, strings
from onnx import TensorProto

WORDS = ["", "a", "b", "ab", "Cat", "Éclair", "ПРИВЕТ", "日本", "a much longer string than that"]


def words(g, *shape, vocabulary=WORDS):
    return strings(vocabulary)[g.rng.integers(len(vocabulary), size=shape)]


def test_strings_move_as_numbers_do(check):
    g = Graph()
    array, row, mask = words(g, 3, 4, 70), words(g, 4, 1), g.random(3, 1, 70, dtype=bool)
    x, y = g.input(array), g.input(row)
    scattered = array.copy()
    scattered[1, 2] = array[0, 0]

    results = [
        (g.Transpose(x), array.T),
        (g.Reshape(x, [-1, 7]), array.reshape(-1, 7)),
        (g.Concat(x, array[:, :1], axis=1), np.concatenate([array, array[:, :1]], 1)),
        (g.Gather(x, [3, 0], axis=2), array[:, :, [3, 0]]),
        (g.Slice(x, [60], [2], [2], [-3]), array[:, :, 60:2:-3]),
        (g.Tile(y, [2, 3]), np.tile(row, [2, 3])),
        (g.Expand(y, [2, 4, 5]), np.broadcast_to(row, [2, 4, 5])),
        (g.Pad(y, [1, 0, 0, 2]), np.pad(row, [(1, 0), (0, 2)], constant_values="")),
        (g.Pad(y, [1, 0, 0, 0], strings("?")), np.pad(row, [(1, 0), (0, 0)], constant_values="?")),
        (g.ScatterND(x, [[1, 2]], array[0, :1]), scattered),
        (g.Where(g.input(mask), x, y), np.where(mask, array, row)),
        (g.Unique(x), np.unique(array)),
        (g.Compress(y, np.array([True, False, True, True]), axis=0), row[[0, 2, 3]]),
        (g.OneHot([1, 0], 2, strings(["off", "on"])), strings([["off", "on"], ["on", "off"]])),
        (g.CenterCropPad(y, [4, 3]), np.pad(row, [(0, 0), (1, 1)], constant_values="")),
        (g.Equal(x, y), array == row),
        (g.StringConcat(x, y), array + row),
        (g.Constant(value_strings=WORDS), strings(WORDS)),
        (g.Constant(value_string="one"), strings("one")),
    ]
    names, expected = zip(*results, strict=True)
    check(g.output(*names), expected=expected)


def test_numbers_are_spelled_and_read(check):
    g = Graph()
    floats = np.array([0, -1.5, 0.33333333, 1e20, 1e-7, np.nan, np.inf, -np.inf])
    for array in [floats, floats.astype(np.float32), np.array([2**63 - 1, -(2**63), 0])]:
        g.output(g.Cast(g.input(array), to=TensorProto.STRING))
    g.output(g.Cast(g.input(np.array([2**64 - 1], np.uint64)), to=TensorProto.STRING))
    g.output(g.Cast(g.Shape(g.input(floats, ["n"])), to=TensorProto.STRING))

    reals = g.input(strings(["3.25", "-1e-3", " 7", "+INF", "-inf", "NaN"]))
    wholes = g.input(strings(["9007199254740993", "-12", "100.5"]))
    g.output(g.Cast(reals, to=TensorProto.FLOAT), g.Cast(wholes, to=TensorProto.INT64))
    check(g, rtol=0, atol=0)


def test_a_float_is_written_with_the_digits_that_it_needs(check):
    g = Graph()
    singles, doubles = np.float32([0.1, 10.0000105]), np.float64([0.1, 1 / 3, 1234567891])
    g.output(*(g.Cast(g.input(x), to=TensorProto.STRING) for x in (singles, doubles)))
    expected = [["0.1", "10.0000105"], ["0.1", "0.3333333333333333", "1234567891"]]
    check(g, expected=list(map(strings, expected)))


def test_a_string_that_is_no_number_is_refused(check):
    g = Graph()
    g.output(g.Cast(g.input(strings(["1", "1,5"])), to=TensorProto.FLOAT))
    check.refuses(g, '"1,5" is not a number')


def test_splitting(check):
    g = Graph()
    pieces = ["a", "bc", " ", "  ", "-", "--", "é"]
    x = g.input(words(g, 4, 6, 7, vocabulary=pieces).sum(axis=2))
    for delimiter, maxsplit in itertools.product([None, "", "-", "--", "é"], [None, 1, 3]):
        g.output(*g.StringSplit(x, delimiter=delimiter, maxsplit=maxsplit, outputs=2))
    check(g)


@pytest.mark.parametrize("action", ["NONE", "LOWER", "UPPER"])
def test_normalizing(check, action):
    g = Graph()
    change = {"NONE": str, "LOWER": str.lower, "UPPER": str.upper}[action]
    expected = []
    for stopwords, is_sensitive in itertools.product([None, ["cat", "привет", "a"], WORDS], [0, 1]):
        fold = str if is_sensitive else str.lower
        kept = [change(word) for word in WORDS if fold(word) not in map(fold, stopwords or [])]
        attrs = {"stopwords": stopwords, "is_case_sensitive": is_sensitive}
        x = g.input(strings([WORDS]))
        g.output(g.StringNormalizer(x, case_change_action=action, **attrs))
        expected.append(strings([kept or [""]]))
    check(g, expected=expected)


def test_of_ascii_only_the_letters_change_case(check):
    g, text = Graph(), "".join(map(chr, range(1, 128)))
    x = g.input(strings([text]))
    g.output(*(g.StringNormalizer(x, case_change_action=action) for action in ["UPPER", "LOWER"]))
    check(g, expected=[strings([text.upper()]), strings([text.lower()])])


def test_a_character_changes_case_only_if_unicode_pairs_it_with_one_other(check):
    g = Graph()
    x = g.input(strings(["Straße", "ǅ", "ɐȺ", "𐐀𐐨"]))
    g.output(*(g.StringNormalizer(x, case_change_action=action) for action in ["UPPER", "LOWER"]))
    upper, lower = ["STRAßE", "Ǆ", "ⱯȺ", "𐐀𐐀"], ["straße", "ǆ", "ɐⱥ", "𐐨𐐨"]
    check(g, expected=[strings(upper), strings(lower)])


def test_patterns_match_whole_strings(check):
    g = Graph()
    texts = strings([*WORDS, "aaab", "a\n", "12-é", "a" * 3000])
    patterns = ["", "a|ab", "a*?b?", r"\d+-.", "(?i)cat|привет", "..", "a$", "(a|aa){1,900}a*"]
    x = g.input(texts)
    g.output(*(g.RegexFullMatch(x, pattern=pattern) for pattern in patterns))
    check(g)


@pytest.mark.parametrize("has_strings", [False, True])
def test_counting_ngrams(check, has_strings):
    tokens = ["a", "b", "c"] if has_strings else [5, -1, 9]
    for seed in range(30):
        g = Graph(seed=seed)
        grams = [
            [gram for gram in itertools.product(tokens, repeat=n) if g.rng.random() < 0.7]
            for n in (1, 2, 3)
        ]
        count = sum(map(len, grams))
        pool = [token for group in grams for gram in group for token in gram]
        shortest, longest = sorted(g.rng.integers(1, 4, 2).tolist())
        x = g.rng.choice(tokens, [(20,), (3, 9)][seed % 2])

        counts = g.TfIdfVectorizer(
            g.input(strings(x) if has_strings else x),
            mode=["TF", "IDF", "TFIDF"][seed % 3],
            min_gram_length=shortest,
            max_gram_length=longest,
            max_skip_count=int(g.rng.integers(4)),
            ngram_counts=[0, len(grams[0]), len(grams[0]) + 2 * len(grams[1])],
            ngram_indexes=g.rng.permutation(count).tolist(),
            weights=g.rng.random(count).tolist() if seed % 5 else None,
            **{"pool_strings" if has_strings else "pool_int64s": pool},
        )
        check.add(g.output(counts))
    check.run()
