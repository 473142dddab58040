"""Runs real models in Runnel, and compares them with ONNX Runtime. Run it through `./dev zoo`."""

import argparse
import logging
import sys

from models.zoo.cards import furnish_card
from models.zoo.catalog import Entry, ZooError, read_catalog
from models.zoo.check import compare
from models.zoo.tasks import TASKS

COLUMNS = ["Model", "Source", "Made by", "Largest output", "Noise", "Tolerance", "Error"]


def _print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _check_model(entry: Entry) -> None:
    furnish_card(entry.case)
    match = compare(entry.case)

    figures = [f"{figure:.1e}" for figure in (match.noise, match.tolerance, match.error)]
    maker = entry.exporter or entry.recipe.partition(".")[2].replace("_", " ")
    _print_row([f"`{entry.name}`", entry.source, maker, f"{match.magnitude:.3g}", *figures])
    if match.fault:
        raise ZooError(match.fault)


def _parse_names(known: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(prog="./dev zoo", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"some of: {', '.join(known)} (default: all)"
    )
    names = parser.parse_args().names

    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no {', '.join(unknown)}; choose from {', '.join(known)}")
    return [name for name in known if name in names or not names]


def main() -> int:
    # Otherwise the quantizer sets up logging when it is imported, and every request is printed.
    logging.basicConfig(level=logging.WARNING)

    entries = read_catalog()
    chosen = _parse_names([*entries, *TASKS])
    unverified = [name for name in chosen if name in entries and entries[name].unverified]
    names = [name for name in chosen if name not in unverified]

    if entries.keys() & names:
        _print_row(COLUMNS)
        _print_row(["---"] * 3 + ["---:"] * 4)

    failures = []
    for number, name in enumerate(names, 1):
        print(f"[{number}/{len(names)}] {name}", file=sys.stderr)

        # A model that cannot be had or run must not hide the results of the others.
        try:
            if name in entries:
                _check_model(entries[name])
            else:
                print(f"\n{name}: {TASKS[name]()}", flush=True)
        except (ZooError, OSError) as error:
            failures.append(f"FAIL {name}: {error}")

    reasons = [f"UNVERIFIED {name}: {entries[name].unverified}" for name in unverified]
    summary = f"{len(names) - len(failures)} passed, {len(failures)} failed"
    print("", *reasons, *failures, summary, sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ZooError as error:
        sys.exit(str(error))
