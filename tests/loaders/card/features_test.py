"""A card's front ends give the features of their definitions, whole and streamed."""

import json
import struct

import numpy as np
import pytest
import sound_features as reference
from graphs import Graph
from numpy.testing import assert_allclose, assert_array_equal
from sound_features import RATE, hann, speechlike

SOUND = speechlike(4321)


def save_echo(shell, shape, dtype=np.float32):
    g = Graph()
    return shell.save_model(g.output(g.Identity(g.input(np.zeros((), dtype), list(shape), "x"))))


def save(shell, features, shape=(1, "time", "bins"), channels=1, dtype=np.float32):
    """A card whose model gives its features back."""
    if "bins" in shape:
        features = {"layout": ["batch", "time", "bins"], **features}
    audio = {"sample_rate": RATE, "channels": channels, "features": features}
    model = save_echo(shell, shape, dtype)
    return shell.save_card(model, inputs={"x": {"audio": audio}}, stream={"axis": "time"})


def features_of(shell, card, *flags, sound=SOUND, command="run"):
    return shell.output(card, "-i", shell.save_array("sound.npy", sound), *flags, command=command)


def power(sound, *arguments, **options):
    return np.abs(reference.stft(sound, *arguments, **options)) ** 2


def decibels(values):
    return 10 * np.log10(np.maximum(values, 1e-10))


def nemo(sound):
    emphasized = sound - 0.97 * np.pad(sound.astype(np.float64), (1, 0))[:-1]
    bands = power(emphasized, np.hanning(400), 160, 512) @ reference.slaney_filters(512, 64)
    levels = np.log(bands + 2**-24)
    return (levels - levels.mean(axis=0)) / (levels.std(axis=0, ddof=1) + 1e-5)


NEMO = {
    **{"kind": "librosa", "fft_size": 512, "window_size": 400, "hop": 160, "symmetric": True},
    **{"preemphasis": 0.97, "padding": "reflect", "mels": 64, "log": "natural"},
    **{"log_offset": 2**-24, "normalize": "per_feature"},
}
MAGNITUDE = {"kind": "stft", "fft_size": 64, "spectrum": "magnitude"}
VORBIS = np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(64) + 0.5) / 64) ** 2)

STREAMING = {
    "torchaudio": (
        {"kind": "torchaudio", "mels": 40, "low_hz": 50, "high_hz": 7000},
        lambda x: decibels(power(x, hann(400), 200) @ reference.htk_filters(400, 40, 50, 7000)),
    ),
    "whisper": (
        {"kind": "whisper", "range": 0},
        lambda x: (reference.whisper_levels(x) + 4) / 4,
    ),
    "kaldi": ({"kind": "kaldi"}, reference.kaldi),
    "icefall": (
        {"kind": "kaldi", "full_scale": 1, "padding": "mirror", "high_hz": -400},
        lambda x: reference.kaldi(x, scale=1, high=7600, snip_edges=False),
    ),
    "funasr": (
        {"kind": "kaldi", "window": "hamming", "mels": 20, "stack": 7, "stack_hop": 6},
        lambda x: reference.stacked(reference.kaldi(x, 20, np.hamming(400)), 7, 6),
    ),
    "short window": (
        {**MAGNITUDE, "window_size": 41, "window": "blackman", "padding": "zeros"},
        lambda x: np.abs(reference.stft(x, np.blackman(42)[:-1], 16, 64, "constant")),
    ),
    "causal": (
        {**MAGNITUDE, "hop": 24, "window": "vorbis", "padding": "causal"},
        lambda x: np.abs(reference.stft(x, VORBIS, 24, mode="constant", pads=(40, 0))),
    ),
    "unpadded": (
        {
            **MAGNITUDE,
            "window": "rectangular",
            "padding": "none",
            "mean": 1,
            "std": [*range(1, 34)],
        },
        lambda x: (np.abs(reference.stft(x, np.ones(64), 16, pads=0)) - 1) / np.arange(1, 34),
    ),
}

