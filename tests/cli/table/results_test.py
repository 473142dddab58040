"""What runnel run writes for a table, and where."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
import time

import numpy as np
import pytest
from caps import cap
from graphs import Graph
from table_models import echo

HOSTILE = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " \t=1", "-inf"]
HARMLESS = ["-5", "+1.5e3", 'say "hi", or; not', "two\nlines", " padded ", "a\\b\x01\x1b", "007"]


def read_csv(text, **dialect):
    return list(csv.reader(io.StringIO(text), **dialect))


def save_rows(shell, rows):
    return shell.save_text("table.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_text_stays_text_in_a_spreadsheet(shell, name, delimiter):
    model = shell.save_model(echo(b=object))
    table = save_rows(shell, [{"b": text, "=key": text} for text in HOSTILE + HARMLESS])
    shell("run", model, "-i", table, "--keep", "=key", "-o", name)

    header, *rows = read_csv((shell.folder / name).read_text(), delimiter=delimiter)
    assert header == ["'=key", "b2"]
    assert rows == [[text, text] for text in [*(f"'{text}" for text in HOSTILE), *HARMLESS]]


def test_json_lines_keep_texts_and_types(shell):
    model = shell.save_model(echo(a=np.float32, b=object))
    rows = [{"id": 2**62 + 1, "a": 0.1, "b": text} for text in [*HOSTILE, *HARMLESS, "\0"]]
    rows += [{"id": None, "a": None, "b": ""}, {"id": True, "a": -np.inf, "b": "😀"}]
    printed = shell("run", model, "-i", save_rows(shell, rows), "--keep", "*").stdout

    results = [json.loads(line, parse_constant=pytest.fail) for line in printed.splitlines()]
    assert results == [{**row, "a2": row["a"], "b2": row["b"]} for row in rows]

    table = save_rows(shell, [rows[0], {**rows[0], "new": 1}])
    assert "line 2 has a key that the first" in shell.error(
        "run", model, "-i", table, "--keep", "*"
    )


def test_floats_come_back_with_the_same_bits(shell):
    numbers = np.random.default_rng(0).integers(0, 2**32, 3000, np.uint32).view(np.float32)
    numbers = numbers[np.isfinite(numbers)]
    table = save_rows(shell, [{"a": number} for number in numbers.tolist()])
    shell("run", shell.save_model(echo(a=np.float32)), "-i", table, "-o", "out.csv")
    assert np.array_equal(np.loadtxt(shell.folder / "out.csv", np.float32, skiprows=1), numbers)


def test_a_result_does_not_take_the_name_of_a_kept_column(shell):
    model = shell.save_model(echo(a=np.float32))
    shell.save_text("0.csv", "a\n1\n")
    for turn in range(3):
        shell("run", model, "-i", f"{turn}.csv", "--keep", "*", "-o", f"{turn + 1}.csv")
    expected = "a,a2,predicted_a2,predicted_predicted_a2\n1,1,1,1\n"
    assert (shell.folder / "3.csv").read_text() == expected


def test_a_card_names_classes(shell):
    model = shell.save_model(echo(a=np.int64, x=(np.float32, 2)))
    labels = {"labels": {"names": ["no", "yes"]}}
    table = {"columns": ["a", "p", "q"]}
    card = shell.save_card(model, table=table, outputs={"a2": labels, "x2": labels})

    def printed(text, *words, **options):
        return shell("run", card, "-i", "-", *words, input=text, **options)

    assert printed("a,p,q\n1,2,3\n").stdout == "a2,x2_no,x2_yes\nyes,2,3\n"
    as_json = printed("a,p,q\n0,2,3\n", "--only", "x2", "--json").stdout
    assert as_json == '{"x2": {"no": 2, "yes": 3}}\n'
    assert "gives class 2, but the card names 2" in printed("a,p,q\n2,2,3\n", status=1).stderr


def test_an_output_without_rows_is_refused(shell):
    g = Graph()
    model = shell.save_model(g.output(g.ReduceSum(g.input(np.float32(0), ["rows", 1], "a"))))
    table = shell.save_text("table.csv", "a\n1\n2\n")
    assert "its first axis is not that of the rows" in shell.error("run", model, "-i", table)


def test_a_failure_leaves_the_old_results_and_the_table(shell):
    words = ["run", shell.save_model(echo(a=np.float32)), "-i"]
    table = shell.save_text("table.csv", "a\n" + "1\n" * 50000 + "x\n")
    shell.save_text("out.csv", "old")
    before = {path: path.read_bytes() for path in shell.folder.iterdir()}

    assert "line 50002" in shell.error(*words, table, "-o", "out.csv")
    assert "would replace it" in shell.error(*words, table, "-o", table)
    assert "saved as .csv" in shell.error(*words, table, "-o", "out.npz")
    assert {path: path.read_bytes() for path in shell.folder.iterdir()} == before


def test_a_long_job_shows_progress_and_leaves_nothing_when_it_is_stopped(shell):
    command = [shell.runnel, "run", shell.save_model(echo(a=np.float32)), "-i", "-", "-o", "o.csv"]
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)

    with (
        open(screen, "rb", buffering=0) as reader,
        open(terminal, "wb") as writer,
        subprocess.Popen(command, cwd=shell.folder, stdin=subprocess.PIPE, stderr=writer) as job,
    ):
        job.stdin.write(b"a\n")
        while (shown := reader.read()) is None:
            job.stdin.write(b"1\n" * 1024)
            job.stdin.flush()
            time.sleep(0.02)

        assert b" rows" in shown
        job.send_signal(signal.SIGTERM)
        assert job.wait() == -signal.SIGTERM
    assert [path.name for path in shell.folder.iterdir()] == ["model.onnx"]


def test_a_table_may_be_larger_than_the_memory(shell):
    command = [shell.runnel, "run", shell.save_model(echo(a=np.float32)), "-i", "-", "-o", "o.csv"]
    options = {"cwd": shell.folder, "stdin": subprocess.PIPE, "preexec_fn": lambda: cap(96)}

    with subprocess.Popen([*command, "--threads", "1"], **options) as job:
        job.stdin.write(b"a,note\n")
        for _ in range(100):
            job.stdin.write((b"1," + b"x" * 2**10 + b"\n") * 2**10)
    assert job.returncode == 0
    assert (shell.folder / "o.csv").read_text() == "a2\n" + "1\n" * 102400
