"""The LV2 plugin works in a real host."""

import ctypes
import os
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from build_folder import BUILD, IS_SANITIZED
from graphs import Graph
from oracle import reference_session
from shell import Shell

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a host cannot load a sanitized plugin")

URI = "urn:runnel:effect"
RATE = 48000
AHEAD = 3


@pytest.fixture
def amplifier(shell):
    """Installs the plugin with a model, and returns what that makes of a signal and a gain."""
    g = Graph()
    x = g.input(g.random(1, 1, 8), [1, 1, "time"], "x")
    drive = g.Exp(g.input(np.float32([[0]]), name="gain"))
    hidden = g.Tanh(g.Mul(g.Conv(x, g.random(4, 1, 8) / 4, pads=[7 - AHEAD, AHEAD]), drive))
    g.output(g.Conv(hidden, g.random(1, 4, 3) / 8, pads=[2, 0]))

    bundle = shutil.copytree(BUILD / "examples/effect.lv2", shell.folder / "plugins/effect.lv2")
    inside = Shell(shell.runnel, bundle)
    sections = {"inputs": {"x": {"audio": {"sample_rate": RATE}}}, "stream": {"axis": "time"}}
    (bundle / inside.save_card(inside.save_model(g), **sections)).rename(bundle / "model.yaml")

    def run_whole(signal, gain):
        feeds = {"x": np.float32(signal)[None, None], "gain": np.float32([[gain]])}
        return reference_session(g.model()).run(None, feeds)[0].ravel()

    return run_whole


def host(shell, *words):
    environment = {**os.environ, "LV2_PATH": str(shell.folder / "plugins")}
    return subprocess.check_output([*words, URI], cwd=shell.folder, env=environment, text=True)


def apply(shell, signal, rate, knob):
    soundfile.write(shell.folder / "in.wav", signal, rate, "FLOAT")
    host(shell, "lv2apply", "-i", "in.wav", "-o", "out.wav", "-c", "knob", str(knob))
    return soundfile.read(shell.folder / "out.wav")[0]


def reported_latency(shell, rate):
    """lv2apply does not show a control output, so this calls the plugin as a host would."""
    bundle = shell.folder / "plugins/effect.lv2"
    library = ctypes.CDLL(str(bundle / "effect.so"))
    pointer, function = ctypes.c_void_p, ctypes.CFUNCTYPE

    library.lv2_descriptor.restype = ctypes.POINTER(pointer)
    _, instantiate, connect, _, run, _, cleanup = library.lv2_descriptor(0)[:7]
    plugin = function(pointer, pointer, ctypes.c_double, ctypes.c_char_p, pointer)(instantiate)(
        None, rate, bytes(bundle), None
    )

    ports = [ctypes.c_float(-1) for _ in range(4)]
    for index, port in enumerate(ports):
        function(None, pointer, ctypes.c_uint32, pointer)(connect)(
            plugin, index, ctypes.byref(port)
        )
    function(None, pointer, ctypes.c_uint32)(run)(plugin, 0)
    function(None, pointer)(cleanup)(plugin)
    return int(ports[3].value)


@pytest.mark.parametrize("knob", [0, 0.75])
def test_the_plugin_gives_the_whole_run_with_its_knob(shell, amplifier, knob):
    signal = np.random.default_rng(0).uniform(-1, 1, 4000).astype(np.float32)

    expected = np.pad(amplifier(signal, knob), (AHEAD, 0))[: len(signal)]
    np.testing.assert_allclose(apply(shell, signal, RATE, knob), expected, atol=1e-5)
    assert reported_latency(shell, RATE) == AHEAD
    assert "reported by port 3" in host(shell, "lv2info")


def test_a_host_at_another_rate_is_told_the_latency_of_resampling(shell, amplifier):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 300 * np.arange(rate // 10) / rate)

    actual = apply(shell, tone(RATE // 2), RATE // 2, 0.5)[reported_latency(shell, RATE // 2) :]
    expected = amplifier(tone(RATE), 0.5)[::2]
    np.testing.assert_allclose(actual[200:], expected[200 : len(actual)], atol=1e-4)
