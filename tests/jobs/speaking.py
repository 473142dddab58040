"""Speech from espeak-ng."""

import io
import itertools
import random
import subprocess

import librosa
import soundfile

RATE = 16000

WHO = ["The old farmer", "My sister", "A young doctor", "The captain", "Our teacher", "Nobody"]
DID = ["carried a basket of apples", "painted the kitchen door", "wrote a long letter"]
DID += ["found a silver key", "waited for the morning train", "told a story about the sea"]
WHEN = ["before the rain began", "on the first day of spring", "while the children slept"]
WHEN += ["after a very long journey", "because it was getting dark"]


def sentences(count):
    choices = random.Random(0).sample(list(itertools.product(WHO, DID, WHEN)), count)
    return " ".join(" ".join(parts) + "." for parts in choices)


def save_speech(path, text, voice="en-us"):
    """Gives the samples as they were saved."""
    spoken = subprocess.check_output(["espeak-ng", "-v", voice, "-s", "150", "--stdout", text])
    samples, rate = soundfile.read(io.BytesIO(spoken))
    soundfile.write(path, 0.8 * librosa.resample(samples, orig_sr=rate, target_sr=RATE), RATE)
    return soundfile.read(path, dtype="float32")[0]
