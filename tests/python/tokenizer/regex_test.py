"""Regular expressions match what they match in Oniguruma, or are refused."""

import pytest
import tokenizer_files as files
from tokenizer_files import file_of, save

import runnel
from bench.tokenizing.compare import Twins
from bench.tokenizing.texts import seeded_texts

TEXTS = [
    "aaaa aab abab a{ a{,} {2} a]b a-b a^b ab\nab\r\nab\n",
    "1234567 x²½ Ⓐ_b \u180e\x85\x0b\x1c 'S 'ſ 'K \u212a ー、々",  # noqa: RUF001
    *seeded_texts(60),
]


def each(expressions):
    return expressions.split()


def splitting_at(expression, tmp_path):
    pattern = {"Regex": expression}
    split = {"type": "Split", "pattern": pattern, "behavior": "Removed", "invert": True}
    return save(file_of(files.by_word, pre_tokenizer=split), tmp_path)


@pytest.mark.parametrize(
    "expression",
    [
        *each(r"\s+ \S+ [\s\S] [^\S\n]+ \w+ [\w]+ \W+ [^\W\d]+ \d+ \D+ \h+ [\H] \b.. \B."),
        *each(r"\p{L}+ \P{L}+ \p{^N}+ [\P{Lu}] \p{Han}+ \p{Katakana}+ \p{Punct} \p{lu}"),
        *each(r"[[:alpha:]]+ [[:^space:]]+ [[:punct:]] [[:upper:][:digit:]]+"),
        *each(r"[[:blank:]] \p{Alnum}+"),
        *each(r"\d{1,3}+ a{2}?b a{1,2}? a{,2}b a{2,} a{ a{,} a++a|b a*?b (ab)+ (?>a+)b a?+a"),
        *each(r"^.. ..$ \A.. ..\z ..\Z (?m:b.+) (?<=a)b (?<!a|bc)b a(?=b) a(?!b)"),
        *each(r"(?i:'s|'k) a(?i)B|C (?i)a(?-i:b) (?i:[sdmt]|ll|ve)"),
        *each(r"\x41|\u00e9|\x{65e5} \t|\v|\.|\-"),
        *each(r"[]a]+ [^]a]+ [a-]+ [a\-c]+ [a^]+ [a-c[x-z]]+ [a[^b-z]]+ [^a[^b-z]]+ [\s-]+"),
        *each(r"[\p{L}&&[^\p{Han}]]+ [^a-z&&[^aeiou]]+ [a-z&&b-y&&[^e]]+ [一-龥぀-ゟ゠-ヿ]+"),  # noqa: RUF001
        " ?[^(\\s|[.,!?…。，、।۔،])]+",  # noqa: RUF001
        files.LLAMA3_WORDS,
    ],
)
def test_an_expression_matches_alike(tmp_path, expression):
    twins = Twins(splitting_at(expression, tmp_path))
    expected = [twins.theirs.encode(text).offsets for text in TEXTS]
    assert any(expected)
    assert [twins.ours.encode_with_offsets(text).offsets for text in TEXTS] == expected


@pytest.mark.parametrize(
    "expression",
    [
        *each(r"(a)\1 \Ga a\K (?<name>a) (?x)a (?~a) (*FAIL) \xe9 \x{110000} \u12 a{1001} a+++*"),
        *each(r"(?i)é (?i)ss (?i)\p{Lu} \p{Nothing} \p{} [[:nothing:]] [a&&] [&&a] [a-[b]] [z-a]"),
        *["(a", "a)", "[a", "*a", "a\\", "(" * 33 + ")" * 33, "[" * 33 + "a" + "]" * 33],
    ],
)
def test_what_has_no_exact_translation_is_refused(tmp_path, expression):
    with pytest.raises(runnel.UnsupportedError, match=r"pre_tokenizer: .* regular expression"):
        runnel.Tokenizer(splitting_at(expression, tmp_path))


@pytest.mark.parametrize(
    ("expression", "length"),
    [("(a|aa)+[bc]", 100), ("(a*)*[bc]", 100), ("(aa)*[bc]", 10**5), ("(?=a*[bc]).|.", 10**5)],
)
def test_backtracking_past_linear_time_is_refused(tmp_path, expression, length):
    tokenizer = runnel.Tokenizer(splitting_at(expression, tmp_path))
    with pytest.raises(runnel.LimitError, match="backtracks"):
        tokenizer.encode("a" * length)
    assert tokenizer.encode("ab") != []


@pytest.mark.parametrize("character", [" ", "a", "!", "\n"])
def test_a_real_expression_takes_a_long_run(tmp_path, character):
    tokenizer = runnel.Tokenizer(splitting_at(files.LLAMA3_WORDS, tmp_path))
    assert tokenizer.encode_with_offsets(character * 10**6).offsets == [(0, 10**6)]


def test_a_repeated_group_may_need_more_than_the_stack(tmp_path):
    tokenizer = runnel.Tokenizer(splitting_at("(a|b)+", tmp_path))
    assert tokenizer.encode_with_offsets("ab" * 10**5).offsets == [(0, 2 * 10**5)]
