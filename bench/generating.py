"""Times `generate` on SmolLM2-135M, against the bare decoder and onnxruntime-genai."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime_genai as genai

import runnel
from bench.arguments import positive
from bench.markdown import number, table, two_decimals
from models.zoo.case import cache_folder, drafting
from models.zoo.catalog import find_entry

NEW_TOKENS = 100
PROMPT = "Here is a long story about a river that ran through three countries. Once upon a time"
TEMPERATURE, TOP_K, TOP_P = 0.8, 50, 0.9

# Each makes NEW_TOKENS tokens from an empty cache.
Contestant = Callable[[], object]


def prepare_folder(precision: str) -> Path:
    folder = cache_folder("generating") / f"smollm2-{precision}"
    if not folder.exists():
        from huggingface_hub import snapshot_download

        from models.zoo.recipes.genai import build

        with drafting(folder) as draft:
            build(Path(snapshot_download(find_entry("smollm2").source)), draft, precision)

            # No engine may end its text early, so the end is a token that the model never gives.
            config = json.loads((draft / "genai_config.json").read_text())
            config["model"]["eos_token_id"] = 3
            (draft / "genai_config.json").write_text(json.dumps(config))
    return folder


def our_generator(folder: Path, threads: int, samples: bool) -> Contestant:
    generator = runnel.TextGenerator(folder, runnel.SessionOptions(intra_op_num_threads=threads))

    def generate() -> None:
        fresh = generator.copy()
        if samples:
            fresh.generate(
                PROMPT, max_tokens=NEW_TOKENS, temperature=TEMPERATURE, top_k=TOP_K, top_p=TOP_P
            )
        else:
            fresh.generate(PROMPT, max_tokens=NEW_TOKENS, temperature=0)
        assert len(fresh.result.tokens) == NEW_TOKENS

    return generate


def bare_decoder(folder: Path, threads: int) -> Contestant:
    """It only runs the model, on inputs that are made beforehand."""
    options = runnel.SessionOptions(intra_op_num_threads=threads)
    config = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
    options.add_free_dimension_override_by_name("kv_cache_dim", config["head_size"])
    decoder = runnel.Decoder(runnel.InferenceSession(folder / "model.onnx", options))
    prompt = runnel.Tokenizer(folder / "tokenizer.json").encode(PROMPT)
    steps = [
        {
            "input_ids": np.array([prompt if step == 0 else prompt[:1]]),
            "attention_mask": np.ones((1, len(prompt) + step), np.int64),
        }
        for step in range(NEW_TOKENS)
    ]

    def decode() -> None:
        decoder.reset()
        for inputs in steps:
            decoder.run(None, inputs)

    return decode


def their_generator(folder: Path, threads: int, samples: bool) -> Contestant:
    config = genai.Config(str(folder))
    decoder = {"session_options": {"intra_op_num_threads": threads}}
    config.overlay(json.dumps({"model": {"decoder": decoder}}))
    model = genai.Model(config)
    tokenizer = genai.Tokenizer(model)

    def generate() -> str:
        prompt, pieces = tokenizer.encode(PROMPT), tokenizer.create_stream()
        parameters = genai.GeneratorParams(model)
        parameters.set_search_options(max_length=len(prompt) + NEW_TOKENS, do_sample=samples)
        if samples:
            parameters.set_search_options(temperature=TEMPERATURE, top_k=TOP_K, top_p=TOP_P)
        generator = genai.Generator(model, parameters)
        generator.append_tokens(prompt)

        text = []
        while not generator.is_done():
            generator.generate_next_token()
            text.append(pieces.decode(generator.get_next_tokens()[0]))
        assert len(text) == NEW_TOKENS
        return "".join(text)

    return generate


def race(contestants: list[Contestant], rounds: int) -> list[float]:
    """The median tokens a second of each. They take turns, after one turn that is not timed."""
    seconds: list[list[float]] = [[] for _ in contestants]
    for _ in range(1 + rounds):
        for contestant, times in zip(contestants, seconds, strict=True):
            start = time.perf_counter()
            contestant()
            times.append(time.perf_counter() - start)

            # Lets the workers of one engine stop spinning before the next starts.
            time.sleep(0.1)
    return [NEW_TOKENS / statistics.median(times[1:]) for times in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-generating", description=__doc__)
    parser.add_argument("--threads", type=positive, action="append", help="repeats (default: 1, 2)")
    parser.add_argument("--rounds", type=positive, default=5, help="(default: 5)")
    arguments = parser.parse_args()

    folder = prepare_folder("int4")
    rows = []
    for threads in arguments.threads or [1, 2]:
        contestants = [
            bare_decoder(folder, threads),
            *(our_generator(folder, threads, samples) for samples in (False, True)),
            *(their_generator(folder, threads, samples) for samples in (False, True)),
        ]
        bare, *speeds = race(contestants, arguments.rounds)
        for name, ours, theirs in zip(["Greedy", "Sampled"], speeds[:2], speeds[2:], strict=True):
            ratios = two_decimals(ours / bare), two_decimals(ours / theirs)
            rows.append([name, str(threads), *map(number, (ours, bare, theirs)), *ratios])

    engines = ["`generate`", "Bare decoder", "onnxruntime-genai"]
    print(table(["Choice", "Threads", *engines, "To the decoder", "To onnxruntime-genai"], rows))


if __name__ == "__main__":
    main()
