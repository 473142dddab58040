"""A quick share of the random graphs. `./dev graphs` runs them all."""

from random_graphs import check_graphs


def test_random_graphs_match_onnx_runtime(check):
    firings = check_graphs(check, range(150))
    assert sum(count > 0 for count in firings.values()) > len(firings) * 3 / 4
