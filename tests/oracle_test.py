"""The `check` fixture cannot pass without having compared anything."""

import numpy as np
import pytest
from graphs import Graph
from oracle import Checker


def test_a_case_that_is_queued_must_be_run(runnel, tmp_path):
    g, checker = Graph(), Checker(runnel, tmp_path)
    checker.add(g.output(g.Neg(g.input(np.float32([1])))))
    with pytest.raises(AssertionError, match="1 cases were queued, but never run"):
        checker.finish()

    checker.run()
    checker.finish()


def test_a_run_needs_a_case(check):
    with pytest.raises(AssertionError, match="no case was queued"):
        check.run()
