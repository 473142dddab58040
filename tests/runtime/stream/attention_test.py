"""Attention streams in every form that limits how far ahead a query sees."""

import numpy as np
import pytest
import stream_attention as parts
from graphs import Graph
from onnx import TensorProto
from stream_attention import LOWEST, Attention, added, band, chunks, plain, replaced
from streams import check_stream, describe_stream, save_feeds

CHANNELS = 3
CAPACITY = "--capacity=64"


def attention(mask, scoring=plain, weighting=parts.WEIGHTINGS[0], batch=1, **sizes):
    g = Graph()
    a = Attention(
        g, g.input(g.random(batch, 41, CHANNELS), [batch, "time", CHANNELS]), CHANNELS, **sizes
    )
    return g.output(a.mix(weighting(g, scoring(a), mask(a))))


def signals_of(g):
    return [{name: feed[:, :length] for name, feed in g.feeds.items()} for length in (1, 6, 41)]


def only(numbers):
    (number,) = numbers.values()
    return number


@pytest.mark.parametrize(
    ("mask", "lookahead", "is_bounded"),
    [
        (band(5, 2), 2, True),
        (band(None, 3), 3, False),
        (parts.distance_within(4), 4, True),
        (parts.triangles(3, 1), 1, True),
        (chunks(4, 2), 3, True),
        (chunks(3, None), 2, False),
        (chunks(5, 0), 4, True),
        (parts.chunk_ends(4, 2), 5, False),
        (parts.repeated_triangle(4), 3, False),
        (parts.chunk_table(4, 1), 3, True),
    ],
)
def test_a_mask_sets_the_lookahead_and_the_memory(shell, mask, lookahead, is_bounded):
    g = attention(mask, batch=2)
    check_stream(shell, g, *([] if is_bounded else [CAPACITY]), signals=signals_of(g))

    small, large = (describe_stream(shell, g, f"--capacity={size}") for size in (64, 4096))
    assert only(small["lookahead"]) == lookahead
    assert (small["state_bytes"] == large["state_bytes"]) == is_bounded


@pytest.mark.parametrize("scoring", parts.SCORINGS[1:])
@pytest.mark.parametrize("mask", [band(None, 0), band(6, 0), chunks(4, 1), chunks(4, None)])
def test_scores_may_depend_on_positions(shell, scoring, mask):
    g = attention(mask, scoring, batch=2)
    check_stream(shell, g, CAPACITY, signals=signals_of(g))


def test_a_bias_from_the_last_key_streams_only_through_a_softmax(shell):
    g = attention(chunks(4, 1), parts.alibi_from_the_end)
    check_stream(shell, g, signals=signals_of(g))

    bare = attention(chunks(4, 1), parts.alibi_from_the_end, parts.without_softmax)
    assert not describe_stream(shell, bare)["streamable"]


@pytest.mark.parametrize("behind", [None, 6])
def test_a_shift_that_wraps_streams_only_where_the_mask_hides_what_wraps(shell, behind):
    g = attention(band(behind, 0), parts.shifted_sinusoids)
    check_stream(shell, g, CAPACITY, signals=signals_of(g))

    ahead = describe_stream(shell, attention(band(behind, 2), parts.shifted_sinusoids))
    assert "Runnel has no rule" in ahead["obstacles"][-1]["reason"]


@pytest.mark.parametrize("weighting", parts.WEIGHTINGS)
@pytest.mark.parametrize("scoring", [plain, parts.capped])
def test_keys_may_be_hidden_in_any_way(shell, weighting, scoring):
    g = attention(chunks(4, 1), scoring, weighting)
    check_stream(shell, g, signals=signals_of(g))


