"""Types for the options of the benchmark's commands."""


def positive(word: str) -> int:
    if int(word) < 1:
        raise ValueError(word)
    return int(word)
