"""Checks and times SmolLM2-135M in Runnel, llama.cpp and ONNX Runtime, in tokens a second."""

import argparse
import itertools
import sys

from bench.arguments import positive
from bench.contest import Effort, Entrant, hold_contest
from bench.decoding.files import prepare_folder
from bench.decoding.step import Step
from bench.engines import Engine
from bench.markdown import number, table, two_decimals

OURS = Engine("Runnel", "runnel_decoder")
OURS_IN_HALVES = Engine("With float16 caches", "runnel_decoder_in_halves")
PEERS = [Engine("llama.cpp", "llama_cpp"), Engine("ONNX Runtime", "onnxruntime_decoder")]

# The tokens of context, and those of the step.
STEPS = {"Prompt of 128": (0, 128), "Decoding at 128": (128, 1), "Decoding at 1,024": (1024, 1)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench-decoding", description=__doc__)
    add = parser.add_argument
    add("--bits", type=int, choices=[4, 8], action="append", help="repeats (default: 4, 8)")
    add("--threads", type=positive, action="append", metavar="N", help="repeats (default: 1, 2)")
    add("--rounds", type=positive, default=1, metavar="N", help="of fresh processes (default: 1)")
    add("--seconds", type=float, default=1.0, help="of runs in each process (default: 1)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    effort = Effort(arguments.rounds, turns=5, seconds=arguments.seconds)
    engines = [OURS, OURS_IN_HALVES, *PEERS]
    ratios = [f"Ratio to {peer.name}" for peer in PEERS]
    print(table(["Work", "Bits", "Threads", *(engine.name for engine in engines), *ratios], []))

    for bits, threads in itertools.product(arguments.bits or [4, 8], arguments.threads or [1, 2]):
        for name, (context, count) in STEPS.items():
            step = Step(prepare_folder(bits), context, count)
            outcomes = hold_contest([Entrant(engine, step) for engine in engines], threads, effort)
            for engine, outcome in zip(engines, outcomes, strict=True):
                if outcome.failure:
                    sys.exit(f"{engine.name} failed: {outcome.failure}")

            speeds = [1000 * count / outcome.typical() for outcome in outcomes]
            ratios = [two_decimals(speeds[0] / speed) for speed in speeds[-len(PEERS) :]]
            cells = name, str(bits), str(threads), *map(number, speeds), *ratios
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
