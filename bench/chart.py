"""Draws each peer's time over Runnel's as an SVG chart, with a panel for each thread count."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator

from bench.engines import PEERS, RUNNEL
from bench.report import describe_machine
from bench.results import Results, Row
from bench.workloads import ONE_NODE

# Shapes as well as colours tell the peers apart.
STYLES = [("o", "#0072b2"), ("s", "#e69f00"), ("^", "#009e73"), ("D", "#cc79a7"), ("v", "#56b4e9")]

# One peer that is far behind would otherwise squeeze the close results together.
FURTHEST_RATIO = 4
TICKS = [0.25, 0.5, 0.7, 1, 1.5, 2, 3, FURTHEST_RATIO]

WIDTH_INCHES, ROW_INCHES, MARGIN_INCHES = 9, 0.26, 1.6


def _draw_panel(axes: Axes, rows: list[Row], names: list[str]) -> None:
    for peer, (marker, colour) in zip(PEERS, STYLES, strict=True):
        points = [
            (min(theirs / ours, FURTHEST_RATIO), names.index(row.workload))
            for row in rows
            if (theirs := row.figure(peer.name)) and (ours := row.figure(RUNNEL.name))
        ]
        if points:
            axes.plot(*zip(*points, strict=True), marker, color=colour, label=peer.name)

    axes.axvline(1, color="grey")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(FixedLocator(TICKS))
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}+" if x == FURTHEST_RATIO else f"{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(color="0.92")


def draw_chart(results: Results, path: Path) -> None:
    rows = [row for row in results.rows if row.workload != ONE_NODE.name]
    names = list(dict.fromkeys(row.workload for row in rows))
    counts = sorted({row.threads for row in rows})

    figure = Figure((WIDTH_INCHES, MARGIN_INCHES + ROW_INCHES * len(names)), layout="constrained")
    panels = figure.subplots(1, len(counts), sharex=True, sharey=True, squeeze=False)[0]
    for axes, threads in zip(panels, counts, strict=True):
        _draw_panel(axes, [row for row in rows if row.threads == threads], names)
        axes.set_title("1 thread" if threads == 1 else f"{threads} threads")
        axes.set_xlabel(f"The peer's time over {RUNNEL.name}'s")

    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    figure.suptitle(describe_machine(results), fontsize="small")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)

    # The same results give the same file, and its text stays text.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "runnel"}):
        figure.savefig(path, metadata={"Date": None})
