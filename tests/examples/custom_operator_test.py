"""The example's operator streams in the model that it builds, and in one from a file."""

import subprocess

import numpy as np
from graphs import Graph

SAMPLES = np.random.default_rng(0).uniform(-1, 1, 75).astype(np.float32)


def mu_law(x, mu):
    return np.sign(x) * np.log1p(mu * np.abs(x)) / np.log1p(mu)


def run_example(shell, *words):
    command = [shell.runnel.parent / "examples/custom_operator", *words]
    return subprocess.run(
        command, cwd=shell.folder, input=SAMPLES.tobytes(), capture_output=True, check=False
    )


def assert_prints(result, expected):
    assert result.returncode == 0, result.stderr
    np.testing.assert_allclose(np.array(result.stdout.split(), float), expected, atol=5e-6)


def save_model(shell, **attrs):
    g = Graph()
    x = g.input(SAMPLES, ["time"])
    return shell.save_model(g.output(g.Neg(g.MuLaw(x, domain="com.example", **attrs))))


def test_the_built_model(shell):
    assert_prints(run_example(shell), mu_law((SAMPLES[1:] + SAMPLES[:-1]) / 2, 100))


def test_a_loaded_model(shell):
    assert_prints(run_example(shell, save_model(shell)), -mu_law(SAMPLES, 255))
    assert_prints(run_example(shell, save_model(shell, mu=7.0)), -mu_law(SAMPLES, 7))


def test_a_loaded_subgraph(shell):
    g = Graph()
    body = g.body()
    body.output(body.MuLaw(body.input(np.float32(0)), domain="com.example"))
    g.output(g.Scan(g.input(SAMPLES, ["time"]), body=body, num_scan_inputs=1))

    assert_prints(run_example(shell, shell.save_model(g)), mu_law(SAMPLES, 255))


def test_the_shape_function_refuses_a_model(shell):
    result = run_example(shell, save_model(shell, mu=-1.0))

    assert result.returncode == 1
    assert b"MuLaw" in result.stderr
    assert b"mu is -1, but must be positive" in result.stderr
