"""runnel generate, on tiny models whose text is known."""

import json
import os
import pty

import numpy as np
import pytest
import tokenizers
from language_models import (
    END,
    START,
    TEMPLATE,
    VOCABULARY,
    Transformer,
    bigrams,
    byte_tokenizer,
    save_folder,
    speller,
)

BYTES = byte_tokenizer()
SETTINGS = {"eos_token_id": END, "bos_token_id": START, "decoder_start_token_id": START}

FILES = {
    "without a cache": {"model.onnx": "plain"},
    "one file": {"onnx/model.onnx": "past"},
    "two files": {"decoder_model.onnx": "prompt", "decoder_with_past_model.onnx": "past"},
    "merged": {"onnx/decoder_model_merged.onnx": "merged"},
}


def ids(text):
    return BYTES.encode(text).ids


def save_transformer(shell, files, has_encoder=False, **settings):
    network = Transformer(has_encoder)
    graphs = {path: network.decoder(form) for path, form in files.items()}
    if has_encoder:
        graphs["encoder_model.onnx"] = network.encoder()
    save_folder(
        shell.folder,
        graphs,
        generation_config=SETTINGS,
        config=settings,
        tokenizer_config={"chat_template": TEMPLATE},
    )
    return network


def save_speller(shell, text):
    save_folder(shell.folder, {"model.onnx": speller(ids(text))}, generation_config=SETTINGS)


def reports(shell, *words, **options):
    text, decoder, found = (
        shell("generate", ".", "--json", *words, **options).stdout,
        json.JSONDecoder(),
        [],
    )
    while text := text.lstrip():
        report, end = decoder.raw_decode(text)
        found.append(report)
        text = text[end:]
    return found


@pytest.mark.parametrize("form", FILES)
def test_each_form_of_a_decoder_gives_the_same_tokens(shell, form):
    network = save_transformer(shell, FILES[form])
    prompt = "A prompt that takes more than one run. " * 8

    (report,) = reports(shell, "--prompt", prompt, "--max-tokens", 12)
    assert report["tokens"] == network.greedy(ids(prompt), 12)
    assert len(set(report["tokens"])) > 3
    assert (report["end"], report["prompt_tokens"]) == ("max_tokens", len(prompt))


@pytest.mark.parametrize(
    "files", [{"decoder_model.onnx": "plain"}, FILES["two files"], FILES["merged"]], ids=str
)
def test_each_form_of_an_encoder_decoder_gives_the_same_tokens(shell, files):
    network = save_transformer(shell, files, has_encoder=True)
    turns = reports(shell, "--chat", "--max-tokens", 8, input="Hello\nZzz\n")

    first = "<turn>user:Hello</s><turn>assistant:"
    second = f"{first}{turns[0]['text']}</s><turn>user:Zzz</s><turn>assistant:"
    assert [turn["tokens"] for turn in turns] == [
        network.greedy(ids(p), 8) for p in (first, second)
    ]


@pytest.mark.parametrize("form", FILES)
def test_a_conversation_keeps_its_cache(shell, form):
    network = save_transformer(shell, FILES[form])
    system = "Be brief. " * 12
    turns = reports(shell, "--chat", "--system", system, "--max-tokens", 5, input="Hi\r\n\nWhy?")

    first = f"<turn>system:{system}</s><turn>user:Hi</s><turn>assistant:"
    second = f"{first}{turns[0]['text']}</s><turn>user:Why?</s><turn>assistant:"
    assert [turn["tokens"] for turn in turns] == [
        network.greedy(ids(p), 5) for p in (first, second)
    ]
    assert turns[1]["reused_tokens"] == (0 if form == "without a cache" else len(ids(first)) + 4)


def test_a_full_context_is_an_error_after_the_text_so_far(shell):
    network = save_transformer(shell, FILES["one file"], max_position_embeddings=8)

    result = shell("generate", ".", "--prompt", "Hello", status=1)
    assert result.stdout == BYTES.decode(network.greedy(ids("Hello"), 4)) + "\n"
    assert "context of 8 tokens is full" in result.stderr
    assert "prompt has 9 tokens" in shell.error("generate", ".", "--prompt", "123456789")


def test_standard_output_is_the_new_text_alone(shell):
    save_speller(shell, "né 😀!")
    assert shell("generate", ".", "--prompt", "").stdout == "né 😀!\n"
    assert shell("generate", ".", "-i", "-", input="\ufeffn\r\n").stdout == "é 😀!\n"


@pytest.mark.parametrize(
    ("stops", "text", "end"),
    [
        (["cde", "zz"], "ab", "stop_string"),
        (["e", "cdx"], "abcd", "stop_string"),
        (["efx"], "abcdef", "stop_token"),
    ],
)
def test_a_text_ends_before_a_stop_string(shell, stops, text, end):
    save_speller(shell, "abcdef")
    (report,) = reports(shell, "--prompt", "?", *(f"--stop={stop}" for stop in stops))
    assert (report["text"], report["end"]) == (text, end)


def test_a_continuation_keeps_the_space_before_its_first_word(shell):
    words = {"<s>": 0, "</s>": 1, "▁big": 2, "▁cat": 3}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "<s>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.decoder = tokenizers.decoders.Metaspace()
    save_folder(
        shell.folder, {"model.onnx": speller([2, 3])}, tokenizer, generation_config=SETTINGS
    )

    assert shell("generate", ".", "--prompt", "big").stdout == " cat\n"


