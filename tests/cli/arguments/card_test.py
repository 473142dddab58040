"""A card stands for its model in every command, and flags win over it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile
import yaml
from detector import CLIP, FOLDER, MODEL, clip_pcm
from graphs import Graph
from numpy.testing import assert_array_equal
from PIL import Image

ROOT = Path(__file__).parents[3]
VAD = FOLDER / "vad.yaml"
STEPS = {
    "axis": "x:1",
    "state": {"next": "total"},
    "inputs": {"x": {"window": 3, "hop": 2}},
}


def save_named(shell, g, **outputs):
    for name, value in outputs.items():
        g.nodes.append(onnx.helper.make_node("Identity", [value], [name]))
    return shell.save_model(g.output(*outputs))


def save_accumulator(shell):
    """Each step adds its window's sum, times a gain, to a total."""
    g = Graph()
    x = g.input(np.zeros((1, 1), np.float32), [1, "time"], "x")
    gain = g.input(np.float32(0), name="gain")
    total = g.Add(g.input(np.zeros((1, 1), np.float32), name="total"), g.Mul(g.ReduceSum(x), gain))
    return save_named(shell, g, y=total, next=total)


def test_the_bundled_card_finds_the_same_segments_as_flags(shell):
    expected = shell("stream", MODEL, "-i", CLIP, "--axis", "samples", "--segments").stdout
    assert len(expected.splitlines()) == 3

    soundfile.write(shell.folder / "talk.flac", np.stack([clip_pcm()] * 2, axis=1), 16000)
    assert shell("stream", VAD, "-i", "talk.flac").stdout == expected
    assert shell("run", VAD, "-i", CLIP).stdout == expected
    with open(CLIP, "rb") as file:
        assert shell("stream", VAD, "-i", "-", stdin=file).stdout == expected

    assert shell("run", VAD, "-i", CLIP, "--threshold", -1).stdout.count("\n") == 1
    assert shell("stream", VAD, "-i", CLIP, "--json").stdout.startswith('{"output": "speech"')


def test_info_and_bench_take_a_card(shell):
    assert json.loads(shell("info", VAD, "--json").stdout)["stream"]["streamable"]
    assert json.loads(shell("bench", VAD, "--runs", 2, "--chunk", 7, "--json").stdout)["runs"] == 2
    assert "Conv" in shell("bench", VAD, "--runs", 1, "--profile", "--dim", "samples=800").stdout


def test_made_up_inputs_take_their_sizes_from_the_card(shell):
    card = shell.save_card(save_accumulator(shell), pins={"gain": 2}, stream=STEPS)
    assert "shape [1, 3]" in shell("bench", card, "--runs", 1, "--profile").stderr

    image = {"x": {"image": {"width": 5, "height": 7, "layout": "nhwc"}}}
    card = shell.save_card(shell.save_echo(["n", "h", "w", "c"]), inputs=image)
    assert "shape [1, 7, 5, 3]" in shell("bench", card, "--runs", 1).stderr


@pytest.mark.parametrize("has_length", [True, False])
def test_flac_comes_through_a_pipe(shell, has_length):
    soundfile.write(shell.folder / "talk.flac", clip_pcm(), 16000)
    sound = bytearray((shell.folder / "talk.flac").read_bytes())
    if not has_length:
        sound[22:26] = bytes(4)
    (shell.folder / "piped.flac").write_bytes(sound)

    with subprocess.Popen(["cat", shell.folder / "piped.flac"], stdout=subprocess.PIPE) as source:
        piped = shell("stream", VAD, "-i", "-", "--json", stdin=source.stdout).stdout
    assert piped == shell("stream", VAD, "-i", CLIP, "--json").stdout


def test_a_card_is_tested_on_the_data_beside_it(shell):
    card = shell.save_card(save_accumulator(shell), pins={"gain": 2}, stream=STEPS)
    files = {
        "input_0": [[1, 2, 3, 4]],
        "input_1": 0,
        "input_2": [[5]],
        "output_0": [[[11]], [[29]]],
    }
    (shell.folder / "test_data_set_0").mkdir()
    for name, value in files.items():
        tensor = onnx.numpy_helper.from_array(np.float32(value))
        (shell.folder / f"test_data_set_0/{name}.pb").write_bytes(tensor.SerializeToString())

    assert shell("test", card, "--chunk", 1).stdout.endswith("1 passed, 0 failed\n")
    shell("test", card, "--pin", "gain=3", status=1)


@pytest.mark.parametrize(
    ("command", "flags", "totals"),
    [
        ("stream", [], [6, 24]),
        ("run", [], [6, 24]),
        ("stream", ["--pin", "gain=1"], [3, 12]),
        ("stream", ["--window", 2], [6, 20]),
        ("stream", ["--hop", "x=3"], [12, 20]),
    ],
)
def test_a_card_binds_state_and_flags_win(shell, command, flags, totals):
    card = shell.save_card(save_accumulator(shell), pins={"gain": 2}, stream=STEPS)
    output = shell.output(card, "-i", "[[1, 2, 3, 4]]", *flags, command=command)
    assert output.ravel().tolist() == totals


