"""Fetches what a card in `models/cards/` needs: its model, and labels or a sample input."""

import sys
from pathlib import Path

import numpy as np

from models.zoo.case import Case

ROOT = Path(__file__).parents[2]
CARDS = ROOT / "models" / "cards"
FETCHED = CARDS / "fetched"
IMAGENET_LABELS = FETCHED / "imagenet.txt"
SENTENCE = FETCHED / "sentence.npz"
SENTENCE_TEXT = "The quick brown fox jumps over the lazy dog and then runs into the forest."


def _write_imagenet_labels() -> None:
    # timm takes seconds to import, and this is needed once.
    from timm.data import ImageNetInfo

    labels = ImageNetInfo().label_descriptions()
    draft = IMAGENET_LABELS.with_suffix(".part")
    draft.write_text("".join(f"{label}\n" for label in labels), encoding="utf-8")
    draft.replace(IMAGENET_LABELS)


def _write_sentence() -> None:
    from models.zoo.voice import voice_inputs

    np.savez(SENTENCE, allow_pickle=False, **voice_inputs(SENTENCE_TEXT))


def furnish_card(case: Case) -> None:
    """Does nothing for a model without a card."""
    card = CARDS / f"{case.name}.yaml"
    if not card.exists():
        return

    case.prepare()
    FETCHED.mkdir(exist_ok=True)
    link = FETCHED / case.name
    link.unlink(missing_ok=True)
    link.symlink_to(case.folder.resolve())

    shown = card.relative_to(ROOT)
    if case.name == "piper":
        _write_sentence()
        words = f"stream {shown} -i {SENTENCE.relative_to(ROOT)} -o speech.wav"
    else:
        if not IMAGENET_LABELS.exists():
            _write_imagenet_labels()
        words = f"run {shown} -i PHOTO.jpg"
    print(f"Try: build/runnel {words}", file=sys.stderr)
