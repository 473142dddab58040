"""BeamSearch, WhisperBeamSearch, GreedySearch and Sampling, against ONNX Runtime."""

import numpy as np
import pytest
from graphs import Graph
from movement import Case, check_cases
from oracle import reference_session
from searches import (
    FEATURES,
    HEADS,
    PADDING,
    SIZE,
    START,
    VOCABULARY,
    add_weights,
    cross_decoder,
    encoder,
    floats,
    give,
    gpt_decoder,
    integers,
    search,
    setting,
)

SINGLE = {"opsets": [17], "dtypes": [np.float32]}
PROMPT_LENGTH = 4


def prompts(g, batch):
    """The last is padded on the left."""
    ids = g.rng.integers(1, VOCABULARY, (batch, PROMPT_LENGTH))
    ids[-1, : g.rng.integers(3)] = PADDING
    return g.input(np.int32(ids), ["batch", "length"])


def masks(g, batch, attention=True):
    shapes = [(VOCABULARY,), (batch, VOCABULARY)]
    chosen = [g.input(np.int32(g.rng.random(s) < 0.8)) if g.chance(0.3) else None for s in shapes]
    own = np.int32(np.arange(PROMPT_LENGTH) >= g.rng.integers(0, 2, (batch, 1)))
    return [*chosen, g.input(own) if attention and g.chance(0.3) else None]


def beam_settings(g):
    beams = g.between(1, 4)
    numbers = beams, g.between(1, beams), g.pick([1.0, 0.5, 2.0]), g.pick([1.0, 1.3])
    return [setting(g, 16), setting(g, g.pick([0, 9])), *[setting(g, n) for n in numbers]]


def beam_attrs(g, batch):
    """Without early stopping, ONNX Runtime ends an entry by the scores of the one before it."""
    return {
        "early_stopping": batch > 1 or g.between(0, 1),
        "no_repeat_ngram_size": g.pick([0, 2, 3]),
        "outputs": 2,
    }


def gpt_attrs(g):
    add_weights(g)
    return {"decoder": gpt_decoder(g)} | ({"init_decoder": gpt_decoder(g)} if g.chance(0.3) else {})


def reference(g):
    return reference_session(g.model()).run(None, g.feeds)


def test_beam_search_with_a_decoder_alone(check):
    def build(g):
        batch = g.between(1, 3)
        operands = prompts(g, batch), *beam_settings(g), *masks(g, batch)
        search(g, "BeamSearch", *operands, **gpt_attrs(g), **beam_attrs(g, batch))

    check_cases(check, build, 60, **SINGLE)


def test_beam_search_gives_the_scores_of_every_step(check):
    g = Graph(opset=17)
    add_weights(g)
    operands = prompts(g, 2), *[setting(g, number) for number in (9, 9, 3, 2, 1.0, 1.0)]
    check(search(g, "BeamSearch", *operands, decoder=gpt_decoder(g), outputs=3))


def test_beam_search_after_each_form_of_encoder(check):
    def build(g):
        batch, also_decodes = g.between(1, 3), g.chance()
        add_weights(g)
        attrs = {"model_type": 1, "decoder_start_token_id": START} | beam_attrs(g, batch)
        attrs["encoder"] = encoder(g, False, also_decodes)
        attrs["decoder"] = cross_decoder(
            g, False, also_decodes and g.chance(), g.pick([1, 1, "all"])
        )
        search(g, "BeamSearch", prompts(g, batch), *beam_settings(g), *masks(g, batch), **attrs)

    check_cases(check, build, 60, **SINGLE)


def whisper(g, batch, *operands, **attrs):
    add_weights(g)
    attrs |= {"encoder": encoder(g, True), "decoder": cross_decoder(g, True), "model_type": 2}
    attrs |= {"decoder_start_token_id": START, "translate_token_id": 10, "transcribe_token_id": 11}
    attrs |= {"start_of_lm_token_id": 12, "no_timestamps_token_id": 13}
    features = g.input(g.random(batch, FEATURES, 5), ["batch", FEATURES, "frames"])
    return search(
        g, "WhisperBeamSearch", features, *operands, beginning_timestamp_token_id=14, **attrs
    )


def test_whisper_with_forced_tokens_timestamps_and_a_temperature(check):
    def build(g):
        batch = g.between(1, 2)
        operands = [*beam_settings(g), *masks(g, batch, attention=False)]
        operands += [g.input(np.int32([[START, 3, 11]] * batch)) if g.chance() else None]
        operands += [setting(g, g.between(0, 1)), None, None, setting(g, g.pick([1.0, 0.7]))]
        whisper(g, batch, *operands, **beam_attrs(g, batch))

    check_cases(check, build, 60, **SINGLE)


def test_the_chance_of_no_speech_is_that_of_its_token_at_the_first_step(check):
    """ONNX Runtime fills this output only on GPUs, so it comes from the scores."""

    def model(outputs):
        g = Graph(opset=17)
        operands = [setting(g, number) for number in (5, 4, 2, 1, 1.0, 1.0)]
        return whisper(g, 2, *operands, no_speech_token_id=7, outputs=outputs)

    scored = model([True, False, True])
    sequences, scores = reference(scored)
    check(
        model([True, False, False, False, True]), expected=[sequences, np.exp(scores[0, :, 0, 7])]
    )


def single_reference(g):
    """ONNX Runtime leaves the output unwritten from where the last sequence has ended."""
    (sequences,) = reference(g)
    made = sequences[:, PROMPT_LENGTH:]
    made[np.cumsum(made == PADDING, axis=1) > 0] = PADDING
    return [sequences]


