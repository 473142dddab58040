"""Which files of a Hugging Face folder are taken, and what its settings become."""

import json

import pytest
import yaml
from language_models import save_folder, speller


def card_of(shell, paths, *words, **configs):
    """The folder's card, with paths from the folder."""
    save_folder(shell.folder, dict.fromkeys(paths, speller([5])), **configs)
    text = shell("info", ".", "--card", *words).stdout
    return yaml.safe_load(text.replace(f"{shell.folder}/", ""))


@pytest.mark.parametrize(
    ("paths", "words", "chosen"),
    [
        (["onnx/model.onnx", "onnx/model_q4.onnx"], [], "onnx/model.onnx"),
        (["onnx/model.onnx", "onnx/model_q4.onnx"], ["--variant", "q4"], "onnx/model_q4.onnx"),
        (["model.onnx", "onnx/model.onnx"], [], "model.onnx"),
        (["onnx/model_qint8_avx2.onnx"], [], "onnx/model_qint8_avx2.onnx"),
        (["mine.onnx", "._mine.onnx"], [], "mine.onnx"),
    ],
)
def test_the_model_is_found_by_its_usual_names(shell, paths, words, chosen):
    assert card_of(shell, paths, *words)["model"] == chosen


def test_a_variant_takes_the_plain_encoder_if_it_has_none(shell):
    paths = ["encoder_model.onnx", "decoder_model_merged.onnx", "decoder_model_merged_q4.onnx"]
    card = card_of(shell, paths, "--variant", "q4")
    assert (card["model"], card["generate"]["encoder"]) == (paths[2], paths[0])


@pytest.mark.parametrize(
    ("paths", "words", "message"),
    [
        ([], [], "optimum-cli export onnx"),
        (["model_q4.onnx", "model_fp16.onnx"], [], "choose a variant"),
        (["model.onnx"], ["--variant", "q4"], 'no variant "q4" among model.onnx'),
    ],
)
def test_no_model_is_guessed(shell, paths, words, message):
    save_folder(shell.folder, dict.fromkeys(paths, speller([5])), config={})
    assert message in shell.error("info", ".", *words)


def test_the_settings_for_generating_win_over_the_models_own(shell):
    card = card_of(
        shell,
        ["model.onnx"],
        config={
            "eos_token_id": 1,
            "bos_token_id": 0,
            "pad_token_id": -1,
            "text_config": {"max_position_embeddings": 99},
            "time_step_limit": [0, float("inf"), float("nan")],
        },
        generation_config={"eos_token_id": [1, 2], "do_sample": True, "top_p": 0.9},
        tokenizer_config={"model_max_length": 10**30},
    )
    assert card["text"] == {"tokenizer": "tokenizer.json"}
    assert card["generate"] == {
        "context_length": 99,
        "start_tokens": [0],
        "stop_tokens": [1, 2],
        "top_p": 0.9,
        "temperature": 1,
        "top_k": 50,
    }


def test_the_card_that_is_printed_says_the_same_as_the_folder(shell):
    names = {"0": 'a "b": #c', "1": "😀\x1b", "2": "", "3": "1e3"}
    config = {"architectures": ["ViTForImageClassification"], "id2label": names}
    card = card_of(shell, ["model.onnx"], config=config)
    assert card["outputs"]["logits"]["labels"]["names"] == list(names.values())

    printed = shell("info", ".", "--card").stdout
    assert shell("info", shell.save_text("card.yaml", printed)).stdout == shell("info", ".").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"eos_token_id": 1,}', "generation_config.json: line 1: JSON allows no comma"),
        ('{"eos_token_id": "end"}', 'generation_config.json: "stop_tokens" must be a whole number'),
        ('{"top_p": {"a": 1}}', 'generation_config.json: "top_p" needs a plain value'),
        (json.dumps({"top_p": 7}), "must be from 0 to 1"),
    ],
)
def test_a_mistake_names_its_file(shell, text, message):
    save_folder(shell.folder, {"model.onnx": speller([5])})
    shell.save_text("generation_config.json", text)
    assert message in shell.error("info", ".")
