"""All of the engine that a compiled model can hold, as one translation unit."""

import os
import re
import subprocess

import pytest
from build_folder import BUILD, IS_SANITIZED
from compiled_targets import TOOLCHAINS, WARNINGS, call

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="it tests text that no sanitizer changes")

TARGETS = os.environ.get("RUNNEL_TARGETS", "scalar").split()

# These work on strings, sequences, maps or optionals, or make results of any length.
LEFT_OUT = """
    cast_map dict_vectorizer zip_map beam_search greedy_search sampling whisper_beam_search
    concat_from_sequence optional optional_get_element optional_has_element sequence_at
    sequence_construct sequence_empty sequence_erase sequence_insert sequence_length sequence_map
    split_to_sequence regex_full_match string_concat string_normalizer string_split tokenizer
"""
STRING_FUNCTIONS = {
    *("memchr", "memcmp", "memcpy", "memmove", "memset"),
    *("strcmp", "strlen", "strncmp"),
}


def whole_engine(target):
    left_out = [f"rn_op_{name}" for name in LEFT_OUT.split()]
    return call(BUILD / "tests/whole_engine", target, *left_out).stdout.decode()


@pytest.fixture(scope="module")
def engine():
    return whole_engine("scalar")


def files_with(engine, pattern):
    parts = re.split(r"^/\* (\S+) \*/$", engine, flags=re.MULTILINE)
    return {
        path
        for path, text in zip(parts[1::2], parts[2::2], strict=True)
        if re.search(pattern, text)
    }


def write_unit(shell, target):
    """Between the prelude of any model, and the options that its kernels are compiled with."""
    shell("compile", shell.save_echo([1]), "-o", ".", "--name=it", "--target", target)
    model = (shell.folder / "it.c").read_text()
    prelude = model[: model.index("extern const unsigned char")]
    features = re.search(r"#ifdef __clang__\n#pragma clang attribute push.*?#endif", model, re.S)

    unit = prelude.replace("#ifndef __OPTIMIZE__", "#if 0") + (features[0] if features else "")
    (shell.folder / "unit.c").write_text(unit + whole_engine(target))


@pytest.mark.parametrize("target", TARGETS)
def test_it_compiles_without_a_warning(shell, target):
    write_unit(shell, target)
    compiler = [word for word in TOOLCHAINS[target].compiler if not word.startswith("-Wl")]
    call(*compiler, "-std=c11", *WARNINGS, "-fsyntax-only", "unit.c", cwd=shell.folder)


def test_of_the_c_library_it_calls_only_libm_and_a_few_string_functions(engine):
    def declared_in(header):
        text = subprocess.check_output(["cc", "-E", "-"], input=f"#include <{header}>", text=True)
        return set(re.findall(r"^extern [^(;]*?(\w+) \(", text, re.MULTILINE))

    own = set(re.findall(r"^static [^(;=]*?(\w+)\(", engine, re.MULTILINE))
    called = set(re.findall(r"(?<![.>\w])(\w+)\(", engine)) - own
    assert "memcpy" in called & declared_in("string.h") <= STRING_FUNCTIONS
    assert "malloc" in declared_in("stdlib.h")
    assert called & declared_in("stdlib.h") <= {"abs", "llabs"}
    assert not called & declared_in("stdio.h")


def test_it_has_no_loader_optimizer_or_algebra(engine):
    assert "ops/conv/conv.c" in files_with(engine, "conv_run")
    assert files_with(engine, r"rn_poly_\w+\(|rn_rewrite_\w+\(|rn_emit_\w+\(|protobuf") == set()


def test_no_operator_calls_a_callback_that_is_left_out(engine):
    callers = files_with(engine, r"(\.|->)(prepare|parse|expand|stream|run_group)\(")
    assert callers == {"runtime/graph/run.c", "runtime/stream/sweep.c"}


def test_operators_look_at_the_graphs_values_only_where_a_compiled_model_has_them(engine):
    """Concat does so in its `infer`, which only an executor calls, on a whole graph."""
    readers = files_with(engine, r"node->(inputs|outputs|uses|name)\b")
    assert {path for path in readers if path.startswith("ops/")} <= {
        "ops/control/carry.c",
        "ops/ml/scoring.c",
        "ops/movement/concat.c",
    }
