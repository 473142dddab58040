"""--cache."""

import json
from pathlib import Path

import pytest
from detector import MODEL, clip_samples

SMOOTHER = Path(__file__).parents[1] / "loaders/card/smoother.yaml"


def describe(shell, *words):
    summary = json.loads(shell("info", *words, "--json", "--optimized").stdout)
    return summary.pop("cache"), summary


@pytest.mark.parametrize("words", [[MODEL], [MODEL, "--axis=audio:1"], [SMOOTHER]])
def test_info_says_the_same_of_a_cached_model(shell, words):
    use, plain = describe(shell, *words)
    assert use == "off"
    assert describe(shell, *words, "--cache", "cache") == ("written", plain)
    assert describe(shell, *words, "--cache", "cache") == ("hit", plain)


def test_ops_lists_the_same_operators(shell):
    words = "ops", MODEL, "--axis=audio:1"
    assert len({shell(*words, *more).stdout for more in [(), *[("--cache", "cache")] * 2]}) == 1


def test_each_kernel_table_has_its_own_entry(shell):
    audio = shell.save_array("audio.npy", clip_samples()[None, :8000])
    for isa in ["best", "scalar"] * 2:
        words = MODEL, "-i", audio, "--isa", isa
        assert shell.output(*words, "--cache=cache").tobytes() == shell.output(*words).tobytes()

    tables = {describe(shell, MODEL, "--isa", isa)[1]["isa"] for isa in ("best", "scalar")}
    assert len(list(shell.folder.glob("cache/*.model"))) == len(tables)


def test_a_folder_that_cannot_be_written_brings_a_note(shell):
    result = shell("info", MODEL, "--json", "--cache", shell.save_text("file", ""))
    assert json.loads(result.stdout)["cache"] == "failed"
    assert "the model is not cached: cannot write to file: Not a directory" in result.stderr
