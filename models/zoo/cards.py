"""Puts a model and its labels where its card in `models/cards/` looks for them."""

import sys
from pathlib import Path

from models.zoo.case import Case

CARDS = Path(__file__).parents[1] / "cards"
FETCHED = CARDS / "fetched"
IMAGENET_LABELS = FETCHED / "imagenet.txt"


def _write_imagenet_labels() -> None:
    # timm takes seconds to import, and this is needed once.
    from timm.data import ImageNetInfo

    labels = ImageNetInfo().label_descriptions()
    draft = IMAGENET_LABELS.with_suffix(".part")
    draft.write_text("".join(f"{label}\n" for label in labels), encoding="utf-8")
    draft.replace(IMAGENET_LABELS)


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

    if not IMAGENET_LABELS.exists():
        _write_imagenet_labels()
    print(f"Try: build/runnel run models/cards/{card.name} -i PHOTO.jpg", file=sys.stderr)