def test_a_terminal_gets_no_control_characters(shell):
    save_speller(shell, "\x1b[2J\tx")
    terminal, other_end = pty.openpty()
    shell("generate", ".", "--prompt", "", stdout=other_end)
    assert os.read(terminal, 100) == b"\\x1b[2J\tx\r\n"
    os.close(terminal)
    os.close(other_end)


def save_die(shell, chances, dtype=np.int64, **settings):
    """Each token is drawn alike, from the letters of "abcd"."""
    table = np.full((VOCABULARY, VOCABULARY), -np.inf, np.float32)
    table[:, ids("abcd")] = np.log(chances) + 5
    settings = {"eos_token_id": END, **settings}
    save_folder(shell.folder, {"model.onnx": bigrams(table, dtype)}, generation_config=settings)


@pytest.mark.parametrize(
    ("flags", "settings", "weights"),
    [
        ("--temperature 1", {}, [1, 4, 2, 3]),
        ("--temperature 0.5", {}, [1, 16, 4, 9]),
        ("--top-k 2", {}, [0, 4, 0, 3]),
        ("--top-p 0.75", {}, [0, 4, 2, 3]),
        ("--top-k 3 --top-p 0.75", {}, [0, 4, 0, 3]),
        ("", {"do_sample": True, "min_p": 0.45}, [0, 4, 2, 3]),
        ("--temperature 0", {"do_sample": True}, [0, 1, 0, 0]),
        ("", {"temperature": 0.7, "suppress_tokens": ids("b")}, [0, 0, 0, 1]),
    ],
)
def test_tokens_are_drawn_by_their_chances(shell, flags, settings, weights):
    save_die(shell, [0.1, 0.4, 0.2, 0.3], **settings)
    count = 600
    (report,) = reports(shell, "--prompt", "?", "--seed", 1, "--max-tokens", count, *flags.split())

    chances = np.divide(weights, sum(weights))
    counts = [report["text"].count(letter) for letter in "abcd"]
    assert (abs(counts - count * chances) <= 4 * np.sqrt(count * chances * (1 - chances))).all()


def test_only_a_seed_makes_sampling_repeat(shell):
    save_die(shell, [0.25] * 4, np.int32, do_sample=True)
    texts = [
        shell("generate", ".", "--prompt", "?", "--max-tokens", 40, *seed).stdout
        for seed in (["--seed", 1], ["--seed", 1], ["--seed", 2], [], [])
    ]
    assert texts[0] == texts[1]
    assert len(set(texts)) == 4


def test_repeats_are_avoided(shell):
    save_die(shell, [0.1, 0.4, 0.2, 0.3])
    words = ["generate", ".", "--prompt", "dd", "--max-tokens", 5]

    # A token is penalized once, however often it has occurred.
    assert shell(*words, "--repetition-penalty", 2).stdout == "bcabb\n"

    save_die(shell, [0.1, 0.4, 0.2, 0.3], no_repeat_ngram_size=2)
    assert shell(*words).stdout == "bbdcb\n"


def test_a_text_without_an_end_stops_with_a_note(shell):
    save_die(shell, [0.1, 0.4, 0.2, 0.3])
    result = shell("generate", ".", "--prompt", "?")
    assert result.stdout == "b" * 256 + "\n"
    assert "--max-tokens" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["."], "give a prompt"),
        (["model.onnx", "--prompt", "?"], "give its folder"),
        ([".", "--prompt", "?", "--chat"], "no chat template"),
        ([".", "--prompt", ""], "the prompt is empty"),
        ([".", "--prompt", "?", "--top-p", 2], "from 0 to 1"),
        ([".", "--prompt", "?", "--stop", ""], "cannot be empty"),
        ([".", "--prompt", "?"], "is NaN"),
    ],
)
def test_a_failure_names_its_cause(shell, words, message):
    save_die(shell, [0.1, np.nan, 0.2, 0.3])
    assert message in shell.error("generate", *words)


@pytest.mark.parametrize("kind", ["BertForMaskedLM", "BertForTokenClassification"])
def test_a_model_that_does_not_write_is_refused(shell, kind):
    config = {"architectures": [kind], "max_position_embeddings": 512, "eos_token_id": END}
    save_folder(shell.folder, {"model.onnx": speller(ids("ok"))}, config=config)
    assert "nothing says that this model writes" in shell.error("generate", ".", "--prompt", "?")


@pytest.mark.parametrize("command", ["generate --prompt", "embed --text", "transcribe -i"])
def test_a_folder_that_is_missing_is_named(shell, command):
    assert "nowhere: No such file" in shell.error(*command.split(), "a", "nowhere")


def test_a_card_names_a_bare_models_inputs(shell):
    graph = speller(ids("ok"))
    graph.inputs[0].name = graph.nodes[0].input[1] = "words"
    save_folder(shell.folder, {"bare.onnx": graph}, generation_config=SETTINGS)
    assert 'no input "input_ids"' in shell.error("generate", ".", "--prompt", "?")

    text = {"tokenizer": "tokenizer.json", "ids_input": "words"}
    card = shell.save_card("bare.onnx", text=text, generate={"stop_tokens": END})
    assert shell("generate", card, "--prompt", "?").stdout == "ok\n"