def check_singles(check, op, make_attrs, make_operands=lambda g: []):
    for seed in range(50):
        g = Case(seed, **SINGLE)
        batch, numbers = g.between(1, 3), (g.pick([6, 16]), g.pick([0, 5]), g.pick([1.0, 1.3]))
        operands = [prompts(g, batch), *[setting(g, number) for number in numbers]]
        operands += masks(g, batch)

        # Either way, a padding token shows that a sequence has ended.
        attrs = gpt_attrs(g) | make_attrs(g)
        if g.chance():
            attrs["eos_token_id"] = PADDING
        else:
            operands[4] = np.int32(np.arange(VOCABULARY) != PADDING)
        check.add(search(g, op, *operands, *make_operands(g), **attrs), single_reference(g))
    check.run()


def test_greedy_search(check):
    check_singles(check, "GreedySearch", lambda g: {"no_repeat_ngram_size": g.pick([0, 2, 3])})


def test_sampling_makes_the_same_draws(check):
    def attrs(g):
        nucleus = {"top_p": g.pick([0.05, 0.7, 1.0]), "min_tokens_to_keep": g.pick([0, 1, 3])}
        return nucleus | {"temperature": g.pick([1.0, 0.6]), "custom": g.between(0, 1)}

    def seed(g):
        return [None, setting(g, g.pick([0, 5, 2**31 - 1, 123456789]))] if g.chance(0.8) else []

    check_singles(check, "Sampling", attrs, seed)


def sampling(allowed=None, present=None, columns=VOCABULARY, shares_buffer=False, **attrs):
    g = Graph(opset=17)
    add_weights(g, columns)
    operands = prompts(g, 1), setting(g, 16), None, None, allowed, None, None, present
    attrs |= {"decoder": gpt_decoder(g, shares_buffer), "top_p": 1.0, "eos_token_id": PADDING}
    return search(g, "Sampling", *operands, **attrs)


def test_a_presence_penalty_keeps_sampling_off_the_tokens_that_it_marks(check):
    """ONNX Runtime takes it all from the first token, so a mask of the vocabulary stands in."""
    marks = np.int32(np.arange(VOCABULARY) % 2 == 0)
    expected = single_reference(sampling(allowed=1 - marks))
    check(sampling(present=marks[None], presence_penalty=1e3), expected=expected)


def test_logits_past_the_vocabulary_are_ignored(check):
    """ONNX Runtime ignores them only on GPUs."""
    padded = sampling(columns=VOCABULARY + 4, vocab_size=VOCABULARY)
    check(padded, expected=single_reference(sampling()))


def test_a_decoder_may_keep_its_cache_in_one_buffer(check):
    """ONNX Runtime's converter writes this for CPUs too, but it runs only on GPUs."""
    check(sampling(shares_buffer=True), expected=single_reference(sampling()))

    def beams(shares_buffer):
        return beam_search((9, 9, 3, 2), decoder=lambda g: gpt_decoder(g, shares_buffer))

    check(beams(shares_buffer=True), expected=reference(beams(shares_buffer=False)))


def beam_search(numbers=(9, 0, 3, 2), ids=((1, 2),), mask=None, **attrs):
    g = Graph(opset=17)
    add_weights(g)
    operands = [g.input(np.int32(ids), ["batch", "length"]), *np.int32(numbers)[:, None]]
    attrs = {name: value(g) if callable(value) else value for name, value in attrs.items()}
    attrs = {"decoder": gpt_decoder(g), "outputs": 3} | attrs
    return search(g, "BeamSearch", *operands, [1.0], [1.0], mask, **attrs)


def test_shapes_are_known_and_the_decoder_is_fused(check):
    info = check.info(beam_search())
    shapes = [output["shape"] for output in info["outputs"]]
    assert shapes[:2] == [["batch", 2, 9], ["batch", 2]]
    assert shapes[2][1:] == ["batch", 3, VOCABULARY]
    assert "Softmax" not in info["optimized_ops"]


def odd_decoder(logits=(1, 1, VOCABULARY), present=(2, 1, HEADS, 1, SIZE), heads=HEADS):
    def make(g):
        body = g.body()
        integers(body, "input_ids", "rows", "tokens")
        floats(body, "past_0", 2, "rows", heads, "past", SIZE)
        give(body, body.constant(g.random(*logits)), "logits", *logits)
        give(body, body.constant(g.random(*present)), "present_0", *present)
        return body

    return make


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"numbers": (2, 0, 3, 2)}, "max_length must be more than the prompt's 2 tokens"),
        ({"numbers": (2**31 - 1, 0, 3, 2)}, "and at most 16384"),
        ({"numbers": (9, 0, 129, 2)}, "num_beams, which is at most 128"),
        ({"numbers": (9, 0, 0, 0)}, "num_return_sequences must be from 1"),
        ({"ids": [[]]}, "the prompt is empty"),
        ({"ids": [[1, VOCABULARY]]}, "index"),
        ({"mask": np.ones(VOCABULARY - 1, np.int32)}, "must cover the vocabulary of 20"),
        ({"vocab_size": VOCABULARY + 1}, "the logits must be"),
        ({"model_type": 1}, "take an encoder"),
        ({"decoder": odd_decoder(logits=(2, 1, 5))}, "the logits must be"),
        ({"decoder": odd_decoder(logits=(1, 1, 1))}, "at least two tokens"),
        ({"decoder": odd_decoder(present=(2, 3, HEADS, 1, SIZE))}, "a row for each sequence"),
        (
            {"decoder": odd_decoder(present=(2, 1, 1, 1, SIZE))},
            "the type and shape that it declares",
        ),
        ({"decoder": odd_decoder(heads="heads")}, "axis 2 must be declared with a size"),
        ({"model_type": 1, "encoder": lambda g: encoder(g, False)}, "do not match"),
    ],
)
def test_settings_and_bodies_that_do_not_fit_are_refused(check, change, message):
    check.refuses(beam_search(**change), message)
