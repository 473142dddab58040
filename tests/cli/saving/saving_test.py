"""Saving costs no file that the command reads, no permission, and no part of the results."""

import io
import json
import os
import stat
import struct
import subprocess

import numpy as np
import onnx
import pytest
import soundfile
from graphs import Graph
from numpy.testing import assert_allclose, assert_array_equal

READ = ["model.onnx", "weights", "card.yaml", "labels.txt", "pin.npy", "x.npy"]


@pytest.fixture
def job(shell):
    """The words of a command, after its name, that reads each of READ."""
    g = Graph()
    x = g.input(np.zeros((1, 2), np.float32), ["time", 2], "x")
    gain = g.input(np.zeros(2, np.float32), name="gain")
    model = g.output(g.Mul(g.Add(x, np.ones(2, np.float32)), gain)).model()
    storage = {"location": "weights", "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, shell.folder / "model.onnx", save_as_external_data=True, **storage)

    labels = {"labels": {"file": shell.save_text("labels.txt", "a\nb\n")}}
    shell.save_card(outputs={model.graph.output[0].name: labels})
    shell.save_array("pin.npy", np.ones(2, np.float32))
    shell.save_array("x.npy", np.ones((3, 2), np.float32))
    return ["card.yaml", "--pin", "gain=pin.npy", "-i", "x=x.npy"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", READ)
@pytest.mark.parametrize("command", ["run -o", "stream --axis=time -o", "bench --runs=1 --trace"])
def test_no_file_that_is_read_is_replaced_under_any_name(shell, job, command, name):
    (shell.folder / "sub").mkdir()
    (shell.folder / "soft").symlink_to(name)
    (shell.folder / "hard").hardlink_to(shell.folder / name)
    before = contents(shell.folder)

    first, *rest = command.split()
    for alias in name, f"sub/../{name}", "soft", "hard":
        assert "would replace it" in shell.error(first, *job, *rest, alias)
    assert contents(shell.folder) == before


def test_a_pattern_spares_the_inputs_of_other_turns(shell):
    for name in "a.npy", "new-a.npy":
        shell.save_array(name, np.ones(1, np.float32))
    words = ["run", shell.save_echo([1]), "-i", "a.npy", "new-a.npy", "-o", "new-{}.npy"]

    assert "would replace it" in shell.error(*words)
    assert not (shell.folder / "new-new-a.npy").exists()


def test_two_turns_cannot_share_a_file_through_links(shell):
    for name in "ab":
        shell.save_text(f"{name}.json", "[1]")
        (shell.folder / f"{name}.npz").symlink_to("both.npz")
    words = ["run", shell.save_echo([1]), "-i", "a.json", "b.json", "-o", "{}.npz"]
    assert "would both be saved" in shell.error(*words)


def test_the_files_behind_standard_streams_are_spared(shell):
    soundfile.write(shell.folder / "a.wav", np.zeros(10), 16000)
    words = ["run", shell.save_echo(["time"]), "--sample-rate=16000", "-i", "-", "-o"]

    with open(shell.folder / "a.wav", "rb") as sound, open(shell.folder / words[1], "ab") as model:
        assert "would replace it" in shell.error(*words, "a.wav", stdin=sound)
        assert "would replace it" in shell.error(*words, "-", stdin=sound, stdout=model)


def saving_words(shell, name):
    model = shell.save_echo([1, 2, 2])
    how = ["bench", "--runs=1", "--trace"] if name.endswith("json") else ["run", "-o"]
    return [*how, name, model, "--sample-rate=8000", "-i", "[[[0, 1], [0.5, 0]]]"]


@pytest.mark.parametrize("extension", ["npy", "npz", "wav", "flac", "ogg", "png", "json"])
def test_a_replaced_file_passes_on_its_permissions_and_its_owner(shell, extension):
    path = shell.folder / f"out.{extension}"
    shell(*saving_words(shell, path.name), umask=0o027)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640

    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    for mode in 0o600, 0o664:
        path.chmod(mode)
        shell(*saving_words(shell, path.name), umask=0o022)
        status = path.stat()
        assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (mode, *owner)


def test_a_replaced_file_passes_on_its_access_list(shell):
    nobody = 0xFFFFFFFF
    entries = [(1, 6, nobody), (2, 4, 1234), (4, 0, nobody), (16, 4, nobody), (32, 0, nobody)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    path = shell.folder / shell.save_text("out.npy", "")
    try:
        os.setxattr(path, "system.posix_acl_access", access)
    except OSError:
        pytest.skip("this file system has no access lists")

    shell(*saving_words(shell, path.name))
    assert os.getxattr(path, "system.posix_acl_access") == access


def test_a_link_to_a_file_that_is_not_there_yet_is_followed(shell):
    name = "n" * 250 + ".npy"
    (shell.folder / "link.npy").symlink_to(name)
    shell(*saving_words(shell, "link.npy"))

    assert (shell.folder / "link.npy").is_symlink()
    assert np.load(shell.folder / name).shape == (1, 2, 2)


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_outputs_go_to_standard_output(shell, name):
    words = [shell.runnel, "run", shell.save_echo([2]), "-i", "[1, 2]", "-o", name]
    piped = subprocess.check_output(words, cwd=shell.folder)
    assert np.load(io.BytesIO(piped))["x"].tolist() == [1, 2]

    with open(shell.folder / shell.save_text("log", "earlier"), "ab") as log:
        shell(*words[1:], stdout=log)
    logged = (shell.folder / "log").read_bytes()
    assert (logged[:9], len(logged)) == (b"earlierPK", len("earlier") + len(piped))
    assert not (shell.folder / "-").exists()


def test_a_trace_on_standard_output_stands_alone(shell):
    printed = shell("bench", shell.save_echo([2]), "--runs=1", "--trace", "-").stdout
    assert "traceEvents" in json.loads(printed)


def test_an_archive_goes_into_a_named_pipe(shell):
    os.mkfifo(shell.folder / "out.npz")
    with open(os.open(shell.folder / "out.npz", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        shell("run", shell.save_echo([2]), "-i", "[1, 2]", "-o", "out.npz")
        assert np.load(io.BytesIO(pipe.read()))["x"].tolist() == [1, 2]


def test_sound_past_full_scale_is_not_clipped(shell):
    loud = (1.5 * np.sin(np.arange(4000) / 9)).astype(np.float32)
    model = shell.save_echo(["time"])
    words = ["run", model, "--sample-rate=16000", "-i", shell.save_array("x.npy", loud), "-o"]

    shell(*words, "a.wav")
    assert_array_equal(soundfile.read(shell.folder / "a.wav", dtype="float32")[0], loud)
    shell(*words, "a.ogg")
    assert_allclose(soundfile.read(shell.folder / "a.ogg")[0][500:-500], loud[500:-500], atol=0.1)
    assert "reaches 1.5" in shell.error(*words, "a.flac")


@pytest.mark.parametrize("name", ["a.flac", "a.ogg", "a.png"])
def test_nan_is_not_saved_as_silence_or_black(shell, name):
    array = shell.save_array("x.npy", np.full((1, 2, 2), np.nan, np.float32))
    words = ["run", shell.save_echo([1, 2, 2]), "--sample-rate=8000", "-i", array, "-o", name]
    assert "nan" in shell.error(*words).lower()


def test_a_picture_s_clipped_levels_are_counted(shell):
    words = ["run", shell.save_echo([1, 2, 2]), "-o", "a.png", "-i"]
    assert "6 of 12 levels" in shell(*words, "[[[-1, 0], [1, 200]]]").stderr
    assert shell(*words, "[[[0, 0], [1, 1]]]").stderr == ""


def test_two_arrays_cannot_share_a_name_in_an_archive(shell):
    g = Graph()
    other = g.input(np.zeros(1, np.float32), name="SequenceConstruct_0.0")
    model = shell.save_model(g.output(g.SequenceConstruct(other), other))
    assert "would both be" in shell.error("run", model, "-i", "[1]", "-o", "out.npz")
