"""Compares Runnel with the reference on one model, and judges the tolerance as well."""

from dataclasses import dataclass

from models.zoo.case import Case
from models.zoo.catalog import NOISE_BOUND
from models.zoo.noise import measure_noise
from models.zoo.reference import distance, magnitude
from models.zoo.runnel import Runnel

# Zeros must fail, with room to spare: a tolerance may be at most this share of the largest output.
LARGEST_SHARE = 0.25


@dataclass(frozen=True)
class Match:
    """Absolute figures, each the largest over all outputs and data sets."""

    magnitude: float
    noise: float
    tolerance: float
    error: float

    @property
    def fault(self) -> str | None:
        if self.tolerance > NOISE_BOUND * self.noise:
            return (
                f"the tolerance, {self.tolerance:.1e}, is more than {NOISE_BOUND} times "
                f"the noise measured here, {self.noise:.1e}"
            )
        if self.tolerance > LARGEST_SHARE * self.magnitude:
            return (
                f"the tolerance, {self.tolerance:.1e}, is too close to the largest output, "
                f"{self.magnitude:.1e}, for the comparison to show anything"
            )
        if self.error > self.tolerance:
            return f"Runnel is {self.error:.1e} away, and the tolerance is {self.tolerance:.1e}"
        return None


def compare(case: Case) -> Match:
    case.prepare()
    noise = measure_noise(case)
    runnel = Runnel(case.model)

    largest = error = 0.0
    for number in case.data_sets:
        expected = case.outputs(number)
        largest = max(largest, magnitude(expected))
        error = max(error, distance(runnel.run(case.inputs(number)), expected))
    return Match(largest, noise, case.tolerance, error)
