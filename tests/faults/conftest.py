"""The cases that the probe takes, which are written once."""

import pytest
from fault_cases import LARGE, SMALL, products_for_blas, save_cases


@pytest.fixture(scope="session")
def small_cases(tmp_path_factory):
    return save_cases(tmp_path_factory.mktemp("small"), SMALL)


@pytest.fixture(scope="session")
def cases(small_cases, tmp_path_factory):
    return small_cases + save_cases(tmp_path_factory.mktemp("large"), LARGE)


@pytest.fixture(scope="session")
def blas_case(small_cases):
    return small_cases[SMALL.index(products_for_blas)]
