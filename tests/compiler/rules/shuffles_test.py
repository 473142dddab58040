"""Shuffles of channels and of pixels among convolutions."""

import pytest
from graphs import Graph


def mix(g, x, before, after):
    return g.Conv(x, g.random(after, before, 1, 1))


def shuffled(g, widths, groups, perm=(0, 2, 1, 3, 4)):
    x = g.input(g.random(2, 3, 5, 7), shape=["batch", 3, 5, 7])
    joined = g.Concat(*[mix(g, x, 3, width) for width in widths], axis=1)
    grouped = g.Reshape(joined, [0, groups, -1, 5, 7])
    return g.Reshape(g.Transpose(grouped, perm=list(perm)), [0, -1, 5, 7])


def test_a_shuffle_of_two_halves_is_one_copy_and_stays_channels_last(check):
    g = Graph()
    kept, changed = g.Split(shuffled(g, [6, 6], 2), [6, 6], axis=1, outputs=2)
    g.output(g.Add(kept, mix(g, changed, 6, 6)))
    report = check.info(g)
    assert report["rules"]["channel-shuffle-into-concat"] == 1
    assert report["optimized_ops"]["Transpose"] == 2
    check(g)


@pytest.mark.parametrize(
    ("widths", "groups", "perm"),
    [
        ([4, 8], 2, (0, 2, 1, 3, 4)),
        ([6, 6], 3, (0, 2, 1, 3, 4)),
        ([6, 6], 2, (0, 2, 3, 1, 4)),
        ([6, 6], 2, (0, 3, 2, 1, 4)),
    ],
    ids=["uneven pieces", "three groups", "groups among the rows", "rows among the channels"],
)
def test_other_shuffles_are_not_zipped(check, widths, groups, perm):
    g = Graph()
    g.output(mix(g, shuffled(g, widths, groups, perm), 12, 4))
    assert check.info(g)["rules"]["channel-shuffle-into-concat"] == 0
    check(g)


@pytest.mark.parametrize("mode", ["DCR", "CRD"])
@pytest.mark.parametrize(("block", "channels"), [(3, 1), (2, 5)])
@pytest.mark.parametrize("is_last", [False, True])
def test_a_pixel_shuffle_takes_in_the_transposes_beside_it(check, mode, block, channels, is_last):
    g = Graph()
    x = g.input(g.random(2, 1, 4, 6), shape=["batch", 1, "height", "width"])
    y = g.DepthToSpace(mix(g, x, 1, channels * block**2), blocksize=block, mode=mode)
    g.output(y if is_last else mix(g, y, channels, 1))
    operators = check.info(g)["optimized_ops"]
    assert operators["Transpose"] == 1
    assert "DepthToSpace" not in operators
    check(g)
