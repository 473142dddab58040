"""An allocation fails, alone or with all after it.

The call then fails for want of memory, or gives the right result. It succeeds when it is made again
on the same handles, and these can also be freed as the failure left them.
"""

from fault_cases import probe, suite_cases, thorough


def test_one_allocation_from_each_place(small_cases):
    assert probe("new-allocations", small_cases) > 500


@thorough
def test_one_allocation_from_each_place_in_every_operator(cases):
    assert probe("new-allocations", cases + suite_cases()) > 1000


@thorough
def test_every_allocation(small_cases):
    assert probe("each-allocation", small_cases) > 5000
