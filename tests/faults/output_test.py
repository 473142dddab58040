"""The disk fills, or the reader goes away, while the command writes."""

import os
import resource
import subprocess
import threading

import numpy as np
import pytest
from detector import CLIP, MODEL

IMAGE = {"x": {"image": {"channels": "rgb"}}}
STREAM = ("stream", MODEL, "-i", CLIP, "--axis=samples")


def saving_command(shell, kind):
    """The words of a command whose last argument is the file to save."""
    if kind == "trace.json":
        return ["bench", MODEL, "--runs=1", "--dim=samples=320", "--trace", kind]
    if kind.startswith("streamed"):
        return [*STREAM, "-o", kind]

    noise = np.random.default_rng(0).random((1, 3, 64, 64), np.float32)
    model = shell.save_echo(noise.shape)
    model = shell.save_card(model, outputs=IMAGE) if kind.endswith("png") else model
    return ["run", model, "-i", shell.save_array("x.npy", noise), "--sample-rate=16000", "-o", kind]


FILES = [f"out.{extension}" for extension in ("npz", "npy", "wav", "flac", "ogg", "png")]


@pytest.mark.parametrize("name", [*FILES, "streamed.npz", "streamed.wav", "trace.json"])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(shell, name):
    words = saving_command(shell, name)
    if name == "streamed.wav":
        words.insert(-2, "--sample-rate=16000")
    shell(*words)
    old = (shell.folder / name).read_bytes()
    files = set(shell.folder.iterdir())

    # An encoder writes its last bytes as it closes. A trace's length varies with its times.
    for room in (0, len(old) // 2, len(old) - (200 if name == "trace.json" else 1)):
        result = shell(
            *words,
            status=1,
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert f"cannot write {name}" in result.stderr
        assert (shell.folder / name).read_bytes() == old
        assert set(shell.folder.iterdir()) == files


@pytest.mark.parametrize("name", ["out.npy", "out.npz"])
def test_a_named_pipe_whose_reader_leaves_is_reported_and_kept(shell, name):
    pipe = shell.folder / name
    os.mkfifo(pipe)
    threading.Thread(target=lambda: pipe.open("rb").close(), daemon=True).start()

    # This is more than a pipe holds.
    array = shell.save_array("x.npy", np.ones(1 << 20, np.float32))
    message = shell.error("run", shell.save_echo(["n"]), "-i", array, "-o", name)
    assert f"cannot write {name}" in message
    assert pipe.is_fifo()


@pytest.fixture(params=["a full disk", "a closed pipe"])
def dead_end(request):
    """A descriptor that takes no bytes."""
    if request.param == "a full disk":
        descriptor = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, descriptor = os.pipe()
        os.close(reader)
    yield descriptor
    os.close(descriptor)


@pytest.mark.parametrize(
    "words",
    [
        ("run", MODEL, "-i", CLIP),
        ("run", MODEL, "-i", CLIP, CLIP),
        (*STREAM, "--json"),
        (*STREAM, "--segments"),
        ("info", MODEL, "--dot"),
        ("bench", MODEL, "--runs=1", "--dim=samples=320", "--json"),
        ("test", "."),
        ("ops",),
    ],
    ids=lambda words: f"{words[0]}-{len(words)}",
)
def test_results_that_cannot_be_printed_are_a_failure(shell, dead_end, words):
    assert "cannot write to standard output" in shell(*words, status=1, stdout=dead_end).stderr


def test_an_endless_stream_ends_when_it_cannot_write(shell, dead_end):
    words = ("stream", MODEL, "-i", "-", "--pcm=s16", "--axis=samples", "--raw")
    with subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE) as source:
        result = shell(*words, status=1, stdin=source.stdout, stdout=dead_end)
    assert "cannot write to standard output" in result.stderr