def test_a_window_outlasts_the_table_of_relative_positions(shell):
    g = attention(chunks(4, 1), parts.shifted_positions, longest=50)
    (name,) = g.feeds
    short = shell.output(shell.save_model(g), "-i", save_feeds(shell, g.feeds))

    signal = {name: np.concatenate([g.random(1, 400, CHANNELS), g.feeds[name]], axis=1)}
    long = shell.output(
        "model.onnx", "-i", save_feeds(shell, signal), "--axis=time", command="stream"
    )
    np.testing.assert_allclose(long[:, 404:], short[:, 4:], atol=1e-5)


def test_a_cache_ends_with_the_table_of_relative_positions(shell):
    g = attention(band(None, 0), parts.shifted_positions, longest=20)
    words = [shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time"]
    assert "has only 21 frames" in shell.error("stream", *words)


def padded(present, weighting, mask=None):
    """Causal attention with a second input, which is 0 for the frames that are padding."""
    mask = mask or band(None, 0)

    def joined(a):
        flags = a.g.input(np.int64([present]), [1, "time"])
        return a.g.And(mask(a), a.g.Unsqueeze(a.g.Cast(flags, to=TensorProto.BOOL), [1, 2]))

    return attention(joined, plain, weighting)


WITH_HOLES = [int(frame % 5 != 3 and frame < 36) for frame in range(41)]
PADDED_FIRST = [int(frame > 2) for frame in range(41)]


@pytest.mark.parametrize("weighting", [added(LOWEST), added(-1e4), replaced(-np.inf)])
def test_a_padding_mask_is_cached_beside_the_keys(shell, weighting):
    g = padded(WITH_HOLES, weighting)
    check_stream(shell, g, signals=signals_of(g))


@pytest.mark.parametrize("weighting", [added(LOWEST), replaced(-1e4)])
def test_a_query_that_a_finite_fill_would_show_the_future_fails(shell, weighting):
    g = padded(PADDED_FIRST, weighting)
    words = [shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time"]
    assert "frame 0 has no key that outweighs the mask's fill" in shell.error("stream", *words)


@pytest.mark.parametrize("weighting", [parts.masked_twice, replaced(-np.inf)])
def test_a_query_without_keys_streams_where_the_future_cannot_reach_it(shell, weighting):
    check_stream(shell, padded(PADDED_FIRST, weighting))


@pytest.mark.parametrize("scoring", [plain, parts.alibi])
def test_scores_that_near_an_added_fill_fail(shell, scoring):
    g = attention(chunks(4, 1), lambda a: a.g.Mul(scoring(a), 3e4), added(-1e4))
    words = [shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time"]
    assert "the mask's fill of -10000" in shell.error("stream", *words)


def test_a_finite_fill_that_hides_every_key_is_no_window(shell):
    g = attention(lambda a: a.g.Less(a.g.Abs(a.ages), 0), parts.capped, replaced(-1e4))
    words = [shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time"]
    assert "has no key that outweighs the mask's fill" in shell.error("stream", *words)


def by_length(a):
    return a.g.Div(plain(a), a.g.Cast(a.length, to=TensorProto.FLOAT))


@pytest.mark.parametrize(
    ("mask", "scoring", "weighting", "reason"),
    [
        (band(3, 0), plain, lambda g, scores, _: g.Softmax(scores), "needs all of time"),
        (band(3, 0), parts.alibi, lambda g, scores, _: g.Softmax(scores), "needs all of time"),
        (band(3, 0), plain, replaced(-5), "cannot prove"),
        (lambda a: a.g.Less(a.ages, 3), parts.alibi, replaced(-np.inf), "cannot prove"),
        (band(3, 1), by_length, replaced(-np.inf), "total length"),
        (
            band(3, 1),
            plain,
            lambda g, scores, shown: g.Where(shown, g.Softmax(scores), 0.0),
            "no rule to run the Softmax",
        ),
    ],
)
def test_a_refusal_names_one_node_and_the_cause(shell, mask, scoring, weighting, reason):
    (obstacle,) = describe_stream(shell, attention(mask, scoring, weighting))["obstacles"]
    assert reason in obstacle["reason"]
