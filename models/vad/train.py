"""Trains the detector and saves its weights in the cache, for export.py."""

import corpus
import numpy as np
import scenes
import torch
from frames import Signal
from network import Detector
from noise import noise_bank
from numpy.random import Generator

CHECKPOINT = corpus.CACHE / "detector.pt"
SEED = 2

STEPS = 1800
REPORT_STEPS = 100
BATCH_SIZE = 24
NOISES = 900
LEARNING_RATE = 4e-3

# The filters start near a good answer, and larger steps would fill in their stopbands.
FILTERBANK_LEARNING_RATE = 2e-5

# Each Piper voice has fewer readings than espeak-ng, and is closer to a person.
ESPEAK_DISGUISES = 2
PIPER_DISGUISES = 10


def training_utterances(rng: Generator) -> list[scenes.Scene]:
    """Returns labelled, disguised copies of every training utterance."""
    return [
        scenes.from_utterance(scenes.disguise(rng, clean))
        for voice in corpus.TRAINING_VOICES
        for clean in corpus.utterances(voice, corpus.TRAINING_SENTENCES)
        for _ in range(ESPEAK_DISGUISES if voice == "espeak-ng" else PIPER_DISGUISES)
    ]


def fit(rng: Generator, utterances: list[scenes.Scene], noises: list[Signal]) -> Detector:
    """Trains a new detector on a fresh batch of scenes at every step."""
    detector = Detector()
    layers = [detector.encoder, detector.gru, detector.head]
    optimizer = torch.optim.AdamW(
        [
            {"params": list(detector.filterbank.parameters())},
            {"params": [weight for layer in layers for weight in layer.parameters()]},
        ]
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [FILTERBANK_LEARNING_RATE, LEARNING_RATE], total_steps=STEPS, pct_start=0.1
    )
    losses = []

    for step in range(1, STEPS + 1):
        batch = [scenes.training_scene(rng, utterances, noises) for _ in range(BATCH_SIZE)]
        audio = torch.from_numpy(np.stack([scene.audio for scene in batch]))
        labels = torch.from_numpy(np.stack([scene.labels for scene in batch])).float()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(detector.logits(audio), labels)

        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(detector.parameters(), 1.0)
        optimizer.step()
        schedule.step()

        losses.append(loss.item())
        if step % REPORT_STEPS == 0:
            print(f"step {step}: loss {np.mean(losses[-REPORT_STEPS:]):.4f}", flush=True)

    return detector


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    rng = np.random.default_rng(SEED)

    utterances = training_utterances(rng)
    noises = noise_bank(rng, NOISES, scenes.SCENE_SAMPLES * 3 // 2)
    torch.save(fit(rng, utterances, noises).state_dict(), CHECKPOINT)


if __name__ == "__main__":
    main()
