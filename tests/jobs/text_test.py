"""Real models of text give what transformers and sentence-transformers give."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import sentence_transformers
import transformers
from build_folder import BUILD
from folders import downloaded, exported

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
T5 = "google-t5/t5-small"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

LINES = [
    "Mount Everest is 8,849 metres high.",
    "Die Straße ist naß.",
    "",
    "東京は日本の首都です 🗼",
    "I would not watch this again. " * 120,
    "A fine film, and a finer book.",
]


@pytest.fixture
def lines(shell):
    return shell.save_text("lines.txt", "\n".join(LINES))


def reference(repository, kind):
    folder = downloaded(repository)
    return transformers.AutoTokenizer.from_pretrained(folder), kind.from_pretrained(folder)


def test_smollm2_holds_the_same_conversation(shell):
    tokenizer, model = reference(SMOL, transformers.AutoModelForCausalLM)
    questions = ["What is the capital of France?", "Say thank you in Japanese, with an emoji."]

    messages = []
    for question in questions:
        messages.append({"role": "user", "content": question})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        tokens = model.generate(**prompt, max_new_tokens=40)[0, prompt["input_ids"].shape[1] :]
        reply = tokenizer.decode(tokens, skip_special_tokens=True)
        messages.append({"role": "assistant", "content": reply})

    folder = exported(SMOL, "text-generation-with-past")
    result = shell("generate", folder, "--chat", "--max-tokens", 40, input="\n".join(questions))
    assert result.stdout == f"{messages[1]['content']}\n{messages[3]['content']}\n"

    example = [BUILD / "examples/generate_text", folder, questions[0]]
    assert subprocess.check_output(example, text=True) == f"{messages[1]['content']}\n"


def test_smollm2_continues_a_text_with_a_penalty(shell):
    tokenizer, model = reference(SMOL, transformers.AutoModelForCausalLM)
    prompt = tokenizer("Once upon a time", return_tensors="pt")
    tokens = model.generate(**prompt, max_new_tokens=40, repetition_penalty=1.3)[0]

    flags = ["--prompt", "Once upon a time", "--max-tokens", 40, "--repetition-penalty", 1.3]
    text = shell("generate", exported(SMOL, "text-generation-with-past"), *flags).stdout
    assert f"Once upon a time{text}" == tokenizer.decode(tokens, skip_special_tokens=True) + "\n"


@pytest.mark.parametrize("left_out", ["*merged*", "decoder_with_past*"])
def test_t5_translates_from_two_files_or_a_merged_one(shell, left_out):
    tokenizer, model = reference(T5, transformers.AutoModelForSeq2SeqLM)
    prompt = "translate English to German: The street is wet, and the children's shoes are too big."
    tokens = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=60)[0]

    source = exported(T5, "text2text-generation-with-past")
    ignore = shutil.ignore_patterns(left_out)
    shutil.copytree(source, shell.folder / "t5", ignore=ignore, copy_function=os.symlink)
    report = json.loads(shell("generate", "t5", "--prompt", prompt, "--json").stdout)
    assert report["tokens"] == tokens[1:].tolist()
    assert report["text"] == tokenizer.decode(tokens, skip_special_tokens=True)


def embed(shell, folder, lines):
    shell("embed", folder, "-i", lines, "-o", "vectors.npy")
    return np.load(shell.folder / "vectors.npy")


def test_minilm_gives_the_vectors_of_sentence_transformers(shell, lines):
    expected = sentence_transformers.SentenceTransformer(str(downloaded(MINILM))).encode(LINES)

    # This is how the repository is laid out: its own settings, and the transformer under onnx/.
    folder = shutil.copytree(downloaded(MINILM), shell.folder / "minilm", copy_function=os.symlink)
    (folder / "onnx").symlink_to(downloaded("Xenova/all-MiniLM-L6-v2", with_onnx=True) / "onnx")
    np.testing.assert_allclose(embed(shell, folder, lines), expected, atol=1e-6)

    printed = subprocess.check_output([BUILD / "examples/embed_text", folder, *LINES], text=True)
    np.testing.assert_allclose(np.loadtxt(printed.splitlines()), expected, atol=2e-6)


def test_a_folder_without_modules_gives_the_mean_of_the_tokens(shell, lines):
    tokenizer, model = reference(MINILM, transformers.AutoModel)
    states = [model(**tokenizer(line, truncation=True, return_tensors="pt"))[0] for line in LINES]

    vectors = embed(shell, downloaded("Xenova/all-MiniLM-L6-v2", with_onnx=True), lines)
    np.testing.assert_allclose(vectors, [s[0].mean(0).detach() for s in states], atol=1e-5)


def test_a_reranker_gives_the_scores_of_a_cross_encoder(shell, lines):
    query = "How tall is Everest?"
    ranks = sentence_transformers.CrossEncoder(str(downloaded(RERANKER))).rank(query, LINES)

    result = shell("run", exported(RERANKER, "text-classification"), "--query", query, "-i", lines)
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    assert [int(row[0]) - 1 for row in rows] == [rank["corpus_id"] for rank in ranks]
    assert [float(row[1]) for row in rows] == pytest.approx([r["score"] for r in ranks], abs=1e-4)


def test_a_classifier_gives_the_labels_of_transformers(shell, lines):
    labels = transformers.pipeline("text-classification", downloaded(SENTIMENT))(
        LINES, truncation=True
    )

    result = shell("run", exported(SENTIMENT, "text-classification"), "-i", lines, "--top-k", 1)
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    assert [row[2] for row in rows] == [label["label"] for label in labels]
    assert [float(row[1]) for row in rows] == pytest.approx([x["score"] for x in labels], abs=1e-4)
