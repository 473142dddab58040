"""Tokenizers of each kind pass their fuzz target, which puts them under the sanitizers too."""

import json
import subprocess

from build_folder import BUILD
from tokenizer_files import KINDS, file_of

from bench.tokenizing.texts import seeded_texts


def test_each_kind_passes_the_target(tmp_path):
    text = "".join(seeded_texts(200, ["<s>", "<mask>", "[SEP]"])).encode()
    for kind in KINDS:
        (tmp_path / kind.__name__).write_bytes(json.dumps(file_of(kind)).encode() + b"\0" + text)

    command = [BUILD / "tests/fuzz_tokenizer", *tmp_path.iterdir()]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    assert result.returncode == 0, result.stderr
