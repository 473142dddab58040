"""Arrays are converted to the model's type only where nothing is lost but rounding."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (np.array([0.1, np.inf, np.nan]), np.float32),
        (np.array([1.0, -2.0, 2.0**62]), np.int64),
        (np.array([1, -2, 3]), np.float32),
        (np.array([0, 255, 7]), np.uint8),
        (np.array([0, 1, 1]), np.bool_),
        (np.array([1, -2, 3], np.int32), np.int64),
        (np.array([0.1, 2, 3], np.float32), np.float16),
    ],
)
def test_arrays_are_converted_with_a_note(shell, array, dtype):
    model = shell.save_echo([3], dtype)
    result = shell("run", model, "-i", shell.save_array("x.npy", array), "-o", "y.npy")

    assert f"converted {array.dtype} to {np.dtype(dtype)}" in result.stderr
    assert_array_equal(np.load(shell.folder / "y.npy"), array.astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("array", "dtype", "cause"),
    [
        (np.array([1.5]), np.int64, "1.5 would lose its fraction"),
        (np.array([2**31]), np.int32, "2147483648 does not fit"),
        (np.array([-1]), np.uint64, "-1 does not fit"),
        (np.array([2.0**63]), np.int64, "9223372036854775808 does not fit"),
        (np.array([np.nan]), np.int32, "nan does not fit"),
        (np.array([2]), np.bool_, "2 does not fit"),
        (np.array([1e300]), np.float32, "does not fit"),
        (np.array([70000]), np.float16, "70000 does not fit"),
        (np.array([100], np.int16), np.float32, "it holds int16"),
        (np.array([1], np.float32), np.int64, "it holds float32"),
    ],
)
def test_a_loss_is_refused(shell, array, dtype, cause):
    model = shell.save_echo([1], dtype)
    message = shell.error("run", model, "-i", shell.save_array("x.npy", array))

    assert f'input "x" needs {np.dtype(dtype)} [1]' in message
    assert cause in message
