"""Exports the trained weights, and replaces vad.onnx if the result passes its checks."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from clip import make_clip
from frames import FRAME_SAMPLES, SAMPLE_RATE, Signal
from inference import MODEL, ExportedDetector
from network import Detector
from train import CHECKPOINT

SIZE_LIMIT = 300_000
TOLERANCE = 1e-4


def export(detector: Detector, path: Path) -> None:
    """Writes the detector as one file, with dynamic batch and time axes."""
    torch.onnx.export(
        detector,
        (torch.zeros(2, SAMPLE_RATE),),
        path,
        input_names=["audio"],
        output_names=["speech"],
        dynamic_shapes={"audio": {0: "batch", 1: "samples"}},
        external_data=False,
        verbose=False,
    )

    # The exporter notes a stack trace, with local paths, on every node.
    model = onnx.load(path)
    for node in model.graph.node:
        node.ClearField("metadata_props")

    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def check(detector: Detector, exported: ExportedDetector, audio: Signal) -> float:
    """Compares prefixes run from the file with the whole signal in PyTorch; returns the error.

    They can agree only if the export is faithful and no frame depends on later audio.
    """
    with torch.no_grad():
        whole = detector(torch.from_numpy(audio)).numpy()

    largest_error = 0.0

    for samples in (FRAME_SAMPLES, 2 * FRAME_SAMPLES - 1, SAMPLE_RATE, 40_123, audio.shape[1]):
        actual = exported(audio[:, :samples])
        expected = whole[:, : samples // FRAME_SAMPLES]
        np.testing.assert_allclose(
            actual, expected, rtol=0, atol=TOLERANCE, equal_nan=False, strict=True
        )
        largest_error = max(largest_error, float(np.abs(actual - expected).max()))

    return largest_error


def main() -> None:
    torch.set_num_threads(1)
    detector = Detector().eval()
    detector.load_state_dict(torch.load(CHECKPOINT))

    clip = make_clip().audio
    batches = [clip[np.newaxis], np.stack([clip[::-1], clip / 30, np.zeros_like(clip)])]

    with TemporaryDirectory(dir=MODEL.parent) as folder:
        candidate = Path(folder) / MODEL.name
        export(detector, candidate)
        error = max(check(detector, ExportedDetector(candidate), audio) for audio in batches)

        size = candidate.stat().st_size
        if size >= SIZE_LIMIT:
            raise SystemExit(f"the export has {size} bytes, but must stay under {SIZE_LIMIT}")

        candidate.replace(MODEL)

    print(f"{MODEL.name}: {size} bytes, within {error:.1e} of PyTorch")


if __name__ == "__main__":
    main()
