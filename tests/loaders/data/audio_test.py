"""Sound files become one channel of float32 samples, in the shape of the model's input."""

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

# Longer than one block of the reader, and exact in 8 bits.
SAMPLES = (np.random.default_rng(0).integers(-128, 128, 20000) / 128).astype(np.float32)


def tone(frequency, rate):
    return 0.5 * np.sin(2 * np.pi * frequency * np.arange(rate) / rate)


@pytest.mark.parametrize(
    ("name", "subtype"),
    [
        ("a.wav", "PCM_U8"),
        ("a.wav", "PCM_16"),
        ("a.wav", "PCM_24"),
        ("a.wav", "PCM_32"),
        ("a.wav", "FLOAT"),
        ("a.wav", "DOUBLE"),
        ("a.flac", "PCM_16"),
        ("a.aiff", "PCM_24"),
    ],
)
def test_lossless_forms_give_the_same_samples(shell, name, subtype):
    stored = SAMPLES if "PCM" not in subtype else (SAMPLES * 32768).astype(np.int16)
    soundfile.write(shell.folder / name, stored, 16000, subtype)

    output = shell.outputs(shell.save_echo(["batch", "time"]), "-i", name)["x"]
    assert_array_equal(output, SAMPLES[None], strict=True)


def test_ogg_is_decoded(shell):
    soundfile.write(shell.folder / "a.ogg", tone(440, 16000), 16000)
    output = shell.outputs(shell.save_echo(["time"]), "-i", "a.ogg")["x"]
    assert_allclose(output, soundfile.read(shell.folder / "a.ogg")[0], atol=1e-5)


def test_channels_are_averaged(shell):
    channels = np.stack([SAMPLES, SAMPLES[::-1], np.zeros_like(SAMPLES)], axis=1)
    soundfile.write(shell.folder / "a.wav", channels, 16000, "FLOAT")
    output = shell.outputs(shell.save_echo(["time"]), "-i", "a.wav")["x"]
    assert_allclose(output, channels.mean(axis=1), atol=1e-7)


@pytest.mark.parametrize(
    ("declared", "shape"),
    [
        (["time"], (100,)),
        ([1, "time"], (1, 100)),
        (["batch", 1, "time"], (1, 1, 100)),
        (["batch", "time", 1], (1, 100, 1)),
        (["batch", 100], (1, 100)),
    ],
)
def test_samples_take_the_shape_of_the_input(shell, declared, shape):
    soundfile.write(shell.folder / "a.wav", SAMPLES[:100], 16000)
    assert shell.outputs(shell.save_echo(declared), "-i", "a.wav")["x"].shape == shape


@pytest.mark.parametrize("declared", [["batch", 512], ["batch", "time", 80], [2, "time"], []])
def test_an_input_that_cannot_hold_the_samples_is_named(shell, declared):
    soundfile.write(shell.folder / "a.wav", SAMPLES[:100], 16000)
    message = shell.error("run", shell.save_echo(declared), "-i", "a.wav")
    assert '100 samples does not fit input "x"' in message


@pytest.mark.parametrize("rate", [8000, 44100])
def test_resampling_keeps_a_tone(shell, rate):
    soundfile.write(shell.folder / "a.wav", tone(440, rate), rate, "FLOAT")
    output = shell.outputs(shell.save_echo(["time"]), "-i", "a.wav", "--sample-rate", 16000)["x"]

    assert output.shape == (16000,)
    assert_allclose(output[500:-500], tone(440, 16000)[500:-500], atol=1e-4)


def test_only_an_unusual_rate_that_was_left_alone_gets_a_note(shell):
    model = shell.save_echo(["time"])
    soundfile.write(shell.folder / "usual.wav", SAMPLES, 16000)
    soundfile.write(shell.folder / "cd.wav", SAMPLES, 44100)

    assert "44100 Hz" in shell("run", model, "-i", "cd.wav").stderr
    assert shell("run", model, "-i", "cd.wav", "--sample-rate", 44100).stderr == ""
    assert shell("run", model, "-i", "usual.wav").stderr == ""


def test_files_without_sound_are_refused(shell):
    model = shell.save_echo(["time"])
    soundfile.write(shell.folder / "empty.wav", [], 16000)
    (shell.folder / "notes.wav").write_text("1,2,3\n" * 10)

    assert "no samples" in shell.error("run", model, "-i", "empty.wav")
    assert "not a known sound format" in shell.error("run", model, "-i", "notes.wav")


def stereo_card(shell, shape, **sections):
    audio = {"x": {"audio": {"sample_rate": 16000, "channels": 2}}}
    return shell.save_card(shell.save_echo(shape), inputs=audio, outputs=audio, **sections)


@pytest.mark.parametrize("shape", [["batch", 2, "time"], ["channels", "time"], [1, "time", 2]])
def test_a_card_keeps_channels_apart_in_and_out(shell, shape):
    stereo = np.stack([SAMPLES, SAMPLES[::-1]], axis=1)
    soundfile.write(shell.folder / "a.wav", stereo, 16000, "FLOAT")
    card = stereo_card(shell, shape, stream={"axis": "time"})

    for command, name in [("run", "b.wav"), ("stream", "b.flac")]:
        if command == "run" or "channels" not in shape:
            output = np.squeeze(shell.output(card, "-i", "a.wav", command=command))
            assert_array_equal(output, stereo if shape[-1] == 2 else stereo.T)

            shell(command, card, "-i", "a.wav", "-o", name)
            saved, rate = soundfile.read(shell.folder / name)
            assert_array_equal(saved, stereo)
            assert rate == 16000


def test_a_card_resamples_and_repeats_one_channel(shell):
    soundfile.write(shell.folder / "a.wav", tone(440, 44100), 44100, "FLOAT")
    output = shell.output(stereo_card(shell, [2, "time"]), "-i", "a.wav")
    assert_allclose(output[:, 200:-200], [tone(440, 16000)[200:-200]] * 2, atol=1e-4)

    soundfile.write(shell.folder / "a.wav", np.zeros((10, 6)), 16000)
    assert "6 channels, which cannot be made into 2" in shell.error(
        "run", "card.yaml", "-i", "a.wav"
    )


def test_saved_sound_has_16_bits_and_needs_a_rate(shell):
    words = ["run", shell.save_echo(["time"]), "-i", "[-1, 0.5, 1]", "-o", "a.wav"]
    assert "needs a rate" in shell.error(*words)

    shell(*words, "--sample-rate", 8000)
    assert_array_equal(soundfile.read(shell.folder / "a.wav")[0] * 32768, [-32768, 16384, 32767])


@pytest.mark.parametrize("codec", ["VORBIS", "OPUS"])
@pytest.mark.parametrize("channels", range(3, 10))
def test_the_channels_of_an_ogg_keep_their_order(shell, codec, channels):
    tone = np.sin(2 * np.pi * 60 * np.arange(16000) / 16000)
    soundfile.write(
        shell.folder / "a.ogg", np.outer(tone, np.arange(channels) + 1) / 10, 16000, codec
    )

    audio = {"sample_rate": 16000, "channels": channels}
    card = shell.save_card(shell.save_echo([channels, "time"]), inputs={"x": {"audio": audio}})
    peaks = shell.output(card, "-i", "a.ogg")[:, 4000:-4000].max(axis=1)
    assert peaks.argsort().tolist() == list(range(channels))
