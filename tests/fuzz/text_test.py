"""Tokenizers and templates pass their fuzz targets, which puts them under the sanitizers too."""

import json
import random
import subprocess

from build_folder import BUILD
from random_templates import VARIABLES, expression, layout
from tokenizer_files import KINDS, file_of

from bench.tokenizing.texts import seeded_texts


def replay(target, cases, folder):
    for number, parts in enumerate(cases):
        (folder / str(number)).write_bytes("\0".join(parts).encode())

    command = [BUILD / f"tests/fuzz_{target}", *folder.iterdir()]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert result.returncode == 0, result.stderr


def test_each_kind_of_tokenizer_passes_the_target(tmp_path):
    text = "".join(seeded_texts(200, ["<s>", "<mask>", "[SEP]"]))
    replay("tokenizer", [(json.dumps(file_of(kind)), text) for kind in KINDS], tmp_path)


def test_random_templates_pass_the_target(tmp_path):
    rng = random.Random(0)
    sources = ["{{ " + expression(rng) + " }}" for _ in range(400)]
    sources += ["{% set ns = namespace(n=0) %}" + layout(rng) for _ in range(100)]
    replay("template", [(source, json.dumps(VARIABLES)) for source in sources], tmp_path)
