"""Usage: generate.py FOLDER OUT.npz [WAY ...]. Generates tokens with onnxruntime-genai."""

import sys
from pathlib import Path

import numpy as np
import onnxruntime_genai as genai

PROMPT = np.arange(3, 27, dtype=np.int32)
LENGTH = 48


def start(model, prompts, **search):
    parameters = genai.GeneratorParams(model)
    parameters.set_search_options(
        min_length=LENGTH, max_length=LENGTH, do_sample=False, batch_size=len(prompts), **search
    )
    generator = genai.Generator(model, parameters)
    generator.append_tokens(np.stack(prompts))
    return generator


def finish(generator, name, count=1):
    logits = []
    while not generator.is_done():
        logits.append(np.array(generator.get_logits()))
        generator.generate_next_token()

    tokens = [generator.get_sequence(i) for i in range(count)]
    return {f"{name} logits": np.stack(logits), f"{name} tokens": np.stack(tokens)}


def main(folder, target, *ways):
    genai.disable_telemetry_events()

    # For Qwen, the builder adds an end token that a tiny vocabulary lacks.
    config = genai.Config(folder)
    config.overlay('{"model": {"eos_token_id": 2}}')
    model = genai.Model(config)
    results = finish(start(model, [PROMPT]), "greedy")

    if "batch" in ways:
        results |= finish(start(model, [PROMPT, PROMPT[::-1]]), "batch", count=2)
    if "unshared" in ways:
        results |= finish(start(model, [PROMPT], past_present_share_buffer=False), "unshared")
    if "beams" in ways:
        results |= finish(start(model, [PROMPT], num_beams=3), "beams")
    if "rewound" in ways:
        generator = start(model, [PROMPT])
        generator.rewind_to(10)
        generator.append_tokens(PROMPT[:5])
        results |= finish(generator, "rewound")

    np.savez(target, **results)
    mapped = Path("/proc/self/maps").read_text().split()
    print(*{word for word in mapped if "libonnxruntime.so" in word})


if __name__ == "__main__":
    main(*sys.argv[1:])
