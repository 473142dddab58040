"""RegexFullMatch has RE2's syntax and meaning. ONNX Runtime uses RE2 itself."""

import itertools
import random

import numpy as np
import pytest
from graphs import Graph

CHARACTERS = "abAkK\u212as\u017féÉ\u03c3ςΣ日、1_-]{ \t\n\v\0\u0378😀"
TEXTS = [
    *("".join(letters) for count in range(6) for letters in itertools.product("ab", repeat=count)),
    *CHARACTERS,
    *("a@b.c", "a\nb", "a\n", "a b", "日本、", "a{,2}", "a{02}", "a.*", "aB", "éé", "a" * 1000),
]

CLASSES = r"""
    . (?s). \d \D \s \S \w \W \v \t \0 \141 \12 \x61 \x{1F600} \_ \- \C \C\C \C{3}|\C\C. .\C*
    [\w-.]+@[\w-.]+ []a] [^]a] [a-] [-a] [a\-k] [^\n] [^\D] [\x00-\x{10ffff}] [[a]
    [[:alpha:]] [[:^space:]] [[:word:][:punct:]] [:alpha:] [[:ascii:]] [[:cntrl:]] [^\s\S]
    \pL \PL \p{Lu} \p{^Lu} \P{^Lu} \p{Han}+ \p{Greek} \p{Common} \p{Any} \pC [\pN\p{Ll}]
    (?i)k (?i)S (?i)ς (?i)[a-z] (?i)[^k] (?i)\W (?i)\p{Lu} (?i)\P{Ll} (?i)[[:upper:]] (?i)\x{c9}+
"""

STRUCTURES = r"""
    a|ab (|a)b a*?b+? (?U)a+b (ab){2} a{2,}b? (a|b){2,3} (a+b){0,2} a{0}b a{1000} (a{10}){100}
    a{,2} a{02} { a(?i)b (?i:a)b ((?i)a)b (?i)a(?-i)b (a(?i)|k) (?)a a(?i)* a+(?i)? (ab?){2}(?s)+
    (a*)* (a*)+b ^*a$+ (?P<é1>a) (?<n>a)b \Qa.*\E \Qa \Qab\E+ \Aa\z a$\n (?m)a$\n^b (?m)a$\n^
    a\b.\bb a\Bb \B é\bé
"""

REFUSED = {
    r"( ) [a [] [z-a] [a-\d]": "",
    r"* (*) a|+ (?i)* {2}": "nothing to repeat",
    r"a** a*+ a{2}{3} a???": "follows another",
    r"a{1001} a{3,2} (a{100}){11} ((a{10}){10,}){11}": "counts must be",
    r"(a)\1": "back references",
    r"(?=a) (?!a) (?<=a) (?<!a)": "lookahead",
    r"(?>a) (?#a) (?x)a (?-) (?i-) (?P=n) (a(?1)?) (?|a) (?'n'a) (?i": "no such group",
    r"(?P<>a) (?P<a-b>a) (?P<n": "group's name",
    "\\ " r"\Z \h \R \K \G \e \cA \8 \é \E [\b] [\Q]": "no such escape",
    r"\x6 \x{} \x{110000}": "two digits",
    r"\p \p{greek} \p{Grek} \p{Cn} \p{L&} \p{Xan} [[:Alpha:]] [[:\d:]]": "no class",
}


def matching(patterns, texts=TEXTS):
    g = Graph()
    x = g.input(np.array(texts, object))
    return g.output(*(g.RegexFullMatch(x, pattern=pattern) for pattern in patterns))


@pytest.mark.parametrize("patterns", [CLASSES, STRUCTURES], ids=["classes", "structures"])
def test_patterns_mean_what_they_do_in_re2(check, patterns):
    check(matching(patterns.split()))


def draw_pattern(draw, depth):
    if depth == 0:
        return draw.choice(["a", "b", ".", "", "^", "$", r"\b", r"\C"])

    left, right = (draw_pattern(draw, draw.randrange(depth)) for _ in range(2))
    repetition = draw.choice(["*", "+", "?", "{2}", "{0,2}", "{2,}", "{1,3}?", "{0}"])
    return draw.choice([left + right, f"({left}|{right})", f"({left}{right}){repetition}"])


def test_random_patterns_agree_with_re2(check):
    draw = random.Random(0)
    check(matching([draw_pattern(draw, 5) for _ in range(300)]))


@pytest.mark.parametrize(("patterns", "cause"), REFUSED.items())
def test_what_re2_refuses_is_refused(check, patterns, cause):
    for pattern in patterns.split():
        check.refuses(matching([pattern], [""]), cause or "pattern is bad")


@pytest.mark.parametrize(
    "pattern", [f"({'a' * 2000}){{1000}}", r"\pL" * 10_000, "a" * 2**20 + "a"], ids=len
)
def test_a_pattern_past_the_limits_is_refused(check, pattern):
    check.refuses(matching([pattern], [""]), "too large")


def test_no_pattern_takes_exponential_time(check):
    texts = ["a" * 100_000 + "b", "a" * 100_000]
    check(matching(["(a+)+"], texts), expected=[np.array([False, True])])
