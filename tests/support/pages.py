"""The code blocks of the README and the docs. docs/testing.md describes their marks."""

import re
import textwrap
from dataclasses import dataclass

from build_folder import ROOT

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))]

_BLOCK = re.compile(
    r"(?P<marks>(?:^<!--(?:(?!-->)[\s\S])*-->\n+)*)"
    r"(?:^```(?P<language>\w*)\n(?P<fenced>[\s\S]*?)^```$|(?<=\n\n)(?P<indented>(?:    .*\n)+))",
    re.M,
)
_MARK = re.compile(r"<!-- (sketch|needs|given|file|packages)\b:?(.*?)-->", re.S)
_COMMAND = re.compile(r"(^|\| )((build/)?runnel|\./dev|cmake|cc|pip|python3?) ", re.M)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    marks: dict


def blocks(page):
    """An indented block that calls no program is a drawing or a listing, and is left out."""
    text = (ROOT / page).read_text()

    for match in _BLOCK.finditer(text):
        code = match["fenced"] or textwrap.dedent(match["indented"])
        language = match["language"] or ("sh" if _COMMAND.search(code) else None)
        marks = {name: value.strip() for name, value in _MARK.findall(match["marks"])}
        line = text.count("\n", 0, match.end("marks")) + 1

        if language or marks:
            yield Block(f"{page}:{line}", language, code, marks)


def packaging_block(name):
    """The text that a page marks with `packages: NAME`. Every page must show the same."""
    marked = (block for page in PAGES for block in blocks(page))
    (text,) = {block.text for block in marked if block.marks.get("packages") == name}
    return text
