"""Generating, embedding and classifying text from Python."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graphs import Graph
from language_models import (
    END,
    TEMPLATE,
    Transformer,
    byte_tokenizer,
    name_output,
    save_folder,
    speller,
    token_input,
)

import runnel

BYTES = byte_tokenizer()
NETWORK = Transformer()


def greedy(prompt, count):
    return BYTES.decode(NETWORK.greedy(BYTES.encode(prompt).ids, count))


@pytest.fixture
def generator(tmp_path):
    graphs = {"onnx/model.onnx": speller([5]), "onnx/model_q4.onnx": NETWORK.decoder("past")}
    save_folder(
        tmp_path,
        graphs,
        tokenizer_config={"chat_template": TEMPLATE},
        generation_config={"eos_token_id": END},
    )
    return runnel.TextGenerator(tmp_path, runnel.SessionOptions(variant="q4"))


def test_the_cache_is_kept_as_far_as_the_prompts_agree(generator):
    for prompt, reused in [("one two", 0), ("one ten", 5), ("one ten", 6), ("x", 0)]:
        assert generator.generate(prompt, max_tokens=6) == greedy(prompt, 6)
        assert (generator.result.reused_tokens, generator.result.end) == (reused, "max_tokens")


def test_messages_go_through_the_template(generator):
    reply = generator.generate([{"role": "user", "content": "é"}], max_tokens=4)
    assert reply == greedy("<turn>user:é</s><turn>assistant:", 4)


def test_options_last_for_one_text(generator):
    sampled = generator.generate("a", max_tokens=20, temperature=5, seed=1)
    assert sampled == generator.generate("a", max_tokens=20, temperature=5, seed=1)
    assert sampled != generator.generate("a", max_tokens=20) == greedy("a", 20)

    with pytest.raises(runnel.InputError, match="max_new_tokens"):
        generator.generate("a", max_new_tokens=1)


def test_pieces_never_split_a_character(tmp_path):
    graphs = {"model.onnx": speller(BYTES.encode("a😀é").ids)}
    save_folder(tmp_path, graphs, generation_config={"eos_token_id": END})
    assert list(runnel.TextGenerator(tmp_path).stream("?")) == ["a", "😀", "é"]


def test_a_cancelled_text_ends_and_the_next_is_right(generator):
    pieces = generator.stream("a")
    first = next(pieces)
    generator.cancel()
    with pytest.raises(runnel.CancelledError):
        next(pieces)

    assert generator.result.text == first
    assert generator.generate("a" + first, max_tokens=5) == greedy("a", 6)[1:]


def test_an_abandoned_stream_does_not_take_pieces_of_the_next(generator):
    abandoned = generator.stream("a")
    generator.stream("b")
    with pytest.raises(runnel.InputError, match="another text"):
        next(abandoned)


def test_copies_work_at_once(generator):
    prompts = ["a", "bb", "ccc"]
    with ThreadPoolExecutor(3) as threads:
        texts = threads.map(lambda p: generator.copy().generate(p, max_tokens=30), prompts)
    assert list(texts) == [greedy(prompt, 30) for prompt in prompts]


def test_an_embedder_gives_a_row_for_each_text(tmp_path):
    g = Graph()
    vectors = g.Gather(NETWORK.embeddings, token_input(g, "input_ids"))
    save_folder(tmp_path, {"model.onnx": name_output(g, vectors, "last_hidden_state")})
    embedder = runnel.Embedder(tmp_path, prompt="q:")

    expected = [NETWORK.embeddings[BYTES.encode(f"q:{t}").ids].mean(0) for t in ("ß", "abc")]
    np.testing.assert_allclose(embedder.embed(iter(["ß", "abc"])), expected, atol=1e-6)
    np.testing.assert_allclose(embedder.embed("ß"), expected[0], atol=1e-6)
    with pytest.raises(runnel.InputError, match="NUL"):
        embedder.embed(["a\0b"])


def test_predict_takes_a_text_or_a_pair(tmp_path):
    g = Graph()
    scores = g.ReduceSum(g.Gather(NETWORK.embeddings[:, :2], token_input(g, "input_ids")), [1])
    config = {"architectures": ["XForSequenceClassification"], "id2label": {0: "no", 1: "yes"}}
    save_folder(tmp_path, {"model.onnx": name_output(g, scores, "logits")}, config=config)
    session = runnel.InferenceSession(tmp_path)

    weights = np.exp(NETWORK.embeddings[BYTES.encode("ab").ids, :2].sum(0))
    for data in "ab", ("a", "b"):
        found = {label.name: label.score for label in session.predict(data)}
        assert [found["no"], found["yes"]] == pytest.approx(weights / weights.sum(), abs=1e-6)
