"""Archives of named arrays are read in each of their forms, and written whole or not at all."""

import zipfile

import numpy as np
import pytest
from graphs import Graph
from numpy.testing import assert_array_equal

NAMES = ["/encoder/layer.0/Add", "input:0", "señal de voz", "../up", "a=b", "x.npy", "tail/"]
VALUES = np.arange(3, dtype=np.float32)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_names_survive_reading_and_writing(shell, save):
    g = Graph()
    for name in NAMES:
        g.output(g.input(g.random(2, 3), name=name))
    save(shell.folder / "inputs.npz", **dict(reversed(g.feeds.items())))

    shell("run", shell.save_model(g), "-i", "inputs.npz", "-o", "outputs.npz")

    with np.load(shell.folder / "outputs.npz") as outputs:
        assert outputs.files == NAMES
        for name in NAMES:
            assert_array_equal(outputs[name], g.feeds[name], strict=True)


def test_the_only_array_serves_the_only_input(shell):
    np.savez(shell.folder / "inputs.npz", VALUES)
    assert_array_equal(shell.outputs(shell.save_echo([3]), "-i", "inputs.npz")["x"], VALUES)


def test_a_name_picks_one_array(shell):
    np.savez(shell.folder / "data.npz", labels=-VALUES, x=VALUES)
    model = shell.save_echo([3])

    assert_array_equal(shell.outputs(model, "-i", "x=data.npz")["x"], VALUES)
    assert '"labels" is not an input' in shell.error("run", model, "-i", "data.npz")


def test_what_an_archiver_adds_is_ignored(shell):
    with zipfile.ZipFile(shell.folder / "inputs.npz", "w") as archive:
        archive.write(shell.folder / shell.save_array("x.npy", VALUES), "x.npy")
        archive.writestr("__MACOSX/._x.npy", b"\0\5\x16\7")
        archive.writestr("README.txt", "three numbers")

    assert_array_equal(shell.outputs(shell.save_echo([3]), "-i", "inputs.npz")["x"], VALUES)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "not a .npz archive"),
        (lambda whole: whole[:-30], "cut short"),
        (lambda whole: whole.replace(VALUES.tobytes(), (VALUES + 1).tobytes()), "damaged"),
    ],
)
def test_damage_is_named(shell, damage, cause):
    path = shell.folder / "inputs.npz"
    np.savez(path, x=VALUES)
    path.write_bytes(damage(path.read_bytes()))
    assert cause in shell.error("run", shell.save_echo([3]), "-i", "inputs.npz")


@pytest.mark.parametrize("extension", ["npz", "npy"])
def test_writing_follows_a_symbolic_link(shell, extension):
    target, link = shell.folder / "target", shell.folder / f"link.{extension}"
    target.touch()
    link.symlink_to(target)

    shell("run", shell.save_echo([3]), "-i", shell.save_array("x.npy", VALUES), "-o", link)

    assert link.is_symlink()
    assert VALUES.tobytes() in target.read_bytes()
