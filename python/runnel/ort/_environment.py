"""What holds for the whole process: the version, the seed and the shared workers."""

import platform
from dataclasses import dataclass

import numpy as np

import runnel
from runnel._stand_in.runnel_finder import INTERFACE_VERSION

MOST_THREADS = 256
_SEVERITIES = range(5)


@dataclass
class _Settings:
    seed: int | None = None
    pool: runnel.ThreadPool | None = None


settings = _Settings()


def thread_count(wanted: int) -> int:
    """ONNX Runtime takes any number, and a negative one as the default."""
    return min(max(wanted, 0), MOST_THREADS)


def shared_pool() -> runnel.ThreadPool:
    settings.pool = settings.pool or runnel.ThreadPool()
    return settings.pool


def set_global_thread_pool_sizes(
    intra_op_num_threads: int = 0, inter_op_num_threads: int = 0
) -> None:
    """For later sessions whose options turn `use_per_session_threads` off."""
    settings.pool = runnel.ThreadPool(thread_count(intra_op_num_threads))


def set_seed(seed: int, /) -> None:
    """Makes the random operators of later sessions repeatable."""
    settings.seed = seed


def get_version_string() -> str:
    return INTERFACE_VERSION


def get_build_info() -> str:
    return f"Runnel {runnel.__version__}, with the interface of ONNX Runtime {INTERFACE_VERSION}"


def print_debug_info() -> None:
    print(get_build_info())
    print(f"Python {platform.python_version()} and NumPy {np.__version__} on {platform.platform()}")


def has_collective_ops() -> bool:
    return False


def set_default_logger_severity(severity: int, /) -> None:
    """Runnel never logs, at any severity."""
    if severity not in _SEVERITIES:
        raise RuntimeError(f"a severity is from 0 to 4, and cannot be {severity}")


def has_no_effect(*args: object, **kwargs: object) -> None:
    """Runnel has no log, no telemetry, no arenas to register and no GPU libraries to load."""
