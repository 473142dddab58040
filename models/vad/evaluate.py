"""Scores vad.onnx frame by frame, on sentences and noises that it was not trained on."""

import argparse

import corpus
import numpy as np
import scenes
from frames import Labels, Signal, amplitude
from inference import ExportedDetector
from noise import KINDS, noise_bank

SEED = 4
THRESHOLD = 0.5
SPEECH_LEVEL_DB = (-40, -15)
SNRS_DB = [np.inf, 20, 10, 5, 0]

REQUIRED_F1 = 0.9
REQUIRED_AT_SNR_DB = 10

# Each scene holds this many utterances, and is heard once in each kind of noise.
SCENE_UTTERANCES = 3


def f1_score(decisions: Labels, labels: Labels) -> float:
    """Returns the harmonic mean of precision and recall."""
    return float(2 * np.sum(decisions & labels) / (np.sum(decisions) + np.sum(labels)))


def noisy_scenes(utterances: list[Signal], snr_db: float) -> list[scenes.Scene]:
    """Returns the test scenes; the pauses, noises and levels are the same at every SNR."""
    rng = np.random.default_rng(SEED)
    mixed = []

    for first in range(0, len(utterances), SCENE_UTTERANCES):
        group = utterances[first : first + SCENE_UTTERANCES]
        speech = scenes.join([scenes.after_pause(rng, scenes.from_utterance(u)) for u in group])

        for noise in noise_bank(rng, len(KINDS), len(speech.audio)):
            mixture = speech.audio + noise * amplitude(-snr_db)
            gain = amplitude(rng.uniform(*SPEECH_LEVEL_DB))
            mixed.append(scenes.Scene(np.clip(mixture * gain, -1, 1), speech.labels))

    return mixed


def report(detector: ExportedDetector, utterances: list[Signal], snr_db: float) -> float:
    """Prints one row of the table, and returns its F1."""
    mixed = noisy_scenes(utterances, snr_db)
    labels = np.concatenate([scene.labels for scene in mixed])
    speech = np.concatenate([detector(scene.audio[np.newaxis])[0] for scene in mixed])
    decisions = speech > THRESHOLD

    f1 = f1_score(decisions, labels)
    precision = labels[decisions].mean()
    recall = decisions[labels].mean()
    baseline = f1_score(np.ones_like(labels), labels)

    condition = "no noise" if np.isinf(snr_db) else f"{snr_db:.0f} dB"
    print(f"| {condition} | {precision:.3f} | {recall:.3f} | {f1:.3f} | {baseline:.3f} |")
    return f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--voice",
        choices=[corpus.HELD_OUT_VOICE, *corpus.TRAINING_VOICES],
        default=corpus.HELD_OUT_VOICE,
        help="the held-out voice by default; name a training voice while tuning",
    )
    utterances = corpus.utterances(parser.parse_args().voice, corpus.UNSEEN_SENTENCES)
    detector = ExportedDetector()

    print("| SNR | Precision | Recall | F1 | F1 of always saying speech |")
    print("|---|---|---|---|---|")
    scores = {snr_db: report(detector, utterances, snr_db) for snr_db in SNRS_DB}

    if scores[REQUIRED_AT_SNR_DB] < REQUIRED_F1:
        raise SystemExit(f"F1 at {REQUIRED_AT_SNR_DB} dB is below the required {REQUIRED_F1}")


if __name__ == "__main__":
    main()
