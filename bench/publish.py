"""Puts results into the page on performance, between two marks, and draws its chart."""

from pathlib import Path

from bench.chart import draw_chart
from bench.engines import BenchError
from bench.results import Results
from bench.summary import summarize

BEGIN = "<!-- ./dev bench --write-docs rewrites this part. -->\n"
END = "<!-- End of the rewritten part. -->\n"


def write_docs(results: Results, page: Path) -> None:
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise BenchError(f"{page} lacks the lines\n{BEGIN}{END}")
    if results.faults or not results.rows:
        raise BenchError(f"{page} is left as it is: it takes times from a run without faults")

    chart = page.with_suffix(".svg")
    draw_chart(results, chart)

    picture = f"![Each peer's time over Runnel's]({chart.name})"
    page.write_text(f"{before}{begin}\n{picture}\n\n{summarize(results)}\n\n{end}{after}")
