"""Mixes utterances, pauses and noise into labelled scenes."""

from dataclasses import dataclass

import numpy as np
from frames import FRAME_SAMPLES, Labels, Signal, amplitude, label_speech, rms
from numpy.random import Generator
from scipy.signal import lfilter, resample_poly

PAUSE_FRAMES = (20, 200)
SCENE_FRAMES = 400
SCENE_SAMPLES = SCENE_FRAMES * FRAME_SAMPLES


@dataclass(frozen=True)
class Scene:
    """Audio of whole frames, with a label for each."""

    audio: Signal
    labels: Labels


def from_utterance(clean: Signal) -> Scene:
    """Labels an utterance and scales it so that its speech frames have unit level."""
    labels = label_speech(clean)
    frames = clean[: len(labels) * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return Scene(frames.ravel() / rms(frames[labels]), labels)


def pause(frames: int) -> Scene:
    """Returns digital silence."""
    return Scene(np.zeros(frames * FRAME_SAMPLES, np.float32), np.zeros(frames, np.bool_))


def join(parts: list[Scene]) -> Scene:
    """Plays scenes one after another."""
    return Scene(
        np.concatenate([part.audio for part in parts]),
        np.concatenate([part.labels for part in parts]),
    )


def after_pause(rng: Generator, utterance: Scene) -> Scene:
    """Puts a pause of random length before an utterance."""
    return join([pause(int(rng.integers(*PAUSE_FRAMES))), utterance])


def disguise(rng: Generator, clean: Signal) -> Signal:
    """Shifts pitch, formants and spectral balance, so that a few voices stand for many."""
    shifted = resample_poly(clean, int(rng.integers(16, 25)), 20)
    numerator, denominator = ([1, *rng.uniform(-0.4, 0.4, 2)] for _ in range(2))
    return lfilter(numerator, denominator, shifted).astype(np.float32)


def training_speech(rng: Generator, utterances: list[Scene]) -> Scene:
    """Returns a scene's worth of utterances and pauses, which may begin in mid-word."""
    skipped = int(rng.integers(PAUSE_FRAMES[1]))
    end = skipped + SCENE_FRAMES
    speech = pause(0)

    while len(speech.labels) < end:
        speech = join([speech, after_pause(rng, utterances[rng.integers(len(utterances))])])

    return Scene(
        speech.audio[skipped * FRAME_SAMPLES : end * FRAME_SAMPLES], speech.labels[skipped:end]
    )


def training_noise(rng: Generator, noises: list[Signal]) -> Signal:
    """Returns a scene's worth of noise, which sometimes starts or stops abruptly."""
    source = noises[rng.integers(len(noises))]
    start = rng.integers(len(source) - SCENE_SAMPLES + 1)
    noise = source[start : start + SCENE_SAMPLES].copy()

    if rng.random() < 0.2:
        noise[: rng.integers(SCENE_SAMPLES)] = 0
    elif rng.random() < 0.1:
        noise[rng.integers(SCENE_SAMPLES) :] = 0

    return noise


def training_scene(rng: Generator, utterances: list[Scene], noises: list[Signal]) -> Scene:
    """Draws noisy speech, clean speech or noise alone, at a random level."""
    kind = rng.choice(["noisy", "clean", "noise"], p=[0.77, 0.08, 0.15])

    if kind == "noise":
        speech = pause(SCENE_FRAMES)
        snr_db = rng.uniform(-5, 10)
    else:
        speech = training_speech(rng, utterances)
        snr_db = np.inf if kind == "clean" else rng.triangular(-5, 8, 40)

    mixture = speech.audio + training_noise(rng, noises) * amplitude(-snr_db)
    return Scene(np.clip(mixture * amplitude(rng.uniform(-50, -10)), -1, 1), speech.labels)
