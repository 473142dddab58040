"""Outputs shown as labels and segments."""

import numpy as np
import pytest

SCORES = "[[1, 3, 2]]"
RANKING = "3.0000\tcrème, brûlée\n2.0000\tc\n1.0000\ta\n"
LABELS = "a\ncrème, brûlée\nc\n"


def labelled(shell, shape=("n", 3), stream=None, **labels):
    sections = {"stream": stream} if stream else {}
    model = shell.save_echo(list(shape))
    return shell.save_card(model, outputs={"x": {"labels": labels}}, **sections)


@pytest.mark.parametrize(
    "text",
    [
        LABELS.rstrip(),
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        LABELS.replace("\n", "\r"),
        "\n" + LABELS.replace("\n", " \t\n ") + "\n\n",
    ],
)
def test_ordinary_forms_of_a_label_file_give_the_same_labels(shell, text):
    card = labelled(shell, file=shell.save_text("labels.txt", text))
    assert shell("run", card, "-i", SCORES).stdout == RANKING


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("\nb\nc\n", ["", "b", "c"]),
        ("\nb\nc\n\n\n", ["", "b", "c"]),
        ("a\n\nc", ["a", "", "c"]),
        ("a\nb\n\n", ["a", "b", ""]),
        ("\r\n\r\nc\r\n", ["", "", "c"]),
    ],
)
def test_a_label_may_be_empty(shell, text, names):
    expected = f"3.0000\t{names[1]}\n2.0000\t{names[2]}\n1.0000\t{names[0]}\n"
    card = labelled(shell, file=shell.save_text("labels.txt", text))
    assert shell("run", card, "-i", SCORES).stdout == expected

    items = "".join(f"\n        - {name}" for name in names)
    head = "version: 1\nmodel: model.onnx\noutputs:\n  x:\n    labels:\n      names:"
    assert shell("run", shell.save_text(card, head + items), "-i", SCORES).stdout == expected


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (f"title\n{LABELS}", "utf-8", "has 3 classes, but labels.txt has 4 labels"),
        (LABELS, "cp1252", "line 2 is not UTF-8"),
        (LABELS, "utf-16", "line 1 is not UTF-8"),
        ("\n", "utf-8", "holds no labels"),
    ],
)
def test_labels_that_would_be_wrong_are_refused(shell, text, encoding, cause):
    card = labelled(shell, file=shell.save_text("labels.txt", text, encoding))
    assert cause in shell.error("run", card, "-i", SCORES)


@pytest.mark.parametrize(
    ("activation", "best"),
    [("softmax", np.exp(3) / np.exp([1, 3, 2]).sum()), ("sigmoid", 1 / (1 + np.exp(-3)))],
)
def test_scores_are_activated(shell, activation, best):
    card = labelled(shell, activation=activation, top_k=2)
    assert shell("run", card, "-i", SCORES, "--top-k", 1).stdout == f"{best:.4f}\t1\n"


def test_rows_and_frames_are_numbered_and_labels_stay_text(shell):
    names = ["\x1b[2J", "b\tc"]
    card = labelled(shell, ["time", 2, 1], {"axis": "time"}, names=names, top_k=1)
    words = [card, "-i", "[[[1], [0]], [[0], [2]]]"]

    assert shell("run", *words).stdout == "0\t1.0000\t\\x1b[2J\n1\t2.0000\tb\\x09c\n"
    timed = shell("stream", *words, "--sample-rate", 4).stdout
    assert timed == "0.000\t1.0000\t\\x1b[2J\n0.250\t2.0000\tb\\x09c\n"


@pytest.mark.parametrize("sections", [{}, {"stream": {"axis": "time"}}])
def test_segments_follow_the_threshold_and_the_gap(shell, sections):
    card = shell.save_card(
        shell.save_echo([1, "time"]),
        inputs={"x": {"audio": {"sample_rate": 2}}},
        outputs={"x": {"segments": {"threshold": 2, "max_gap": 0.5}}},
        **sections,
    )
    output = shell("run", card, "-i", "[[1, 3, 2, 3, 0, 0, 3]]").stdout
    assert output == "0.500\t2.000\n3.000\t3.500\n"
