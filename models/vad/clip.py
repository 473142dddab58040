"""Writes the demonstration clip and prints its speech intervals."""

from pathlib import Path

import numpy as np
from corpus import speak_with_espeak
from frames import FRAME_SAMPLES, SAMPLE_RATE, amplitude, intervals, rms
from noise import coloured
from scenes import Scene, from_utterance, join, pause
from scipy.io import wavfile

CLIP = Path(__file__).with_name("clip.wav")
SEED = 3

PHRASES = [
    ("Hello world.", "en-us"),
    ("Are you listening?", "en-gb+f3"),
    ("Loud and clear.", "en-us"),
]
PAUSE_FRAMES = 40
SPEECH_LEVEL_DB = -24
SNR_DB = 25


def make_clip() -> Scene:
    """Returns the phrases, with pauses between them, in light noise."""
    parts = []

    for text, voice in PHRASES:
        clean = speak_with_espeak(text, voice, words_per_minute=165, pitch=50)
        parts += [pause(PAUSE_FRAMES), from_utterance(clean)]

    speech = join(parts)
    noise = coloured(np.random.default_rng(SEED), len(speech.audio)).astype(np.float32)
    mixture = speech.audio + noise * (amplitude(-SNR_DB) / rms(noise))
    return Scene((mixture * amplitude(SPEECH_LEVEL_DB)).astype(np.float32), speech.labels)


def main() -> None:
    clip = make_clip()
    wavfile.write(CLIP, SAMPLE_RATE, np.round(clip.audio * 32767).astype(np.int16))

    frame_seconds = FRAME_SAMPLES / SAMPLE_RATE
    for start, end in intervals(clip.labels):
        print(f"speech from {start * frame_seconds:.2f} s to {end * frame_seconds:.2f} s")


if __name__ == "__main__":
    main()
