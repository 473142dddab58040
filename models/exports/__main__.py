"""Exports small networks from PyTorch, and streams them. Run it through `./dev exports`."""

import argparse
import re
import sys
from pathlib import Path

from models.exports.catalog import Architecture, read_catalog
from models.exports.check import check_refusal, check_stream
from models.zoo.catalog import EXPORTERS, ZooError

MANUAL = Path(__file__).parents[2] / "docs" / "streaming.md"
LIST = re.compile(r"(?<=<!-- exports -->\n).*(?=<!-- end of exports -->)", re.DOTALL)


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _check(architecture: Architecture, exporter: str) -> str:
    case = architecture.folder(exporter)
    if not case.exists():
        # PyTorch takes seconds to import, and a full cache does not need it.
        from models.exports.make import make

        make(architecture, exporter)

    if architecture.refusal:
        check_refusal(architecture, case, architecture.refusal)
        return "refused"
    return f"streams, at {check_stream(architecture, case):.0%} of the tolerance"


def _describe(entry: Architecture, exporter: str, failures: dict[str, str]) -> str:
    if exporter in entry.unwritable:
        return "Not exportable"
    if entry.folder(exporter).name in failures:
        return "**Fails**"
    return "Refused" if entry.refusal else "Streams"


def _write_list(architectures: list[Architecture], failures: dict[str, str]) -> None:
    rows = [_row("Architecture", "Needs", "TorchScript", "Dynamo"), "|---|---|---|---|"]
    for entry in architectures:
        needs = f"`{entry.flags.split()[0]}`" if entry.flags and not entry.refusal else ""
        results = [_describe(entry, exporter, failures) for exporter in EXPORTERS]
        rows.append(_row(entry.what, needs, *results))
    MANUAL.write_text(LIST.sub(lambda _: "\n".join(["", *rows, "", ""]), MANUAL.read_text()))


def _parse_arguments(known: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev exports", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"some of: {', '.join(known)} (default: all)"
    )
    parser.add_argument("--cached", action="store_true", help="check only what is already exported")
    arguments = parser.parse_args()

    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no {', '.join(unknown)}; choose from {', '.join(known)}")
    return arguments


def main() -> int:
    catalog = read_catalog()
    arguments = _parse_arguments(list(catalog))
    print(_row("Architecture", *EXPORTERS), "|---|---|---|", sep="\n")

    passed = 0
    failures: dict[str, str] = {}
    for name in arguments.names or catalog:
        architecture, cells = catalog[name], []
        for exporter in EXPORTERS:
            if exporter in architecture.unwritable:
                cells.append(f"not exported: {architecture.unwritable[exporter]}")
            elif arguments.cached and not architecture.folder(exporter).exists():
                cells.append("not in the cache")
            else:
                try:
                    cells.append(_check(architecture, exporter))
                    passed += 1
                except ZooError as error:
                    cells.append("FAILS")
                    failures[architecture.folder(exporter).name] = str(error)
        print(_row(name, *cells), flush=True)

    reasons = [f"FAIL {case}: {reason}" for case, reason in failures.items()]
    print("", *reasons, f"{passed} passed, {len(failures)} failed", sep="\n")
    if not (arguments.names or arguments.cached):
        _write_list(list(catalog.values()), failures)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
