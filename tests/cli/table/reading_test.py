"""A table as people save it gives the clean file's result, or a message that names the cause."""

import json
import subprocess

import numpy as np
import pytest
from build_folder import BUILD
from caps import MIB, cap
from table_models import echo

CLEAN = "a,b\n1234.5,Köln\n-0.25,x y\n,z\n"
RESULT = "a2,b2\n1234.5,Köln\n-0.25,x y\n,z\n"

SAME = {
    "clean": CLEAN,
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last ending": CLEAN[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": "a;b\n1.234,5;Köln\n-0,25;x y\n;z\n",
    "quoted decimal commas": 'a,b\n"1234,5",Köln\n"-0,25",x y\n,z\n',
    "thousands": 'a,b\n"1,234.50",Köln\n-.25,x y\nNA,z\n',
    "typeset": "a;b\n1\u202f234,5;Köln\n\u22122,5E-1;x y\n#N/A;z\n",
    "all quoted": '"a";"b"\n"1234.5";"Köln"\n"-0.25";"x y"\n"";"z"\n',
    "padded": " a , b\n 1234.5 , Köln \n-0.25,  x y\n , z\n",
    "titles": 'sep=,\n"Sales" of 2024, by b; draft\nb,\n\n' + CLEAN,
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n\n,\n"),
    "capitals": CLEAN.replace("a,b", "A,B"),
    "other columns": 'b,"two\nlines",a\nKöln,5" nails,1234.5\nx y,"a ""b""\nc",-0.25\nz,,\n',
    "separator after rows": "a,b\n1234.5,Köln,\n-0.25,x y,\n,z,\n",
    "separator after header": CLEAN.replace("a,b", "a,b,"),
}


def run(shell, text, *words, name="table.csv", **options):
    (shell.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return shell("run", "model.onnx", "-i", name, *words, **options)


def refusal(shell, text, *words, **options):
    return run(shell, text, *words, status=1, **options).stderr


@pytest.fixture
def shell(shell):
    shell.save_model(echo(a=np.float32, b=object))
    return shell


@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms_give_the_same_result(shell, form):
    assert run(shell, SAME[form]).stdout == RESULT


def test_json_lines_go_by_key(shell):
    text = (
        '\ufeff{"a": 1234.5, "b": "K\\u00f6ln"}\r\n\n'
        '{"more": [1, {"a": 2}], "b": "x y", "a": "-0.25"}\n'
        '{"a": NaN, "b": "z"}\n{"b": "z"}'
    )
    assert run(shell, text, "-o", "out.csv", name="table.jsonl").stdout == ""
    assert (shell.folder / "out.csv").read_text() == RESULT + ",z\n"


FAULTS = [
    ("", "the table is empty"),
    ("a,b\n", "a header, but no rows"),
    ("Title\na,c\n1,x\n", 'there is no column "b"; line 2 has "a", "c"'),
    ("a,b,a\n1,x,2\n", 'line 1: several columns are called "a"'),
    ('a,b\n1,"x\ny"\n12%,x\n', 'line 4, column "a": "12%" is not a number'),
    ("a,b\n1e39,x\n", "1e39 does not fit float32"),
    (
        "a;b\n1,5;x\n2.5;x\n",
        'line 3, column "a": "2.5" is not a number in a table that has decimal c',
    ),
    ("a;b\n1.234;x\n", '"1.234" may have decimals or thousands; give --decimal'),
    ('a,b\n"1,234",x\n', '"1,234" may have decimals or thousands'),
    ("a,b\n1,x\n1,5,\n", "line 3 has 3 cells, but the header has 2"),
    ("a,b\n1,x\n2\n", "line 3 has 1 cell"),
    ('a,b\n1,"x\n2,y\n', "line 2: a quote is never closed"),
    ('a,b\n1,"x\n2,"y"\n', "line 2: text follows the closing quote"),
    (CLEAN.encode("utf-16"), "is in UTF-16"),
    (CLEAN.encode("cp1252"), 'line 2, column "b": the text is not UTF-8'),
    (b"PK\3\4\0\0", "line 1 holds a NUL"),
    ('[{"a": 1}]', "is a JSON list"),
    ('{"a": 1, "b": ""}\n{"a": 1,\n', "line 2: "),
    ('{"a": 1, "b": ""}\n5\n', "line 2 is not an object"),
    ('{"a": [1], "b": ""}', 'line 1, column "a": it holds a list'),
    ('{"a": 1, "c": ""}\n{"a": 2}', 'no row up to line 2 has the key "b"'),
    ('{"a": 1, "a": 2, "b": ""}', 'several keys are called "a"'),
]


@pytest.mark.parametrize(("text", "cause"), FAULTS)
def test_a_fault_is_named(shell, text, cause):
    assert cause in refusal(shell, text)


@pytest.mark.parametrize(
    ("text", "words", "first"),
    [
        ("a,b\n1.234,x\n", [], "1.234"),
        ("a;b\n1.234;x\n0.5;x\n", [], "1.234"),
        ("a;b\n1.234;x\n0,5;x\n", [], "1234"),
        ("a;b\n1.234;x\n", ["--decimal", "comma"], "1234"),
        ("a;b\n1,234;x\n", ["--decimal", "point"], "1234"),
    ],
)
def test_a_number_with_two_readings_follows_the_rest_of_the_table(shell, text, words, first):
    assert run(shell, text, *words).stdout.splitlines()[1] == f"{first},x"


def test_a_similar_name_serves_only_where_it_can_mean_nothing_else(shell):
    shell.save_model(echo(length__cm_=np.float32, a=np.float32, A=np.float32))
    assert run(shell, "A,a,Length (cm)\n1,2,3\n").stdout.endswith("\n3,2,1\n")
    assert 'no column "A"' in refusal(shell, "a,Length (cm)\n1,2\n")
    assert 'no column "x<5"' in refusal(shell, "x>5,a,A\n1,2,3\n", "--columns", "x<5,a,A")


def test_integers_are_exact_and_never_guessed(shell):
    shell.save_model(echo(a=np.int64, b=np.uint8, c=bool))
    row = {"a": 2**63 - 1, "b": 255.0, "c": True}
    printed = run(shell, json.dumps(row)).stdout
    assert printed == '{"a2": 9223372036854775807, "b2": 255, "c2": true}\n'

    assert "the value is missing" in refusal(shell, "a,b,c\n,1,1\n")
    assert "1.5 is not an integer" in refusal(shell, "a,b,c\n1.5,1,1\n")
    assert "is not an integer" in refusal(shell, f"a,b,c\n{2**63},1,1\n")
    too_large = refusal(shell, "a,b,c\n1,1,1\n1,256,FALSE\n1,1,1\n")
    assert 'line 3: input "b": the value 256 does not fit' in too_large


def test_a_single_column_has_no_separator(shell):
    shell.save_model(echo(b=object))
    assert run(shell, 'b\nyes, sir; no\n""\n').stdout == 'b2\n"yes, sir; no"\n""\n'
    assert "--columns can name another" in refusal(shell, "text\nyes\n")


@pytest.mark.parametrize("text", ["p,q\n1,2\n", "Title\n,p,q\n0,1,2\n", "1,2\n", "1,0;2,0\n"])
def test_a_matrix_without_names_takes_just_as_many_columns_in_order(shell, text):
    shell.save_model(echo(x=(np.float32, 2)))
    result = run(shell, text)
    assert result.stdout == "x2_0,x2_1\n1,2\n"
    assert "taken in their order" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,p,q\n1,2,3\n", 'with --columns, or under "table" in a card; line 1 has 3: "id"'),
        ("0,1\n5,6\n", "may be a header or a row"),
        ("1,x\n5,6\n", "with --columns"),
        ('{"p": 1, "q": 2}', "name their keys with --columns"),
    ],
)
def test_a_matrix_is_not_filled_by_a_guess(shell, text, cause):
    shell.save_model(echo(x=(np.float32, 2)))
    assert cause in refusal(shell, text)


