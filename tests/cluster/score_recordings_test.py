"""The example for Ray Data, on a local instance. Run it through `./dev test-ray`."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from build_folder import ROOT
from detector import MODEL, clip_samples, reference_speech

import runnel

WORKERS = 2


@pytest.fixture(scope="module", autouse=True)
def local_ray(tmp_path_factory):
    # Unless it finds this file, Ray asks the clouds' metadata servers where it runs, even with
    # usage reporting off.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("PYTHONPATH", f"{ROOT}:{ROOT / 'python'}")

        # On any system, this keeps Ray to loopback. It is read when Ray is imported.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray

        context = ray.init("local", num_cpus=WORKERS + 1, include_dashboard=False)
        assert context.address_info["node_ip_address"] == "127.0.0.1"
        patch.setenv("RAY_ADDRESS", context.address_info["address"])
        yield
        ray.shutdown()


def share_of_speech(samples):
    return np.mean(reference_speech(samples) > 0.5)


def test_each_worker_loads_the_model_once(tmp_path):
    from examples.score_recordings import score

    class LoggedSession(runnel.InferenceSession):
        def __setstate__(self, state):
            super().__setstate__(state)
            with open(tmp_path / "loads.txt", "a") as log:
                print(os.getpid(), file=log)

    expected = {}
    for number in range(24):
        samples = clip_samples()[2000 * number :][:32000]
        soundfile.write(tmp_path / f"{number}.wav", samples, 16000, "FLOAT")
        expected[str(tmp_path / f"{number}.wav")] = share_of_speech(samples)
    assert len(set(expected.values())) > 1

    rows = score(str(tmp_path), LoggedSession(MODEL), WORKERS)
    assert {row["path"]: row["speech"] for row in rows} == pytest.approx(expected)

    loads = (tmp_path / "loads.txt").read_text().split()
    assert 1 <= len(loads) == len(set(loads)) <= WORKERS


def test_the_script_goes_on_past_bad_files(tmp_path):
    samples = clip_samples()
    stereo = np.stack([soxr.resample(samples, 16000, 44100)] * 2, axis=1)
    soundfile.write(tmp_path / "café talk.flac", stereo, 44100)
    (tmp_path / "damaged.wav").write_text("not sound")
    soundfile.write(tmp_path / "empty.wav", samples[:0], 16000)

    command = [sys.executable, ROOT / "examples/score_recordings.py", MODEL, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 1, result.stderr

    talk, damaged, empty = map(json.loads, result.stdout.splitlines())
    assert talk["path"] == str(tmp_path / "café talk.flac")
    assert talk["speech"] == pytest.approx(share_of_speech(samples), abs=0.02)
    assert damaged["error"]
    assert empty["error"]
