"""`predict` carries out a card on pictures and sound."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from build_folder import ROOT
from detector import FOLDER, MODEL, clip_pcm, clip_samples, reference_speech
from graphs import Graph
from PIL import ExifTags, Image

import runnel

VAD = FOLDER / "vad.yaml"
SIDE, CLASSES = 6, 7
PIXELS = np.random.default_rng(0).integers(0, 256, (20, 31, 3), np.uint8)


def open_card(shell, g, **sections):
    shell.save_model(g)
    return runnel.InferenceSession(shell.folder / shell.save_card(**sections))


@pytest.fixture
def classifier(shell):
    """A session, and what Pillow and NumPy make of the same card."""
    g = Graph()
    weights = g.random(3 * SIDE * SIDE, CLASSES) / 4
    scores = g.MatMul(g.Flatten(g.input(g.random(1, 3, SIDE, SIDE), name="x")), weights)

    shell.save_text("labels.txt", "".join(f"größe {i}\r\n" for i in range(CLASSES)), "utf-8-sig")
    session = open_card(
        shell,
        g.output(scores),
        inputs={"x": {"image": {"mean": 0.5, "std": [0.2, 0.3, 0.4]}}},
        outputs={scores: {"labels": {"file": "labels.txt", "activation": "softmax", "top_k": 3}}},
    )

    def reference(picture):
        resized = np.asarray(picture.convert("RGB").resize((SIDE, SIDE), Image.BILINEAR))
        standard = (resized / 255 - 0.5) / [0.2, 0.3, 0.4]
        powers = np.exp(standard.transpose(2, 0, 1).ravel() @ weights)
        return powers / powers.sum()

    return session, reference


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L"])
def test_a_picture_gets_its_labels(classifier, mode):
    session, reference = classifier
    picture = Image.fromarray(PIXELS).convert(mode)
    scores = reference(picture)
    best = np.argsort(-scores)[:3].tolist()

    labels = session.predict(np.asarray(picture))
    assert [(label.index, label.name) for label in labels] == [(i, f"größe {i}") for i in best]
    assert [label.score for label in labels] == pytest.approx(scores[best], abs=1e-5)
    assert {(label.row, label.seconds) for label in labels} == {(0, None)}

    assert session.predict(picture) == labels
    assert session.predict({"x": np.asfortranarray(picture)}, top_k=1) == labels[:1]
    assert session.predict(picture) == labels


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (PIXELS / 255, "must be uint8"),
        (PIXELS.transpose(2, 0, 1), r"not uint8 \[3, 20, 31\]"),
        (PIXELS[:0], "no pixels"),
        (Image.fromarray(PIXELS).convert("P"), "mode is P"),
        (Image.fromarray(PIXELS).convert("CMYK"), "mode is CMYK"),
        ({}, '"x" is missing'),
    ],
)
def test_what_is_not_a_picture_is_refused(classifier, picture, message):
    session, _ = classifier
    before = session.predict(PIXELS)
    with pytest.raises(runnel.InputError, match=message):
        session.predict(picture)
    assert session.predict(PIXELS) == before


def test_a_photo_that_is_stored_sideways_is_turned_upright(classifier, tmp_path):
    session, _ = classifier
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "photo.png", exif=tags)

    with Image.open(tmp_path / "photo.png") as photo:
        assert session.predict(photo.convert("RGB")) == session.predict(PIXELS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("cat.jpg", "decoded into an array first, not str"),
        (bytearray(12), "decoded into an array first, not bytearray"),
        ([PIXELS, PIXELS[1:]], "must be one array"),
        (PIXELS[None], "one picture at a time"),
        (PIXELS.transpose(2, 0, 1), "put the channels last"),
    ],
)
def test_a_common_mistake_gets_its_remedy(classifier, data, message):
    with pytest.raises(runnel.InputError, match=message):
        classifier[0].predict(data)


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("sample", [np.nan, np.inf])
def test_a_sample_that_is_not_finite_does_not_pass_for_silence(rate, sample):
    sound = clip_samples().copy()
    sound[35000] = sample
    with pytest.raises(runnel.InputError, match="NaN or infinite"):
        runnel.InferenceSession(VAD).predict(sound, sample_rate=rate)


def test_threads_and_pickles_get_the_same_labels(classifier):
    session, _ = classifier
    pictures = [np.roll(PIXELS, shift) for shift in range(40)]
    expected = [session.predict(picture) for picture in pictures]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(session.predict, pictures)) == expected
    assert pickle.loads(pickle.dumps(session)).predict(PIXELS) == expected[0]


def test_sound_gets_the_segments_of_the_reference_scores():
    frames = np.flatnonzero(reference_speech(clip_samples())[0] > 0.5)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 11) + 1)
    expected = [(run[0] / 100, (run[-1] + 1) / 100, "speech") for run in runs]
    assert len(expected) == 3

    session = runnel.InferenceSession(VAD)
    for sound in clip_samples(), clip_pcm(), np.stack([clip_pcm().astype(">i4") << 16] * 2, 1):
        segments = session.predict(sound, sample_rate=16000)
        assert [(each.start, each.end, each.output) for each in segments] == expected


def test_resampled_sound_gets_the_segments_that_the_command_prints(shell):
    stereo = np.repeat(clip_pcm(), 3)[:, None] // np.int16([1, 2])
    soundfile.write(shell.folder / "talk.wav", stereo, 48000)

    segments = runnel.InferenceSession(VAD).predict(stereo, sample_rate=48000)
    printed = "".join(f"{segment.start:.3f}\t{segment.end:.3f}\n" for segment in segments)
    assert printed == shell("run", VAD, "-i", "talk.wav").stdout != ""


def test_a_model_that_goes_in_steps_gets_labels_for_each_step(shell):
    g = Graph()
    x = g.input(np.zeros((1, 1), np.float32), [1, "time"], "x")
    gain = g.input(np.float32([1, -1]), name="gain")
    total = g.Add(g.input(np.zeros((1, 1), np.float32), name="total"), g.ReduceSum(x))
    scores = g.Mul(total, gain)

    session = open_card(
        shell,
        g.output(scores, total),
        inputs={"x": {"audio": {"sample_rate": 4}}},
        outputs={scores: {"labels": {"names": ["up", "down"], "top_k": 1}}},
        stream={"axis": "x:1", "state": {total: "total"}, "inputs": {"x": {"window": 2}}},
    )
    labels = session.predict({"x": [1.0, 2, -8, 0, 9], "gain": [1, -1]}, sample_rate=4)
    found = [(label.seconds, label.name, label.score) for label in labels]
    assert found == [(0, "up", 3), (0.5, "down", 5), (1, "up", 4)]


def test_without_a_stream_segments_are_spread_over_the_sound(shell):
    g = Graph()
    y = g.Abs(g.input(np.zeros((1, 1), np.float32), [1, "time"], "x"))
    audio = {"x": {"audio": {"sample_rate": 4}}}
    session = open_card(shell, g.output(y), inputs=audio, outputs={y: {"segments": {}}})

    segments = session.predict(np.uint8([128, 0, 255, 128, 128, 255]), sample_rate=4)
    assert [(each.start, each.end) for each in segments] == [(0.25, 0.75), (1.25, 1.5)]


@pytest.mark.parametrize(
    ("sound", "rate", "message"),
    [
        (np.zeros(9, "f4"), None, "needs its `sample_rate`"),
        (np.zeros(9, "f4"), 0, "0 Hz"),
        (np.zeros(9, "i8"), 16000, "not int64"),
        (np.zeros((2, 800), "f4"), 16000, "transpose"),
        (np.zeros(0, "f4"), 16000, "no samples"),
    ],
)
def test_sound_that_could_mean_something_else_is_refused(sound, rate, message):
    with pytest.raises(runnel.InputError, match=message):
        runnel.InferenceSession(VAD).predict(sound, sample_rate=rate)


def test_a_model_without_a_card_has_nothing_to_predict():
    with pytest.raises(runnel.InputError, match="needs a model card"):
        runnel.InferenceSession(MODEL).predict(clip_samples(), sample_rate=16000)


def test_converted_sound_is_mixed_and_keeps_its_pitch():
    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate)[:, None]

    converted = runnel.convert_sound(tone(44100) * [1, 0.5], 44100, 16000)
    assert (converted.shape, converted.dtype) == ((16000, 1), np.float32)
    np.testing.assert_allclose(converted[200:-200], 0.75 * tone(16000)[200:-200], atol=1e-4)


@pytest.mark.parametrize("is_card", [False, True])
def test_run_loads_no_resampler_and_libyaml_only_for_a_card(is_card):
    path = VAD.with_suffix(".yaml" if is_card else ".onnx")
    script = (
        f"import runnel; runnel.InferenceSession('{path}'); print(open('/proc/self/maps').read())"
    )
    maps = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "python", text=True)
    assert ("libyaml" in maps) == is_card
    assert "librunnel-pipeline" not in maps
