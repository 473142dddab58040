"""The command feeds an input that has a default from any place that names it."""

import numpy as np
import onnx
import pytest
from graphs import Graph


@pytest.fixture
def model(shell):
    """y = gain * x, where the gain is 2 by default."""
    g = Graph()
    g.weights.append(onnx.numpy_helper.from_array(np.float32(2), "gain"))
    x = g.input(np.float32([1]), ["time"], "x")
    return shell.save_model(g.output(g.Mul(x, g.input(np.float32(2), name="gain"))))


@pytest.mark.parametrize("words", [[], ["--axis=time"]], ids=["run", "stream"])
@pytest.mark.parametrize(
    ("inputs", "gain"),
    [
        (["[1, 3]"], 2),
        (["[1, 3]", "gain=5"], 5),
        (["gain=[5]", "x=[1, 3]"], 5),
        (['{"x": [1, 3], "gain": 5}'], 5),
        (["both.json"], 5),
        (["both.npz"], 5),
        (["both.json", "gain=7"], 7),
        (["x=both.json"], 2),
    ],
)
def test_a_named_value_takes_the_place_of_the_default(shell, model, words, inputs, gain):
    shell.save_text("both.json", '{"gain": 5, "x": [1, 3]}')
    np.savez(shell.folder / "both.npz", x=np.float32([1, 3]), gain=np.float32(5))

    result = shell.output(model, "-i", *inputs, *words, command="stream" if words else "run")
    assert result.tolist() == [gain, 3 * gain]


def test_a_file_without_a_name_is_not_taken_for_it(shell, model):
    shell("run", model, "-i", "[1]", shell.save_text("b.json", "[5]"), "-o", "{}.npy")
    assert np.load(shell.folder / "b.npy").item() == 10


def test_each_turn_starts_from_the_default(shell, model):
    shell.save_text("a.json", '{"x": [1], "gain": 5}')
    shell.save_text("b.json", '{"x": [1], "gain": [5, 5]}')
    shell.save_text("c.json", '{"x": [1]}')
    shell("run", model, "-i", "a.json", "b.json", "c.json", "-o", "{}.npy", status=1)

    assert [np.load(shell.folder / f"{name}.npy").item() for name in "ac"] == [5, 2]
    assert not (shell.folder / "b.npy").exists()