WHOLE = {
    "librosa": (
        {"kind": "librosa", "range": 30},
        lambda x: reference.within(
            decibels(
                power(x, hann(2048), 512, mode="constant") @ reference.slaney_filters(2048, 128)
            ),
            30,
        ),
    ),
    "whisper, filled": (
        {"kind": "whisper", "samples": 8000, "mels": 128},
        lambda x: reference.whisper(np.pad(x, (0, 8000 - len(x))), 128),
    ),
    "whisper, cut": ({"kind": "whisper", "samples": 1600}, lambda x: reference.whisper(x[:1600])),
    "filled frames": (
        {"kind": "kaldi", "frames": 30, "mean": -4, "std": 9},
        lambda x: (np.pad(reference.kaldi(x), [(0, 5), (0, 0)]) + 4) / 9,
    ),
    "wespeaker": (
        {"kind": "kaldi", "normalize": "mean"},
        lambda x: reference.kaldi(x) - reference.kaldi(x).mean(axis=0),
    ),
    "nemo": (NEMO, nemo),
    "wav2vec2": (
        {"kind": "samples", "normalize": "variance"},
        lambda x: ((x - x.mean()) / np.sqrt(x.var() + 1e-7))[:, None],
    ),
}


@pytest.mark.parametrize("name", [*STREAMING, *WHOLE])
def test_features_follow_their_definition(shell, name):
    features, expected = {**STREAMING, **WHOLE}[name]
    actual = features_of(shell, save(shell, features))
    assert_allclose(actual, expected(SOUND[0])[None], rtol=1e-5, atol=2e-4)


@pytest.mark.parametrize("name", STREAMING)
def test_a_stream_gives_them_too_with_the_same_bits_for_any_chunks(shell, name):
    features, expected = STREAMING[name]
    card = save(shell, features)
    small, large = (features_of(shell, card, "--chunk", n, command="stream") for n in (7, 1000))
    assert_array_equal(small, large)
    assert_allclose(small, expected(SOUND[0])[None], rtol=1e-5, atol=2e-4)


def test_features_that_need_the_whole_sound_say_so(shell):
    card = save(shell, {"kind": "whisper"})
    sound = shell.save_array("sound.npy", SOUND)
    assert "needs all of time" in shell.error("stream", card, "-i", sound)


@pytest.mark.parametrize(
    ("shape", "layout", "order"),
    [
        (["batch", 33, "time", 2], None, "cbtp"),
        (["time", 2, "n", 33], None, "tpcb"),
        ([2, "time", 33], None, "ptb"),
        ([1, "a", "time", "b"], ["batch", "parts", "time", "bins"], "cptb"),
    ],
)
def test_the_axes_are_where_the_model_has_them(shell, shape, layout, order):
    features = {"kind": "stft", "fft_size": 64, **({"layout": layout} if layout else {})}
    expected = reference.as_pairs(reference.stft(SOUND[0], hann(64), 16))[None]
    actual = features_of(shell, save(shell, features, shape))
    assert_allclose(actual, np.einsum(f"ctbp->{order}", expected), atol=1e-6)


def test_each_channel_has_its_own_features_in_the_dtype_of_the_model(shell):
    sound = speechlike(1000, channels=3) * np.float32([[1], [0.01], [2]])
    card = save(shell, {"kind": "whisper"}, [1, 80, 3, "time"], channels=3, dtype=np.float64)
    expected = np.stack([reference.whisper(channel).T for channel in sound], axis=1)[None]
    assert_allclose(features_of(shell, card, sound=sound), expected, atol=1e-5, strict=True)


MEANS, DEVIATIONS = np.linspace(5, 12, 4), np.linspace(2, 3, 4)
SUMS = np.array([[*(100 * MEANS), 100], [*(100 * (DEVIATIONS**2 + MEANS**2)), 0]])


def words(numbers):
    return " ".join(map(str, numbers))


def binary_matrix(kind, dtype):
    return b"\0B" + kind + struct.pack("<bibi", 4, 2, 4, 5) + SUMS.astype(dtype).tobytes()