def test_a_card_names_the_columns_and_flags_win_over_it(shell):
    shell.save_model(echo(x=(np.float32, 2), b=object))
    card = shell.save_card(table={"columns": ["q", "p", "t"], "keep": "id", "decimal": "comma"})
    text = "id;p;q;t\n7;1.000;2;x\n"

    printed = shell("run", card, "-i", "-", input=text).stdout
    assert printed == "id,x2_0,x2_1,b2\n7,2,1000,x\n"
    words = ["--columns", "p,q", "--columns", "id", "--keep", "t", "--decimal", "point"]
    assert shell("run", card, "-i", "-", *words, input=text).stdout == "t,x2_0,x2_1,b2\nx,1,2,7\n"

    assert "name all 3" in refusal(shell, text)
    assert "2 columns are named, but the model takes 3" in refusal(shell, text, "--columns", "p,q")


@pytest.mark.parametrize("rows", ["rows", 1, 7, 1500])
def test_all_rows_are_scored_whatever_batch_the_model_takes(shell, rows):
    shell.save_model(echo(rows, a=np.float64))
    numbers = np.random.default_rng(0).standard_normal(2500).tolist()
    printed = run(shell, "a\n" + "".join(f"{number}\n" for number in numbers)).stdout
    assert [float(word) for word in printed.split()[1:]] == numbers


PAST_LIMITS = {
    "line": ("a,b\n" + "1" * (4 * MIB + 1), "line 2 is past the limit of 4 MiB"),
    "open quote": ('a,b\n1,"' + "x\n" * (2 * MIB + 1), "line 2: a quote is still open"),
    "cells": ("a,b" + "," * 2**16, "limit of 65536 columns"),
    "keys": (json.dumps(dict.fromkeys(range(2**16 + 1))), "limit of 65536 columns"),
    "nesting": ('{"a": ' + "[" * 10**5, "line 1: "),
    "titles": ("x\n" * 101 + CLEAN, 'there is no column "a"'),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_a_table_past_a_limit_is_refused_quickly(shell, name):
    text, cause = PAST_LIMITS[name]
    assert cause in refusal(shell, text, "--threads", 1, preexec_fn=cap)


def test_the_widest_header_takes_little_time(shell):
    names = [f"column {number}" for number in range(2**16 - 2)]
    text = ",".join([*names, "a,b\n"]) + "," * len(names) + "1,x\n"
    printed = run(shell, text, "--keep", "*", "--threads", 1, preexec_fn=cap).stdout
    assert printed.endswith(",1,x,1,x\n")


def test_the_forms_and_faults_pass_the_fuzz_target(tmp_path):
    for number, text in enumerate([*SAME.values(), *(text for text, _ in FAULTS)]):
        (tmp_path / str(number)).write_bytes(text if isinstance(text, bytes) else text.encode())
    subprocess.run([BUILD / "tests/fuzz_table", *tmp_path.iterdir()], check=True)
