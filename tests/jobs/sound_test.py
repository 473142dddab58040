"""Front ends give what the libraries give, and real models between them what ONNX Runtime gives."""

from pathlib import Path

import kaldi_native_fbank
import librosa
import numpy as np
import onnxruntime
import pytest
import soundfile
import torch
import torchaudio
import transformers
from graphs import Graph
from numpy.testing import assert_allclose
from speaking import RATE, save_speech, sentences

CARDS = Path(__file__).parents[2] / "models/cards"


@pytest.fixture
def sound(shell):
    """Speech in noise with a pause before it, which is also saved as in.wav."""
    speech = np.pad(save_speech(shell.folder / "in.wav", sentences(1)), (RATE, 0))
    noisy = speech + np.random.default_rng(0).normal(0, 0.02, len(speech))
    soundfile.write(shell.folder / "in.wav", noisy, RATE)
    return soundfile.read(shell.folder / "in.wav", dtype="float32")[0]


def by_torchaudio(sound):
    bands = torchaudio.transforms.MelSpectrogram(RATE, n_mels=64)(torch.tensor(sound))
    return torchaudio.transforms.AmplitudeToDB()(bands).T


def by_librosa(sound):
    return librosa.power_to_db(librosa.feature.melspectrogram(y=sound, sr=RATE)).T


def by_whisper(sound):
    return transformers.WhisperFeatureExtractor(128)(sound, sampling_rate=RATE).input_features[0].T


def by_kaldi(sound, window="povey", snip_edges=True):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.window_type = window
    options.frame_opts.snip_edges = snip_edges
    options.mel_opts.num_bins = 80

    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(RATE, sound * 32768)
    bank.input_finished()
    return np.array([bank.get_frame(i) for i in range(bank.num_frames_ready)])


# The libraries work in float32, and a logarithm magnifies the rounding in a weak band.
FRONT_ENDS = {
    "torchaudio": ({"kind": "torchaudio", "mels": 64}, by_torchaudio, 5e-3),
    "librosa": ({"kind": "librosa"}, by_librosa, 5e-3),
    "whisper": ({"kind": "whisper", "mels": 128, "samples": 30 * RATE}, by_whisper, 1e-4),
    "kaldi": ({"kind": "kaldi"}, by_kaldi, 2e-3),
    "kaldi, mirrored": (
        {"kind": "kaldi", "window": "hamming", "padding": "mirror"},
        lambda sound: by_kaldi(sound, "hamming", snip_edges=False),
        2e-3,
    ),
}


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_a_front_end_gives_what_its_library_gives(shell, sound, name):
    features, expected, tolerance = FRONT_ENDS[name]
    audio = {"sample_rate": RATE, "features": {**features, "layout": ["time", "bins"]}}
    g = Graph()
    g.output(g.Identity(g.input(np.float32(0), ["time", "bins"], "x")))
    card = shell.save_card(shell.save_model(g), inputs={"x": {"audio": audio}})
    assert_allclose(shell.output(card, "-i", "in.wav"), expected(sound), rtol=0, atol=tolerance)


def placed(path):
    if not (CARDS / "fetched" / path).exists():
        pytest.skip(f"it needs models/cards/fetched/{path}; its card says where that is from")
    return CARDS / "fetched" / path


@pytest.mark.parametrize("command", ["run", "stream"])
def test_gtcrn_denoises_as_between_torch_s_transforms(shell, sound, command):
    session = onnxruntime.InferenceSession(placed("gtcrn/model.onnx"))
    transform = {"n_fft": 512, "hop_length": 256, "window": torch.hann_window(512).sqrt()}
    spectrum = torch.view_as_real(torch.stft(torch.tensor(sound), **transform, return_complex=True))

    names = [port.name for port in session.get_inputs()]
    state = [np.zeros(port.shape, np.float32) for port in session.get_inputs()[1:]]
    frames = []
    for frame in spectrum[None].split(1, dim=2):
        cleaned, *state = session.run(None, dict(zip(names, [frame.numpy(), *state], strict=True)))
        frames.append(torch.tensor(cleaned[0]))
    expected = torch.istft(torch.view_as_complex(torch.cat(frames, dim=1)), **transform)

    shell(command, CARDS / "gtcrn.yaml", "-i", "in.wav", "-o", "out.wav")
    actual, _ = soundfile.read(shell.folder / "out.wav")
    assert len(actual) == len(sound)
    assert_allclose(actual[: len(expected)], expected, rtol=0, atol=2**-14)
    assert actual[:RATE].std() < sound[:RATE].std() / 5


@pytest.mark.parametrize("command", ["run", "stream"])
def test_firered_hears_speech_as_after_kaldi_s_filter_banks(shell, sound, command):
    session = onnxruntime.InferenceSession(placed("firered-vad/model.onnx"))
    matrix = placed("firered-vad/cmvn.ark").read_bytes()[-2 * 81 * 8 :]
    sums = np.frombuffer(matrix, np.float64).reshape(2, 81)
    mean, square = sums[:, :-1] / sums[0, -1]
    features = (by_kaldi(sound) - mean) / np.sqrt(square - mean**2)

    words = [CARDS / "firered-vad.yaml", "-i", "in.wav"]
    expected = session.run(["probs"], {"feat": np.float32(features[None])})[0]
    assert_allclose(shell.outputs(*words, command=command)["probs"], expected, rtol=0, atol=1e-4)
    assert float(shell(command, *words).stdout.split()[0]) == pytest.approx(1, abs=0.2)
