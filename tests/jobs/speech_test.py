"""Real models of speech give the transcripts of transformers."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import transformers
from build_folder import BUILD
from folders import built_for_genai, downloaded, exported
from speaking import RATE, save_speech, sentences

WHISPER = "openai/whisper-tiny"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
GERMAN = "Guten Morgen. Ich möchte heute mit dem Zug nach Berlin fahren, aber es regnet."


@pytest.fixture
def whisper():
    return exported(WHISPER, "automatic-speech-recognition-with-past")


def whisper_reference(sound, **options):
    """The text, and with `return_timestamps` the phrases."""
    processor = transformers.AutoProcessor.from_pretrained(downloaded(WHISPER))
    model = transformers.WhisperForConditionalGeneration.from_pretrained(downloaded(WHISPER))

    whole = {"truncation": False, "padding": "longest"} if len(sound) > 30 * RATE else {}
    features = processor(sound, sampling_rate=RATE, return_tensors="pt", **whole).input_features
    result = model.generate(features, return_segments=True, **options)

    def text_of(tokens):
        return processor.decode(tokens, skip_special_tokens=True).strip()

    def time_of(seconds):
        return round(min(float(seconds), len(sound) / RATE), 3)

    phrases = [
        {"start": time_of(s["start"]), "end": time_of(s["end"]), "text": text_of(s["tokens"])}
        for s in result["segments"][0]
    ]
    return text_of(result["sequences"][0]), phrases


LEFT_OUT = {"two files": ["*merged*"], "merged": ["*past*"], "no cache": ["*merged*", "*past*"]}


@pytest.mark.parametrize("form", [*LEFT_OUT, "genai"])
def test_whisper_hears_a_short_clip_in_each_form(shell, whisper, form):
    sound = save_speech(shell.folder / "in.wav", sentences(2))
    folder = built_for_genai(WHISPER) if form == "genai" else shell.folder / "whisper"
    if form in LEFT_OUT:
        ignore = shutil.ignore_patterns(*LEFT_OUT[form])
        shutil.copytree(whisper, folder, ignore=ignore, copy_function=os.symlink)

    assert shell("transcribe", folder, "-i", "in.wav").stdout == whisper_reference(sound)[0] + "\n"
    report = json.loads(shell("transcribe", folder, "-i", "in.wav", "--json").stdout)
    assert (report["text"], report["phrases"]) == whisper_reference(sound, return_timestamps=True)


@pytest.mark.parametrize(
    ("flags", "options"),
    [([], {}), (["--language=nl"], {"language": "nl"}), (["--translate"], {"task": "translate"})],
)
def test_whisper_detects_takes_and_translates_a_language(shell, whisper, flags, options):
    sound = save_speech(shell.folder / "in.wav", GERMAN, voice="de")
    expected, _ = whisper_reference(sound, **options)
    assert shell("transcribe", whisper, "-i", "in.wav", *flags).stdout == expected + "\n"


def test_whisper_hears_five_minutes(shell, whisper):
    sound = save_speech(shell.folder / "in.wav", sentences(75))
    assert len(sound) > 300 * RATE

    report = json.loads(shell("transcribe", whisper, "-i", "in.wav", "--json").stdout)
    assert (report["text"], report["phrases"]) == whisper_reference(sound, return_timestamps=True)
    assert report["language"] == "en"


@pytest.mark.parametrize(("count", "options"), [(3, {}), (13, {"chunk_length_s": 30})])
def test_wav2vec2_hears_a_clip_whole_and_a_long_one_in_windows(shell, count, options):
    sound = save_speech(shell.folder / "in.wav", sentences(count))
    recognizer = transformers.pipeline("automatic-speech-recognition", downloaded(WAV2VEC2))
    expected = " ".join(recognizer(sound, **options)["text"].split()) + "\n"

    folder = exported(WAV2VEC2, "automatic-speech-recognition")
    assert shell("transcribe", folder, "-i", "in.wav").stdout == expected


def test_the_example_gives_the_same(shell, whisper):
    sound = save_speech(shell.folder / "in.wav", sentences(1))
    raw = np.int16(sound * 32768).tobytes()
    printed = subprocess.check_output([BUILD / "examples/transcribe_speech", whisper], input=raw)
    assert printed.decode() == whisper_reference(sound)[0] + "\n"
