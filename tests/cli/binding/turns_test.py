"""Several files in one call each get a turn, and a bad one does not stop the rest."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from detector import CLIP, FOLDER
from graphs import Graph
from numpy.testing import assert_array_equal


@pytest.fixture
def card(shell):
    shell.save_text("a.json", "[1, 2]")
    shell.save_text("bad.json", "[1, 2, 3]")
    np.savez(shell.folder / "c d.npz", np.float32([4, 3]))
    return shell.save_card(shell.save_echo([2]), outputs={"x": {"labels": {"top_k": 1}}})


def test_it_goes_on_past_bad_files_and_fails_at_the_end(shell, card):
    result = shell("run", card, "-i", "a.json", "bad.json", "gone.npy", "c d.npz", status=1)

    assert result.stdout == "a.json\t2.0000\t1\nc d.npz\t4.0000\t0\n"
    bad, gone, summary = result.stderr.splitlines()
    assert bad.startswith("runnel: bad.json: ")
    assert gone.startswith("runnel: gone.npy: No such file")
    assert summary == "runnel: 2 of 4 files failed"


def test_each_result_is_saved_under_its_files_name(shell, card):
    (shell.folder / "out").mkdir()
    shell("run", card, "-i", "a.json", "bad.json", "c d.npz", "-o", "out/{}.x.npy", status=1)

    assert sorted(os.listdir(shell.folder / "out")) == ["a.x.npy", "c d.x.npy"]
    assert_array_equal(np.load(shell.folder / "out/c d.x.npy"), [4, 3])


@pytest.mark.parametrize(
    ("other", "pattern", "cause"),
    [
        ("c d.npz", "out.npz", "put {} where"),
        ("sub/a.npy", "{}.npz", "both be saved as a.npz"),
        ("c d.npz", "{}.npz", "would replace it"),
    ],
)
def test_a_pattern_that_would_lose_a_file_is_refused_first(shell, card, other, pattern, cause):
    before = set(shell.folder.iterdir())
    assert cause in shell.error("run", card, "-i", "a.json", other, "-o", pattern)
    assert set(shell.folder.iterdir()) == before


def test_named_inputs_are_shared_by_the_turns(shell, card):
    g = Graph()
    g.output(g.Sub(*(g.input(np.zeros(2, np.float32), name=name) for name in "xy")))
    shell.save_text("b.json", "[5, 5]")

    shell("run", shell.save_model(g), "-i", "a.json", "x=[9, 9]", "b.json", "-o", "{}.npy")
    assert [np.load(shell.folder / f"{name}.npy").tolist() for name in "ab"] == [[8, 7], [4, 4]]


def test_each_recording_is_a_new_signal(shell):
    vad = FOLDER / "vad.yaml"
    alone = shell("stream", vad, "-i", CLIP).stdout.splitlines()
    result = shell("stream", vad, "-i", CLIP, "gone.wav", CLIP, status=1)
    assert result.stdout.splitlines() == [f"{CLIP}\t{line}" for line in alone] * 2

    lines = shell("stream", vad, "-i", CLIP, CLIP, "--json").stdout.splitlines()
    assert json.loads(lines[0])["file"] == str(CLIP)
    assert lines[: len(lines) // 2] == lines[len(lines) // 2 :]


def test_progress_shows_only_on_a_terminal(shell, card):
    words = ["run", card, "-i", "a.json", "c d.npz"]
    assert shell(*words).stderr == ""

    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        subprocess.run(
            [shell.runnel, *words],
            cwd=shell.folder,
            stdout=subprocess.PIPE,
            stderr=writer,
            check=True,
        )
        writer.write(b"\n")
        writer.flush()
        assert reader.readline() == b"[1/2] a.json\r\x1b[K[2/2] c d.npz\r\x1b[K\r\n"
