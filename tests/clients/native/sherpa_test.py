"""sherpa-onnx's released programs give the same sound on Runnel's library as on their own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile
from build_folder import ROOT
from huggingface_hub import hf_hub_download
from onnxruntime_library import OURS, package_folder

from models.zoo.catalog import find_entry
from models.zoo.voice import phonemes

PROGRAMS = Path(sys.executable).parent
CLIP = ROOT / "models/vad/clip.wav"
GTCRN = ROOT / "models/cards/fetched/gtcrn/model.onnx"
SENTENCE = "the river runs past the old mill"

# The programs write 16 bits, so any difference at all can move a sample by this.
STEP = 2**-15


def run(program, arguments, folder, **environment):
    command = [program, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "version information" not in result.stderr
    return soundfile.read(folder / "out.wav")[0], result.stderr


def sound_on_each_library(name, arguments, folder):
    """A copy of the program finds only the library beside it, which is ours."""
    shutil.copy(PROGRAMS / name, folder)
    shutil.copy(OURS, folder)
    ours, _ = run(folder / name, arguments, folder)

    (folder / "out.wav").unlink()
    expected, _ = run(PROGRAMS / name, arguments, folder)
    assert ours.shape == expected.shape
    assert np.abs(expected).max() > 0.05
    return ours, expected


def with_metadata(source, target, **metadata):
    """sherpa-onnx's own exports differ from the originals by these."""
    model = onnx.load(source)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, target)
    return target


def detector_arguments():
    model = package_folder("silero_vad") / "data/silero_vad.onnx"
    return [f"--silero-vad-model={model}", CLIP, "out.wav"]


def test_the_voice_detector_keeps_the_same_speech(tmp_path):
    ours, expected = sound_on_each_library("sherpa-onnx-vad", detector_arguments(), tmp_path)
    assert len(expected) < soundfile.info(CLIP).frames
    np.testing.assert_array_equal(ours, expected)


def test_preloading_wins_over_the_library_that_a_program_brings(tmp_path):
    environment = {"LD_PRELOAD": str(OURS), "LD_DEBUG": "bindings"}
    _, log = run(PROGRAMS / "sherpa-onnx-vad", detector_arguments(), tmp_path, **environment)

    (binding,) = (line for line in log.splitlines() if "`OrtGetApiBase'" in line)
    assert f" to {OURS} " in binding


@pytest.mark.skipif(not GTCRN.exists(), reason="models/cards/gtcrn.yaml says where its model is")
def test_the_denoiser_gives_the_same_sound(tmp_path):
    cache_shapes = {
        f"{port.name}_shape": ",".join(str(a.dim_value) for a in port.type.tensor_type.shape.dim)
        for port in onnx.load(GTCRN).graph.input[1:]
    }
    model = with_metadata(
        GTCRN,
        tmp_path / "gtcrn.onnx",
        model_type="gtcrn",
        version=1,
        sample_rate=16000,
        n_fft=512,
        hop_length=256,
        window_length=512,
        window_type="hann_sqrt",
        **cache_shapes,
    )

    arguments = [
        f"--speech-denoiser-gtcrn-model={model}",
        f"--input-wav={CLIP}",
        "--output-wav=out.wav",
    ]
    ours, expected = sound_on_each_library("sherpa-onnx-offline-denoiser", arguments, tmp_path)
    np.testing.assert_allclose(ours, expected, rtol=0, atol=STEP)


def test_the_synthesizer_gives_the_same_sound(tmp_path):
    entry = find_entry("piper")
    file = entry.options["file"]
    config = json.loads(Path(hf_hub_download(entry.source, f"{file}.json")).read_bytes())
    model = with_metadata(
        hf_hub_download(entry.source, file),
        tmp_path / "voice.onnx",
        model_type="vits",
        comment="piper",
        language="English",
        voice=config["espeak"]["voice"],
        has_espeak=1,
        n_speakers=config["num_speakers"],
        sample_rate=config["audio"]["sample_rate"],
    )

    tokens = [f"{symbol} {ids[0]}\n" for symbol, ids in config["phoneme_id_map"].items()]
    words = [f"{word} {' '.join(phonemes(word))}\n" for word in sorted(set(SENTENCE.split()))]
    (tmp_path / "tokens.txt").write_text("".join(tokens))
    (tmp_path / "lexicon.txt").write_text("".join(words))

    arguments = [f"--vits-model={model}", "--vits-tokens=tokens.txt", "--vits-lexicon=lexicon.txt"]
    arguments += ["--vits-noise-scale=0", "--vits-noise-scale-w=0", "--output-filename=out.wav"]
    ours, expected = sound_on_each_library(
        "sherpa-onnx-offline-tts", [*arguments, SENTENCE], tmp_path
    )
    assert len(expected) > config["audio"]["sample_rate"]
    np.testing.assert_allclose(ours, expected, rtol=0, atol=entry.tolerance + STEP)
