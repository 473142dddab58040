"""Compares the whole of Kokoro by its spectrogram, which rounding moves less than its waveform."""

import numpy as np

from models.zoo.case import Case
from models.zoo.catalog import ZooError, prepared_case
from models.zoo.noise import nudged_results
from models.zoo.reference import Array, Reference
from models.zoo.runnel import Runnel

WINDOW = 1024

# In multiples of the noise. At ten, silence would pass.
BOUND = 2


def compare_spectrograms() -> str:
    whole, vocoder = prepared_case("kokoro"), prepared_case("kokoro-vocoder")
    noise = max(
        _spectral_distance(nudged["waveform"], plain["waveform"])
        for nudged, plain in nudged_results(whole)
    )

    error = uncorrected = 0.0
    for number in whole.data_sets:
        ours = Runnel(whole.model).run(whole.inputs(number))["waveform"]
        error = max(error, _spectral_distance(ours, _corrected_reference(vocoder, number)))
        uncorrected = max(uncorrected, _spectral_distance(ours, whole.outputs(number)["waveform"]))

    finding = (
        f"Kokoro is {error:.0%} from the reference with its STFT corrected, "
        f"and {uncorrected:.0%} without; the noise is {noise:.0%}"
    )
    if error > BOUND * noise:
        raise ZooError(finding)
    return finding


def _corrected_reference(vocoder: Case, data_set: int) -> Array:
    """The first and last bins of a real signal's spectrum have no imaginary part.

    ONNX Runtime leaves a residue there, whose sign gives Kokoro a phase of pi or of -pi.
    """
    inputs = vocoder.inputs(data_set)
    name = next(iter(inputs))

    spectrum = inputs[name].copy()
    spectrum[:, :, [0, -1], 1] = 0
    return Reference(vocoder.model).run({**inputs, name: spectrum})["waveform"]


def _spectral_distance(actual: Array, expected: Array) -> float:
    """The norm of the difference between two magnitude spectrograms, over the expected one's."""
    from scipy.signal import stft

    if actual.shape != expected.shape or not np.isfinite(actual).all():
        raise ZooError(f"the waveform is not {expected.shape} finite numbers")

    ours, theirs = (np.abs(stft(x, nperseg=WINDOW)[2]) for x in (actual, expected))
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
