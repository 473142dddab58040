"""Eight threads share a model. `./dev faults` runs this under ThreadSanitizer too."""

from fault_cases import probe


def test_sessions_and_streams_give_each_thread_the_results_of_one_alone(cases):
    assert probe("sharing", cases) == 8 * len(cases)


def test_two_models_may_share_one_pool_among_those_threads(cases):
    assert probe("pool-sharing", cases) == 8 * len(cases)
