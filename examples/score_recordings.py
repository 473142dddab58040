"""Scores each recording in a folder for speech, on all the cores or machines that Ray has.

pip install "ray[data]" soundfile
python score_recordings.py vad.onnx recordings/ > scores.jsonl
"""

import argparse
import contextlib
import io
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import ray
import soundfile

import runnel

SAMPLE_RATE = 16000
THRESHOLD = 0.5
EXTENSIONS = ["wav", "flac", "ogg"]

Batch = dict[str, npt.NDArray[Any]]


class Scorer:
    """Ray makes one in each worker, where unpickling the session loads the model."""

    def __init__(self, session: runnel.InferenceSession) -> None:
        self.session = session

    def __call__(self, batch: Batch) -> Batch:
        shares = np.full(len(batch["path"]), np.nan)
        errors = np.full(len(shares), "", object)

        for row, contents in enumerate(batch["bytes"]):
            try:
                shares[row] = self.share_of_speech(contents)
            except (soundfile.LibsndfileError, runnel.RunnelError, ValueError) as error:
                errors[row] = getattr(error, "error_string", str(error))
        return {"path": batch["path"], "speech": shares, "error": errors}

    def share_of_speech(self, contents: bytes) -> float:
        channels, rate = soundfile.read(io.BytesIO(contents), dtype="float32", always_2d=True)
        samples = runnel.convert_sound(channels, rate, SAMPLE_RATE)

        (speech,) = self.session.run(None, {"audio": samples.T})
        if speech.size == 0:
            raise ValueError("the recording is too short to score")
        return float(np.mean(speech > THRESHOLD))


def score(folder: str, session: runnel.InferenceSession, workers: int | None) -> list[Any]:
    """A row for each recording: its `path`, and its share of `speech` or else an `error`."""
    recordings = ray.data.read_binary_files(folder, include_paths=True, file_extensions=EXTENSIONS)
    scores = recordings.map_batches(
        Scorer,
        fn_constructor_args=(session,),
        batch_size=4,
        num_cpus=1,
        compute=ray.data.ActorPoolStrategy(max_size=workers),
    )
    return sorted(scores.take_all(), key=lambda row: row["path"])


def main() -> int:
    parser = argparse.ArgumentParser(description="Prints each recording's share of speech.")
    parser.add_argument("model", type=Path, help="the bundled detector, vad.onnx")
    parser.add_argument("folder", help="a folder or a URL that every machine can read")
    parser.add_argument("--workers", type=int, help="the most at once (default: one a core)")
    arguments = parser.parse_args()

    # Made from bytes, a session carries the model along to machines that lack the file.
    options = runnel.SessionOptions(intra_op_num_threads=1)
    session = runnel.InferenceSession(arguments.model.read_bytes(), options)

    # Ray prints what its workers have to say.
    with contextlib.redirect_stdout(sys.stderr):
        rows = score(arguments.folder, session, arguments.workers)

    for row in rows:
        key = "error" if row["error"] else "speech"
        print(json.dumps({"path": row["path"], key: row[key]}))
    return 1 if any(row["error"] for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