def test_flags_win_over_dims_and_rates(shell):
    audio = {"x": {"audio": {"sample_rate": 8000}}}
    card = shell.save_card(shell.save_echo(["n", "time"]), dims={"n": 1}, inputs=audio)
    assert "[1, time]" in shell("info", card).stdout
    assert "[4, time]" in shell("info", card, "--dim", "n=4").stdout

    soundfile.write(shell.folder / "a.wav", np.zeros(1600), 16000)
    assert shell.output(card, "-i", "a.wav").shape == (1, 800)
    assert shell.output(card, "-i", "a.wav", "--sample-rate", 4000).shape == (1, 400)
    assert 'the card has no "stream"' in shell("stream", card, "-i", "a.wav", status=2).stderr


@pytest.mark.parametrize(
    ("sections", "flags"),
    [
        ({"dims": {"n": 2}, "pins": {"x": 7}}, []),
        ({"dims": {"n": 2}}, ["--pin", "x=7"]),
        ({"dims": {"n": 3}}, ["--pin", "x=7", "--dim", "n=2"]),
    ],
)
def test_a_pinned_number_fills_a_pinned_size(shell, sections, flags):
    card = shell.save_card(shell.save_echo(["n"]), **sections)
    assert shell.output(card, *flags).tolist() == [7, 7]


def test_paths_are_relative_to_the_card_and_names_are_any_text(shell):
    name = "serving/entrée 1:0"
    files = [shell.save_echo([2], name=name), shell.save_text("mes étiquettes: 2.txt", "a\nb")]
    files.append(shell.save_card(outputs={name: {"labels": {"file": files[1], "top_k": 1}}}))

    (shell.folder / "my: modèles").mkdir()
    for file in files:
        shutil.move(shell.folder / file, shell.folder / "my: modèles")
    assert shell("run", "my: modèles/card.yaml", "-i", f"{name}=[1, 2]").stdout == "2.0000\tb\n"


def test_a_draft_carries_the_flags_and_runs(shell):
    model = save_accumulator(shell)
    flags = ["--pin", "gain=2", "--axis", "x:1", "--state", "next=total", "--window", 3, "--hop", 2]
    draft = shell("info", model, "--card", *flags).stdout

    assert yaml.safe_load(draft)["stream"] == {**STEPS, "axis": ["x:1"]}
    output = shell.output(shell.save_text("draft.yaml", draft), "-i", "[[1, 2, 3, 4]]")
    assert output.ravel().tolist() == [6, 24]


def test_a_draft_guesses_from_shapes(shell):
    g = Graph()
    image = g.input(np.zeros((1, 4, 6, 3), np.float32), ["n", 4, 6, 3], 'in: "#é"\t')
    model = save_named(shell, g, scores=g.Flatten(image))
    Image.new("RGB", (9, 9)).save(shell.folder / "a.png")

    draft = shell.save_text("draft.yaml", shell("info", model, "--card").stdout)
    assert len(shell("run", draft, "-i", "a.png").stdout.splitlines()) == 5

    card = yaml.safe_load(shell("info", MODEL, "--card").stdout)
    assert card["inputs"] == yaml.safe_load(VAD.read_text())["inputs"]
    assert card["stream"] == {"axis": ["samples"]}


def shipped_and_documented_cards():
    cards = [path.read_text() for path in sorted(ROOT.glob("models/cards/*.yaml"))]
    return cards + re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/cards.md").read_text(), re.S)


@pytest.mark.parametrize("text", shipped_and_documented_cards(), ids=lambda _: "card")
def test_shipped_and_documented_cards_lack_only_their_models(shell, text):
    message = shell.error("info", shell.save_text("card.yaml", text))
    assert f"{yaml.safe_load(text)['model']}: No such file" in message


def test_several_outputs_are_told_apart_and_one_can_be_chosen(shell):
    g = Graph()
    x = g.input(np.zeros(2, np.float32), name="x")
    labels = {"labels": {"top_k": 1}}
    model = save_named(shell, g, high=x, low=g.Neg(x), other=x)
    card = shell.save_card(model, outputs={"high": labels, "low": labels})

    assert shell("run", card, "-i", "[1, 2]").stdout == "high\t2.0000\t1\nlow\t-1.0000\t0\n"
    assert shell("run", card, "-i", "[1, 2]", "--only", "low").stdout == "-1.0000\t0\n"
    assert_array_equal(shell.output(card, "-i", "[1, 2]", "--only", "low"), [-1, -2])
    assert 'did you mean "other"?' in shell.error("run", card, "--only", "otehr")
    assert 'did you mean "x"?' in shell.error("run", card, "-i", "X=[1, 2]")