TEXT_MATRIX = f" [\n  {words(SUMS[0])} \n  {words(SUMS[1])} ]\n"
LAYERS = f"""<Nnet>
<Splice> 4 4
[ 0 ]
<AddShift> 4 4
<LearnRateCoef> 0 [ {words(-MEANS)} ]
<Rescale> 4 4
<LearnRateCoef> 0 [ {words(1 / DEVIATIONS)} ]
</Nnet>
"""
WENET = {"mean_stat": [*SUMS[0, :4]], "var_stat": [*SUMS[1, :4]], "frame_num": 100}

STATISTICS = {
    "doubles": binary_matrix(b"DM ", "<f8"),
    "floats in an archive": b"global " + binary_matrix(b"FM ", "<f4"),
    "text": TEXT_MATRIX.encode(),
    "text from Windows": f"global{TEXT_MATRIX}".replace("\n", "\r\n").encode("utf-8-sig"),
    "layers": LAYERS.encode(),
    "sums in JSON": json.dumps(WENET).encode("utf-8-sig"),
    "JSON with tabs": json.dumps(WENET, indent="\t").encode(),
    "means in JSON": json.dumps({"mean": [*MEANS], "invstddev": [*(1 / DEVIATIONS)]}).encode(),
}


@pytest.mark.parametrize("form", STATISTICS)
def test_stored_statistics_are_applied_in_each_form(shell, form):
    (shell.folder / "a.cmvn").write_bytes(STATISTICS[form])
    actual = features_of(shell, save(shell, {"kind": "kaldi", "mels": 4, "statistics": "a.cmvn"}))
    assert_allclose(actual[0], (reference.kaldi(SOUND[0], 4) - MEANS) / DEVIATIONS, atol=1e-4)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "not a file of statistics"),
        (b"PK\3\4\0\0", "neither a binary matrix"),
        (STATISTICS["doubles"][:-1], "cut short"),
        (binary_matrix(b"CM ", "<f4"), "not a plain matrix"),
        (TEXT_MATRIX[:-3].encode(), "cut short"),
        (TEXT_MATRIX.replace(".", ",").encode(), "not a number"),
        (2 * TEXT_MATRIX.encode(), "several matrices"),
        (b"[ 1 2 3 0  1 4 9 0 ]", "counts no frames"),
        (b"[ 1 2 1  1 4 0 ]", "for 2 bins, but the features have 4"),
        (json.dumps({**WENET, "var_stat": [1, 1, "x", 1]}).encode(), "bin 2 has no"),
    ],
)
def test_faulty_statistics_are_refused_with_the_cause(shell, contents, cause):
    (shell.folder / "a.cmvn").write_bytes(contents)
    message = shell.error("info", save(shell, {"kind": "kaldi", "mels": 4, "statistics": "a.cmvn"}))
    assert "cmvn: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("features", "shape", "cause"),
    [
        ({"kind": "stft"}, [1], 'needs the key "fft_size"'),
        ({"kind": "whisper", "window_size": 500}, [1], "must be from 2 to 400"),
        ({"kind": "stft", "fft_size": 64, "mels": 8}, [1], "not a complex one"),
        ({"kind": "kaldi", "low_hz": 9000}, [1], '"low_hz" must be below'),
        ({"kind": "kaldi", "mean": [1, 2]}, [1], "one for each of 80 bins"),
        ({"kind": "samples", "hop": 2}, [1], 'samples have no "hop"'),
        ({"kind": "kaldi"}, [1, "time", 64], "features have 80 real bins"),
        ({"kind": "kaldi"}, [80, "time", 80], 'with a "layout"'),
        ({"kind": "kaldi"}, [1, 100, 80], "takes 100 frames at once"),
    ],
)
def test_a_mistake_is_explained(shell, features, shape, cause):
    audio = {"sample_rate": RATE, "features": features}
    message = shell.error(
        "info", shell.save_card(save_echo(shell, shape), inputs={"x": {"audio": audio}})
    )
    assert "card.yaml:" in message
    assert cause in message
