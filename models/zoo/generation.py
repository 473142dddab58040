"""Checks `runnel generate` on the folders that onnxruntime-genai's builder writes."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from models.zoo.catalog import Entry, ZooError, read_catalog

# It is longer than the sliding windows of the zoo's tiny models.
PROMPT = list(range(3, 40))
NEW_TOKENS = 30


def _drop_impossible_stops(folder: Path) -> None:
    """Some families' tokenizers add a stop token past a tiny vocabulary, which the peer refuses."""
    path = folder / "genai_config.json"
    settings = json.loads(path.read_text())
    model = settings["model"]

    stops = model["eos_token_id"]
    stops = stops if isinstance(stops, list) else [stops]
    model["eos_token_id"] = [stop for stop in stops if stop < model["vocab_size"]]
    path.write_text(json.dumps(settings))


def _in_genai(folder: Path) -> list[int]:
    import onnxruntime_genai as genai

    _drop_impossible_stops(folder)
    model = genai.Model(str(folder))
    parameters = genai.GeneratorParams(model)
    parameters.set_search_options(max_length=len(PROMPT) + NEW_TOKENS, do_sample=False)
    generator = genai.Generator(model, parameters)

    generator.append_tokens(PROMPT)
    while not generator.is_done():
        generator.generate_next_token()
    return [int(token) for token in generator.get_sequence(0)[len(PROMPT) :]]


def _in_runnel(folder: Path) -> list[int]:
    program = Path(os.environ.get("RUNNEL_BUILD", "build")) / "runnel"
    prompt = " ".join(f"w{token}" for token in PROMPT)
    flags = ["--prompt", prompt, "--max-tokens", str(NEW_TOKENS), "--temperature", "0", "--json"]

    command = [str(program), "generate", str(folder), *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise ZooError(result.stderr.strip())

    report = json.loads(result.stdout)
    if report["prompt_tokens"] != len(PROMPT):
        raise ZooError(f"the prompt became {report['prompt_tokens']} tokens")

    # onnxruntime-genai leaves the stop token out.
    return list(report["tokens"][:-1] if report["end"] == "stop_token" else report["tokens"])


def _compare(entry: Entry) -> None:
    from models.zoo.recipes.genai import build, save_checkpoint

    with tempfile.TemporaryDirectory() as scratch:
        checkpoint, folder = Path(scratch) / "checkpoint", Path(scratch) / "built"
        save_checkpoint(checkpoint, entry.options["family"], entry.options.get("config", {}))
        build(checkpoint, folder, "fp32")

        # The builder turns the tokenizer into its family's kind, which reads the prompt otherwise.
        for path in checkpoint.glob("tokenizer*.json"):
            shutil.copy(path, folder)

        # onnxruntime-genai fails on its own sliding caches once a text outgrows them.
        plain = Path(scratch) / "plain"
        build(checkpoint, plain, "fp32", "windowed_kv_cache=false")
        ours, theirs = _in_runnel(folder), _in_genai(plain)

    if ours != theirs:
        raise ZooError(f"{entry.name} gives {ours}, and {theirs} in onnxruntime-genai")


def compare_generation() -> str:
    """In floats only, since rounding to bytes flips close choices of a random model."""
    entries = [
        entry
        for entry in read_catalog().values()
        if entry.recipe == "genai.decoder" and entry.options["precision"] == "fp32"
    ]
    for entry in entries:
        _compare(entry)
    return f"{len(entries)} families give the greedy tokens of onnxruntime-genai"
