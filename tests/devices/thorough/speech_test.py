"""Transcribing takes several models, a decoder's cache, and a front end that is a stream."""

import soundfile
from on_device import ON_DEVICE
from speech_models import LOW, RATE, talker, tones


def test_whisper_says_the_same_on_a_device(shell):
    soundfile.write(shell.folder / "in.wav", tones((LOW, 1.2)), RATE)
    folder = talker().save(shell.folder / "whisper")

    assert shell("transcribe", folder, "-i", "in.wav", *ON_DEVICE).stdout == "ab\n"
