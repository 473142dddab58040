"""Defines the detector's time base and the rule that labels clean speech."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.float32]
Labels = NDArray[np.bool_]

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 160

SPEECH_RANGE_DB = 35.0
LONGEST_BRIDGED_GAP = 10


def amplitude(decibels: float) -> float:
    """Converts decibels to a ratio of amplitudes."""
    return 10 ** (decibels / 20)


def rms(signal: Signal) -> float:
    """Returns the root mean square of a signal."""
    return float(np.sqrt(np.mean(np.square(signal))))


def intervals(labels: Labels) -> list[tuple[int, int]]:
    """Returns each run of speech as its first frame and the frame after its last."""
    edges = np.flatnonzero(np.diff(labels, prepend=False, append=False))
    return [(int(start), int(end)) for start, end in edges.reshape(-1, 2)]


def label_speech(clean: Signal) -> Labels:
    """Marks the frames of one clean utterance that are near its loudest frame in level."""
    whole_frames = clean[: len(clean) - len(clean) % FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    levels = np.sqrt(np.mean(np.square(whole_frames), axis=1))
    labels = levels > levels.max() * amplitude(-SPEECH_RANGE_DB)

    # The closure before a stop consonant is silent, but it is part of the word.
    for (_, gap_start), (gap_end, _) in pairwise(intervals(labels)):
        if gap_end - gap_start <= LONGEST_BRIDGED_GAP:
            labels[gap_start:gap_end] = True

    return labels
