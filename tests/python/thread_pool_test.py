"""Runs share the workers of their session's pool, and sessions may share a pool."""

import gc
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from detector import MODEL, clip_samples, reference_speech

import runnel

AUDIO = clip_samples()[None, :48000]
CALLERS = 8


def thread_ids():
    return {int(name) for name in os.listdir("/proc/self/task")}


def workers_left_by_overlapping_runs(sessions):
    before, gate = thread_ids(), threading.Barrier(CALLERS)
    expected = reference_speech(AUDIO[0])

    def call(index):
        gate.wait()
        for _ in range(20):
            (speech,) = sessions[index % len(sessions)].run(None, {"audio": AUDIO})
        np.testing.assert_allclose(speech, expected, atol=1e-4, strict=True)
        return threading.get_native_id()

    with ThreadPoolExecutor(CALLERS) as executor:
        callers = set(executor.map(call, range(CALLERS)))
    return len(thread_ids() - before - callers)


@pytest.mark.parametrize("threads", [2, len(os.sched_getaffinity(0)) + 2])
def test_overlapping_runs_of_a_session_share_its_workers(threads):
    session = runnel.InferenceSession(MODEL, runnel.SessionOptions(intra_op_num_threads=threads))
    assert workers_left_by_overlapping_runs([session]) == threads - 1


def test_sessions_share_a_pool_that_only_they_keep_alive():
    options = runnel.SessionOptions(thread_pool=runnel.ThreadPool(4))
    sessions = [runnel.InferenceSession(MODEL, options) for _ in range(3)]
    assert sessions[0].get_session_options().thread_pool is options.thread_pool

    del options
    gc.collect()
    assert workers_left_by_overlapping_runs(sessions) == 3


def test_sessions_that_are_pickled_together_still_share_a_pool():
    options = runnel.SessionOptions(thread_pool=runnel.ThreadPool(3))
    sessions = [runnel.InferenceSession(MODEL, options) for _ in range(2)]
    assert workers_left_by_overlapping_runs(pickle.loads(pickle.dumps(sessions))) == 2


@pytest.mark.parametrize("threads", [-1, 257])
def test_a_size_out_of_range_is_refused(threads):
    with pytest.raises(runnel.InputError, match=str(threads)):
        runnel.ThreadPool(threads)
