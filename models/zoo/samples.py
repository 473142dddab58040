"""The sentences and photographs that the models are given."""

import numpy as np
import skimage.data
from PIL import Image

SENTENCES = [
    "A small stream ran down the hill and joined the river below the old mill.",
    "Where is the nearest station?",
    "The committee postponed its decision until the engineers had inspected the bridge again.",
    "Rain is expected tomorrow.",
]

PASSAGE = (
    f"{SENTENCES[0]} Nobody had ground corn there for sixty years, but the wheel still turned "
    "after heavy rain, and children from the village came to watch it. One spring a young "
    "carpenter bought the building, mended the roof and cleared the weeds from the channel. "
    "She meant to open a workshop, with saws and lathes driven by the water. Her neighbours "
    "thought the plan foolish, since electricity was cheap and the summers were dry. By autumn, "
    "however, she had sold twelve tables and a boat, and the baker was asking whether the old "
    "stones could be made to work again. It took them all winter to find the missing parts."
)

# These come with scikit-image, so they need no download.
PHOTOGRAPHS = ["chelsea", "astronaut", "coffee", "rocket", "camera", "clock", "coins", "grass"]


def photographs() -> list[Image.Image]:
    arrays = (np.asarray(getattr(skimage.data, name)()) for name in PHOTOGRAPHS)
    return [Image.fromarray(array).convert("RGB") for array in arrays]
