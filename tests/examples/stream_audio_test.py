"""The streaming example works."""

import subprocess

import numpy as np
from detector import MODEL, clip_samples, reference_speech


def test_the_example_streams_the_bundled_model(runnel):
    samples = clip_samples()
    command = [runnel.parent / "examples/stream_audio", MODEL]
    result = subprocess.run(command, input=samples.tobytes(), capture_output=True, check=True)

    printed = [float(line.split()[-1]) for line in result.stdout.splitlines()]
    np.testing.assert_allclose(printed, reference_speech(samples)[0], atol=1e-4)
