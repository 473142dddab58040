"""The engine's files call each other one way, except where the job itself is recursive."""

import graphlib
import json
import re
from pathlib import Path

import pytest

from tests.layers_test import ROOT, symbols

FOLDERS = ("runtime", "compiler", "eager")

# Each is a call back to a file that leads to the caller.
RECURSIONS = {
    # Planning an If plans its branch, which is a graph with an executor of its own.
    ("runtime/exec/plan.c", "rn_executor_bind_body"),
    # An element is worked out from those of the operands.
    ("compiler/analysis/element.c", "rn_element_moved"),
    # A value is rebuilt for one query from its rebuilt operands.
    ("compiler/rules/per_query/rebuild.c", "rn_rebuild_movement"),
    ("compiler/rules/per_query/rebuild.c", "rn_rebuild_gather"),
}


@pytest.fixture(scope="module")
def calls(runnel):
    """For each file and symbol that it uses, the file that defines the symbol."""
    files = {}
    for entry in json.loads((runnel.parent / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if any(source.is_relative_to(ROOT / folder) for folder in FOLDERS):
            built = Path(entry["directory"]) / re.search(r" -o (\S+)", entry["command"])[1]
            files[str(built)] = source.relative_to(ROOT).as_posix()

    homes = {name: files[path] for path, name in symbols("--defined-only", *files)}
    used = symbols("--undefined-only", *files)
    return {(files[path], name): homes[name] for path, name in used if name in homes}


def find_cycle(calls, ignored):
    order = graphlib.TopologicalSorter()
    for (caller, name), home in calls.items():
        if (caller, name) not in ignored:
            order.add(home, caller)

    try:
        order.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_no_files_call_each_other_in_a_circle(calls):
    assert find_cycle(calls, RECURSIONS) is None


@pytest.mark.parametrize("recursion", sorted(RECURSIONS), ids=lambda recursion: recursion[1])
def test_each_listed_recursion_closes_a_circle(calls, recursion):
    assert find_cycle(calls, RECURSIONS - {recursion}) is not None
