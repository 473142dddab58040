import os

import pytest

pytest.register_assert_rewrite("on_device")

from on_device import DeviceChecker  # noqa: E402

# A driver takes a second to build each program, so these wait for `./dev test-device`.
collect_ignore = [] if "RUNNEL_TEST_DEVICE" in os.environ else ["thorough"]


@pytest.fixture(autouse=True)
def leave_the_users_cache_alone(monkeypatch):
    monkeypatch.setenv("RUNNEL_OPENCL_CACHE", "")


@pytest.fixture
def check(runnel, tmp_path):
    checker = DeviceChecker(runnel, tmp_path)
    yield checker
    checker.finish()
