"""Using the runnel command as a user does, from a scratch folder."""

import json
import subprocess

import numpy as np
from graphs import Graph


class Shell:
    """The `shell` fixture. Paths are relative to `folder`."""

    def __init__(self, runnel, folder):
        self.runnel = runnel
        self.folder = folder

    def __call__(self, *words, status=0, **options):
        """Runs the command, which must end with `status`."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [self.runnel, *map(str, words)]
        result = subprocess.run(
            command, cwd=self.folder, encoding="utf-8", timeout=600, check=False, **options
        )
        assert result.returncode == status, result.stderr

        # A sanitizer ends with the same status as an ordinary failure.
        assert "Sanitizer" not in result.stderr
        assert "runtime error" not in result.stderr
        return result

    def error(self, *words, **options):
        """The message of a command that must fail, and print no result."""
        result = self(*words, status=1, **options)
        assert not result.stdout
        return result.stderr

    def outputs(self, *words, command="run"):
        """What the command saves, by name."""
        self(command, *words, "-o", "outputs.npz")
        with np.load(self.folder / "outputs.npz") as archive:
            return dict(archive)

    def save_model(self, graph, name="model.onnx"):
        (self.folder / name).write_bytes(graph.model().SerializeToString())
        return name

    def save_echo(self, shape, dtype=np.float32, name="x"):
        """Saves a model whose output is its input."""
        g = Graph()
        return self.save_model(g.output(g.input(np.zeros((), dtype), shape, name)))

    def save_card(self, model="model.onnx", **sections):
        """JSON is YAML too."""
        card = {"version": 1, "model": str(model), **sections}
        return self.save_text("card.yaml", json.dumps(card, indent=2, ensure_ascii=False))

    def save_text(self, name, text, encoding="utf-8"):
        (self.folder / name).write_bytes(text.encode(encoding))
        return name

    def output(self, *words, **options):
        """The only array that the command saves."""
        (array,) = self.outputs(*words, **options).values()
        return array

    def save_array(self, name, array):
        with open(self.folder / name, "wb") as file:
            np.save(file, array)
        return name
