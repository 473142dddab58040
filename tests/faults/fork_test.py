"""A forked child uses and frees what its parent made."""

import pytest
from build_folder import IS_SANITIZED
from fault_cases import probe


def test_every_kind_of_handle_works_in_the_child_and_still_in_the_parent(cases):
    assert probe("fork", cases) == len(cases)


def test_so_does_a_thread_pool_of_the_hosts(small_cases):
    assert probe("pool-fork", small_cases) == len(small_cases)


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's own locks do not survive such a fork")
def test_another_thread_may_be_building_a_variant_or_loading_openblas(small_cases):
    assert probe("busy-fork", small_cases) > 100
