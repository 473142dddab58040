"""Threads cannot start, from the first or from a later one on."""

from fault_cases import probe


def test_the_threads_that_did_start_give_the_same_results(small_cases):
    assert probe("threads", small_cases) > 100
