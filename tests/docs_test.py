"""The commands and examples in the README and the docs work. docs/testing.md has the marks."""

import os
import re
import subprocess
import sys

import pytest
import yaml
from build_folder import BUILD, IS_SANITIZED, ROOT
from pages import PAGES, blocks

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="the docs show the release build")

C_HEADERS = ["math.h", "runnel/pipeline.h", "runnel/runnel.h", "stdio.h", "stdlib.h", "string.h"]
COMPILE = f"cc -std=c11 -Wall -Werror -Wno-unused -Wno-unused-result -I{ROOT} -I{ROOT}/include"
LINK = f"-L{BUILD} -Wl,-rpath,{BUILD} -lrunnel-pipeline -lrunnel-card -lrunnel -lm"

# ./dev would run this test again, and a synopsis has placeholders.
NOT_RUN = r"^(\./dev |runnel \w+ +(MODEL|FOLDER|DIR|\[))(.*\\\n)*.*"
MICROPHONE = "arecord() { cat models/vad/clip.wav; }"


class Reader:
    """Follows one page from top to bottom, in a folder that looks like a built checkout."""

    def __init__(self, folder):
        self.folder = folder
        self.python = []
        self.given = []

        for name in "examples", "include", "models", "python":
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(BUILD)

    def shell(self, block, script):
        path = os.pathsep.join([str(BUILD), os.path.dirname(sys.executable), os.environ["PATH"]])
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env={**os.environ, "PATH": path, "PYTHONPATH": "python"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
            check=False,
        )
        assert result.returncode == 0, f"{block.place}\n{result.stderr.decode(errors='replace')}"
        return result.stdout.decode(errors="replace")

    def follow(self, block):
        self.check_names(block)
        if block.marks.keys() & {"sketch", "needs", "packages"}:
            return

        if "file" in block.marks:
            (self.folder / block.marks["file"]).write_text(block.text)

        if block.language == "sh":
            script = re.sub(NOT_RUN, "", block.text, flags=re.M)
            self.shell(block, f"{MICROPHONE}\n{block.marks.get('given', '')}\n{script}")
        elif block.language == "python":
            self.python += [block.marks.get("given", ""), block.text]
        elif block.language == "c":
            self.compile_c(block)
        elif block.language == "yaml":
            self.read_card(block)
        else:
            assert block.language in ("text", "json"), f"{block.place} needs a mark"

    def check_names(self, block):
        """Even what is not run must use commands, options and functions that exist."""
        if block.language == "python":
            compile(block.text, block.place, "exec")

        if block.language == "c":
            folders = ["include", "runtime", "ops", "compiler"]
            headers = "".join(p.read_text() for f in folders for p in (ROOT / f).rglob("*.h"))
            for name in re.findall(r"\b((?:rn|RN)_\w+)\(", block.text):
                assert f"{name}(" in headers, block.place

        if block.language == "sh":
            script = block.text.replace("\\\n", "")
            for name in re.findall(r"\./dev ([\w-]+)", script):
                assert f"\n  {name} " in self.shell(block, f"{ROOT}/dev help"), block.place

            for name, words in re.findall(r"(?:^|\| |build/)runnel +(\w+)(.*)", script, re.M):
                known = re.findall(r"--[\w-]+", self.shell(block, f"runnel {name} --help"))
                own_words = re.split(r"\| +\w", words)[0]
                assert set(re.findall(r"--[\w-]+", own_words)) <= set(known), block.place

    def compile_c(self, block):
        """A program is run. A fragment is compiled as the body of a function."""
        if "file" in block.marks and "runnel/" not in block.text:
            return  # it is for a compiled model, and the page builds it

        if "int main(" in block.text:
            (self.folder / "program.c").write_text(block.text)
            self.shell(block, f"{COMPILE} program.c -o program {LINK}")
            if "file" not in block.marks:
                self.shell(block, "./program")
            return

        self.given.append(block.marks.get("given", ""))
        lines = [*(f"#include <{header}>" for header in C_HEADERS), *self.given]
        (self.folder / "fragment.c").write_text("\n".join([*lines, "void f() {", block.text, "}"]))
        self.shell(block, f"{COMPILE} -fsyntax-only fragment.c")

    def read_card(self, block):
        """The model that it names need not be at hand, so the card is only read."""
        text = block.text
        if "model" not in yaml.safe_load(text):
            text = f"version: 1\nmodel: model.onnx\n{text}"
        (self.folder / "excerpt.yaml").write_text(text)

        (self.folder / "card.c").write_text(
            "#include <runnel/card.h>\n#include <stdio.h>\n"
            "int main(void) { rn_card *card;\n"
            'return rn_card_load("excerpt.yaml", &card) && fputs(rn_last_error(), stderr) >= 0; }'
        )
        self.shell(block, f"{COMPILE} card.c -o card {LINK} && ./card")


@pytest.mark.parametrize("page", PAGES)
def test_a_reader_can_follow_the_page(page, tmp_path):
    reader = Reader(tmp_path)
    for block in blocks(page):
        reader.follow(block)

    # A page's Python is one script.
    if reader.python:
        (tmp_path / "page.py").write_text("\n".join(reader.python))
        reader.shell(block, "python page.py")


def test_the_pages_have_blocks_of_each_kind_to_run():
    unmarked = {block.language for page in PAGES for block in blocks(page) if not block.marks}
    assert unmarked >= {"sh", "c", "python"}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_that_exist(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / page).read_text()):
        assert ((ROOT / page).parent / target).exists(), target
