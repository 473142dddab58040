"""Compares real tokenizers with Hugging Face's on seeded strings, and times both on one thread."""

import argparse
import importlib.metadata
import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.tokenizing.compare import Twins
from bench.tokenizing.texts import seeded_texts

# It falls back to bytes, which no tokenizer of a small and open repository does.
MISTRAL = "mistral-7b"
NAMES = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-mpnet-base-v2",
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "answerdotai/ModernBERT-base",
    MISTRAL,
    "google/flan-t5-small",
    "FacebookAI/xlm-roberta-base",
    "albert/albert-base-v2",
]
COLUMNS = ["Tokenizer", "Differences", "Strings", "Prose", "Decoding", "Loading"]
ROOT = Path(__file__).parents[2]
TIMED_STRINGS = 2000
ROUNDS = 3


def convert_mistral() -> Path:
    """Its makers ship it in SentencePiece's format."""
    folder = ROOT / ".cache/tokenizers" / MISTRAL
    if not (folder / "tokenizer.json").exists():
        # transformers would import the package, which lacks its dependencies.
        sys.modules["mistral_common"] = None  # type: ignore[assignment]
        from transformers import LlamaTokenizer

        package = importlib.metadata.distribution("mistral-common")
        model = package.locate_file("mistral_common/data/tokenizer.model.v1")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(str(model), folder / "tokenizer.model")
        LlamaTokenizer.from_pretrained(folder, add_bos_token=True).save_pretrained(folder)
    return folder / "tokenizer.json"


def find_file(name: str) -> Path:
    if name == MISTRAL:
        return convert_mistral()
    if Path(name).exists():
        return Path(name, "tokenizer.json") if Path(name).is_dir() else Path(name)

    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "tokenizer.json"))


def best_times(*calls: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """The least processor time of each call. They take turns, and caches stay warm."""

    def seconds(call: Callable[[], object]) -> float:
        start = time.process_time()
        call()
        return time.process_time() - start

    turns = [[seconds(call) for call in calls] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def time_encoding(twins: Twins, texts: Sequence[str]) -> list[float]:
    """Their fastest way to ids is a batch without offsets."""
    return best_times(
        lambda: [twins.ours.encode(text, truncate=False) for text in texts],
        lambda: [encoding.ids for encoding in twins.theirs.encode_batch_fast(texts)],
    )


def time_all(path: Path, twins: Twins, texts: Sequence[str]) -> list[tuple[str, float]]:
    """A cell for each timed column, with how many times as fast Runnel is."""
    twins.theirs.no_truncation()
    prose = [page.read_text() for page in sorted(ROOT.glob("docs/*.md"))]
    ids = [twins.ours.encode(page, truncate=False) for page in prose]
    decoding = best_times(
        lambda: [twins.ours.decode(page) for page in ids], lambda: twins.theirs.decode_batch(ids)
    )

    cells = []
    for given, (ours, theirs) in [
        (texts, time_encoding(twins, texts)),
        (prose, time_encoding(twins, prose)),
        (prose, decoding),
    ]:
        megabytes = sum(len(text.encode()) for text in given) / 1e6
        cells.append((f"{megabytes / ours:.1f} MB/s", theirs / ours))

    ours, theirs = best_times(
        lambda: type(twins.ours)(path), lambda: type(twins.theirs).from_file(str(path))
    )
    return [*cells, (f"{ours * 1000:.0f} ms", theirs / ours)]


def check(name: str, count: int) -> bool:
    """Prints a row. Returns whether all results are equal, and Runnel encodes no slower."""
    path = find_file(name)
    twins = Twins(path)
    texts = seeded_texts(count, twins.added_tokens)

    differences = list(twins.differences(texts))
    if differences:
        shortest = min(differences, key=lambda difference: len(str(difference.given)))
        kinds = dict(Counter(difference.what for difference in differences))
        print(f"{name}: {kinds}, such as {shortest!a}", file=sys.stderr)

    cells = time_all(path, twins, texts[:TIMED_STRINGS])
    row = [Path(name).name, str(len(differences)), *(f"{a} ({b:.1f}x)" for a, b in cells)]
    print(f"| {' | '.join(row)} |", flush=True)
    return not differences and all(ratio >= 1 for _, ratio in cells[:2])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev tokenizers", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        default=NAMES,
        help="a tokenizer.json, its folder, or a repository on Hugging Face",
    )
    parser.add_argument("--count", type=int, default=100_000, help="strings (default: 100000)")
    arguments = parser.parse_args()
    os.environ.update(TOKENIZERS_PARALLELISM="false", HF_HUB_DISABLE_TELEMETRY="1")

    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    results = [check(name, arguments.count) for name in arguments.names]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
