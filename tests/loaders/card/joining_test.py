"""Models between a card's front and back ends: whole, streamed, and in steps with their state."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import sound_features as reference
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from sound_features import RATE, hann, speechlike

STFT = {"kind": "stft", "fft_size": 64, "hop": 32, "window": "sqrt_hann"}
WINDOW = np.sqrt(hann(64))

# It goes in steps, has state of two dtypes, an old opset's Unsqueeze, and a knob with a default.
SMOOTHER = """
<ir_version: 7, opset_import: ["": 11]>
smoother (float[1, 33, 1, 2] x, float[batch, 33, 2] past, int64 count, float keep)
    => (float[1, 33, 1, 2] y, float[1, 33, 2] next, int64 counted, float step)
<float keep = {0.5}, int64 one = {1}>
{
    wide = Unsqueeze<axes = [2]>(past)
    kept = Mul(wide, keep)
    y = Add(x, kept)
    next = Squeeze<axes = [2]>(y)
    counted = Add(count, one)
    step = Cast<to = 1>(count)
}
"""
SMOOTHER_STREAM = {"axis": "x:2", "state": {"next": "past", "counted": "count"}}


def audio(features):
    return {"audio": {"sample_rate": RATE, "features": features}}


def save_text_model(shell, text):
    header = "" if "opset_import" in text else '<ir_version: 10, opset_import: ["": 18]> '
    onnx.save(onnx.parser.parse_model(header + text), shell.folder / "model.onnx")
    return "model.onnx"


def save_smoother(shell, **more):
    ports = {"inputs": {"x": audio(STFT)}, "outputs": {"y": audio(STFT)}}
    return shell.save_card(
        save_text_model(shell, SMOOTHER), **ports, stream=SMOOTHER_STREAM, **more
    )


def smoothed(sound, keep):
    padded = np.pad(np.pad(sound, 32, "reflect"), (0, 31))
    spectrum = reference.stft(padded, WINDOW, 32, pads=0)
    for step in range(1, len(spectrum)):
        spectrum[step] += keep * spectrum[step - 1]
    return reference.istft(spectrum, WINDOW, 32)[32:][: len(sound)]


def whole_and_streamed(shell, card, sound, *flags):
    words = [card, "-i", shell.save_array("sound.npy", sound), *flags]
    small, large = (shell.outputs(*words, "--chunk", n, command="stream") for n in (5, 999))
    for name, array in small.items():
        assert_array_equal(array, large[name])
    return shell.outputs(*words), small


@pytest.mark.parametrize(
    ("features", "length"),
    [
        (STFT, 1023),
        (STFT, 3),
        ({**STFT, "hop": 10, "window": "hann", "window_size": 50, "padding": "zeros"}, 500),
        ({**STFT, "padding": "causal", "full_scale": 32768}, 641),
        (
            {"kind": "stft", "fft_size": 63, "hop": 63, "window": "rectangular", "padding": "none"},
            99,
        ),
    ],
)
def test_the_inverse_restores_every_sample(shell, features, length):
    shape = f"float[1, time, {features['fft_size'] // 2 + 1}, 2]"
    model = save_text_model(shell, f"echo ({shape} x) => ({shape} y) {{ y = Identity(x) }}")
    ports = {"inputs": {"x": audio(features)}, "outputs": {"y": audio(features)}}
    card = shell.save_card(model, **ports, stream={"axis": "time"})

    sound = speechlike(length)
    for outputs in whole_and_streamed(shell, card, sound):
        assert_allclose(outputs["y"], sound, atol=1e-6)


def test_a_back_end_alone_gives_what_torch_calls_istft(shell):
    text = "vocoder (float[1, 2, 33, time] x) => (float[1, 2, 33, time] y) { y = Neg(x) }"
    ports = {"outputs": {"y": audio(STFT)}, "stream": {"axis": "time"}}
    card = shell.save_card(save_text_model(shell, text), **ports)

    parts = np.random.default_rng(0).normal(size=(1, 2, 33, 9)).astype(np.float32)
    expected = reference.istft(-(parts[0, 0] + 1j * parts[0, 1]).T, WINDOW, 32)[32:-32]
    for outputs in whole_and_streamed(shell, card, parts):
        assert_allclose(outputs["y"], expected[None], atol=1e-6)


def test_a_model_in_steps_carries_its_state_between_the_ends(shell):
    sound = speechlike(1000)
    for outputs in whole_and_streamed(shell, save_smoother(shell), sound):
        assert list(outputs) == ["y", "step"]
        assert_allclose(outputs["y"][0], smoothed(sound[0], 0.5), atol=1e-6)
        assert_array_equal(outputs["step"], np.arange(33))


def test_its_other_inputs_can_be_fed_and_pinned(shell):
    sound = speechlike(300)
    for outputs in whole_and_streamed(shell, save_smoother(shell), sound, "-i", "keep=0.25"):
        assert_allclose(outputs["y"][0], smoothed(sound[0], 0.25), atol=1e-6)

    card = save_smoother(shell, pins={"keep": -0.5}, dims={"batch": 1})
    assert_allclose(
        shell.outputs(card, "-i", "sound.npy")["y"][0], smoothed(sound[0], -0.5), atol=1e-6
    )


@pytest.mark.parametrize("command", ["run", "stream"])
def test_a_recording_becomes_one_of_the_same_length_and_alignment(shell, command):
    soundfile.write(shell.folder / "in.wav", speechlike(2001)[0], RATE)
    shell(command, save_smoother(shell), "-i", "in.wav", "-o", "out.wav")

    (before, _), (after, rate) = (soundfile.read(shell.folder / f"{n}.wav") for n in ("in", "out"))
    assert rate == RATE
    assert_allclose(after, smoothed(before, 0.5).clip(-1, 1), atol=2**-14)


def test_steps_take_windows_of_frames_with_zeros_around_the_sound(shell):
    text = "echo (float[1, 5, 8] x, int32[1] n) => (float[1, 5, 8] y, int32[1] m) "
    model = save_text_model(shell, text + "{ y = Identity(x)  m = Identity(n) }")
    inputs = {"x": audio({"kind": "kaldi", "mels": 8, "length_input": "n"})}
    stream = {"axis": "x:1", "inputs": {"x": {"window": 5, "hop": 3}}}
    card = shell.save_card(model, inputs=inputs, stream=stream)

    sound = speechlike(400 + 9 * 160)
    padded = np.pad(reference.kaldi(sound[0], 8), [(2, 2), (0, 0)])
    expected = np.stack([padded[None, start : start + 5] for start in range(0, 10, 3)])
    for outputs in whole_and_streamed(shell, card, sound):
        assert_allclose(outputs["y"], expected, atol=1e-4)
        assert_array_equal(outputs["m"], [[5]] * 4)


def test_segments_are_timed_by_the_frames_of_the_features(shell):
    text = """loud (float[1, time, 8] x) => (float[1, time, 1] y) <int64[1] last = {2}>
              { y = ReduceMax(x, last) }"""
    card = shell.save_card(
        save_text_model(shell, text),
        inputs={"x": audio({"kind": "kaldi", "mels": 8})},
        outputs={"y": {"segments": {"threshold": 0}}},
        stream={"axis": "time"},
    )
    sound = np.pad(np.random.default_rng(0).uniform(-0.5, 0.5, RATE // 2), RATE)
    soundfile.write(shell.folder / "in.wav", sound, RATE)
    assert shell("run", card, "-i", "in.wav").stdout == "0.980\t1.500\n"


def test_state_that_grows_is_refused(shell):
    text = """cache (float[1, 1, 8] x, float[1, n, 8] past)
              => (float[1, m, 8] next, float[1, 1, 8] y)
              { next = Concat<axis = 1>(past, x)  y = Identity(x) }"""
    inputs = {"x": audio({"kind": "kaldi", "mels": 8})}
    stream = {"axis": "x:1", "state": {"next": "past"}}
    card = shell.save_card(save_text_model(shell, text), inputs=inputs, stream=stream)
    assert 'state "past": it grows' in shell.error("info", card)


def test_the_model_of_the_c_tests_is_the_one_here():
    assert onnx.load(Path(__file__).with_name("smoother.onnx")) == onnx.parser.parse_model(SMOOTHER)
