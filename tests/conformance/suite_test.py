"""The conformance run's verdicts, on a suite of two cases."""

import numpy as np
import pytest
from graphs import Graph
from oracle import write_case

from tests.conformance.cases import FOLDERS
from tests.conformance.suite import main


@pytest.mark.parametrize(
    ("listed", "status", "message"),
    [
        (["node/wrong"], 0, "node: 1 of 2 passed"),
        ([], 1, "1: the results differ\n    node/wrong"),
        (["node/wrong", "node/right"], 1, "off the list of exceptions\n    node/right"),
        (["node/wrong", "node/gone"], 1, "no such case\n    node/gone"),
    ],
)
def test_only_the_listed_cases_may_fail_and_they_must(
    runnel, tmp_path, capsys, listed, status, message
):
    for folder in FOLDERS:
        (tmp_path / folder).mkdir()

    g, x = Graph(), np.ones(2, np.float32)
    g.output(g.Neg(g.input(x)))
    for name, expected in (("right", -x), ("wrong", x)):
        write_case(tmp_path / "node" / name, g.model(), [([x], [expected])], rtol=0, atol=0)

    exceptions = tmp_path / "exceptions.txt"
    exceptions.write_text("\n".join(["# A reason.", *listed]))
    assert main(runnel, suite=tmp_path, exceptions=exceptions) == status
    assert message in capsys.readouterr().out
