"""The layers' one-way order, by includes and by linked symbols, and the library's names."""

import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PUBLIC = "include/runnel"
FOLDERS = (
    *("runtime", "ops", "compiler", "codegen", "eager", "devices"),
    *("loaders", "pipeline", "cli"),
)
OPERATOR_LIST = "ops/shared/operators.def"
SUGGEST = "loaders/card/suggest"
NUMBERS, ASCII = "runtime/os/numbers", "runtime/base/ascii"

# What a folder is read into, and what reads it.
LOADER_BASE = "loaders/base"
LOADER_OS, ENGINE_OS = "loaders/os", "runtime/os"
CARD = [
    *(f"loaders/card/{part}" for part in ("memory", "mistake", "tree")),
    "loaders/folder",
    "loaders/card",
]

# The command's file formats share the first of these with the pipeline.
PIPELINE_BASE = "pipeline/base"
PIPELINE = [
    PIPELINE_BASE,
    "pipeline/image",
    "pipeline/audio",
    "pipeline/text/template",
    "pipeline/callback",
    "pipeline/text/tokenizer",
    "pipeline/text/token_inputs",
    "pipeline/generate",
    "pipeline/embed",
    "pipeline/transcribe",
    "pipeline/result",
    "pipeline/vision",
    "pipeline/draw",
    "pipeline/table",
    "pipeline/run",
]
COMMAND = [
    "cli/os",
    "cli/base",
    "cli/inputs",
    "cli/running",
    "cli/saving",
    "cli/binding",
    "cli/showing",
    "cli/checking",
    "cli/arguments",
    "cli/commands",
    "cli/main",
]

OPENCL = [
    f"devices/opencl/{part}" for part in ("kernels", "driver", "plan", "ops", "region", "library")
]

FAMILIES = [
    "elementwise",
    "movement",
    "reduce",
    "random",
    "signal",
    "loss",
    "training",
    "control",
    "attention",
    "linalg",
    "norm",
    "select",
    "sequence",
    "text",
    "conv",
    "ml",
    "quant",
    "experts",
    "search",
    "vision",
    "rnn",
    "microsoft",
]

# A file is in the layer with the longest matching path.
LAYERS = [
    PUBLIC,
    "proto",
    "generated",
    NUMBERS,
    "runtime/os",
    ASCII,
    "runtime/base",
    "runtime/dim",
    "runtime/tensor",
    "runtime/graph",
    "runtime/exec",
    "runtime/optimize",
    "runtime/stream/plan",
    "runtime/stream",
    "ops/kernels",
    "ops/shared",
    *(f"ops/{family}" for family in FAMILIES),
    "ops/registry",
    "compiler/source",
    "compiler/analysis",
    "compiler/rules",
    "compiler/gradient",
    "compiler/import",
    "compiler/pack",
    "compiler/freeze",
    "compiler",
    "compiler/cache",
    "codegen/bare",
    "codegen/drivers",
    "codegen/source",
    "codegen",
    "eager",
    *OPENCL,
    "loaders/builder",
    "loaders/onnx",
    SUGGEST,
    LOADER_OS,
    LOADER_BASE,
    *CARD,
    *PIPELINE,
    "loaders/data",
    *COMMAND,
]
ABOVE_THE_ENGINE = (PUBLIC, NUMBERS, ASCII, LOADER_OS, LOADER_BASE)
BELOW_THE_COMMAND = (PUBLIC, ENGINE_OS, LOADER_OS, LOADER_BASE, PIPELINE_BASE)
OUTSIDERS = (LOADER_BASE, *CARD, *PIPELINE, "loaders/data", *COMMAND)
ONLY_USES = {
    "ops/kernels": (PUBLIC, NUMBERS, "runtime/os", ASCII, "runtime/base"),
    SUGGEST: (),
    LOADER_OS: (ENGINE_OS,),
    LOADER_BASE: ABOVE_THE_ENGINE,
    **{layer: (*ABOVE_THE_ENGINE, SUGGEST, *CARD[:place]) for place, layer in enumerate(CARD)},
    **{layer: (*ABOVE_THE_ENGINE, *PIPELINE[:place]) for place, layer in enumerate(PIPELINE)},
    "loaders/data": BELOW_THE_COMMAND,
    **{
        layer: (*BELOW_THE_COMMAND, SUGGEST, "codegen", "loaders/data", *COMMAND[:place])
        for place, layer in enumerate(COMMAND)
    },
}

ENGINE = ("runtime", "ops", "compiler", "eager", "loaders/onnx", "loaders/builder")

# ISO C's headers, but for those about the locale, time, signals and threads.
PLAIN_HEADERS = [
    *["assert.h", "errno.h", "float.h", "inttypes.h", "limits.h", "math.h", "stdalign.h"],
    *["stdarg.h", "stdatomic.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h"],
    "string.h",
]
COMPILER_HEADERS = [
    "arm_neon.h",
    "wasm_simd128.h",
    "immintrin.h",
    "xmmintrin.h",
    "sanitizer/asan_interface.h",
]
LIBRARY_HEADERS = ["cblas.h", "pcre2.h", "protobuf-c/protobuf-c.h", "utf8proc.h"]
FOLLOWS_THE_LOCALE = r"mb\w+|wc\w+|strto(d|f|ld)|atof|v?[fs]?scanf|strcoll|strxfrm"


def is_for_one_system(path):
    return re.search(r"/os/\w+/", f"{path}") is not None


def layer_of(path):
    # What implements a header of runtime/os/ for one system is in that header's layer.
    path = re.sub(r"^runtime/os/\w+/", "runtime/os/", f"{path}")
    homes = [layer for layer in LAYERS if path.startswith((f"{layer}/", f"{layer}."))]
    assert homes, f"{path} has no place in LAYERS"
    return max(homes, key=len)


def may_use(user, used):
    if used == user:
        return True
    if used == "proto":
        return user == "loaders/onnx"
    return used in ONLY_USES.get(user, LAYERS[: LAYERS.index(user)])


def sources(*folders):
    """Each C file's path from the root, and its text without comments."""
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*.[ch]")):
            yield path.relative_to(ROOT), re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def symbols(*arguments):
    """Each global symbol as its file and name. Sanitizers add some of their own."""
    command = ["nm", "--portability", "--print-file-name", "--extern-only", *map(str, arguments)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.findall(r"^(.+): (\S+) \w", listing, re.M)
    return [(path, name) for path, name in found if not name.startswith("__odr_asan")]


@pytest.fixture(scope="module")
def public_functions():
    declaration = r"^RN_API[^;(]*?(\w+)\("
    return {name for _, text in sources(PUBLIC) for name in re.findall(declaration, text, re.M)}


@pytest.fixture(scope="module")
def object_layers(runnel):
    """The layer of each object file that the build makes for the library and the command."""
    layers = {}
    for entry in json.loads((runnel.parent / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        path = Path(entry["directory"]) / re.search(r" -o (\S+)", entry["command"])[1]
        if source.name == "opencl_files.c":
            layers[str(path)] = "devices/opencl/kernels"
        elif source.name == "embedded_texts.c":
            layers[str(path)] = "codegen"
        elif source.is_relative_to(runnel.parent):
            layers[str(path)] = "proto"
        elif source.relative_to(ROOT).parts[0] in FOLDERS:
            layers[str(path)] = layer_of(source.relative_to(ROOT))
    return layers


def test_includes_go_one_way():
    uses = []
    for path, text in sources("include", *FOLDERS):
        for header in re.findall(r'^#\s*include "(.+)"', text, re.M):
            uses.append((path, f"include/{header}" if header.startswith("runnel/") else header))
        if re.search(r"#\s*include .*(protobuf|pb-c)", text):
            uses.append((path, "proto/"))

    uses = [(path, header) for path, header in uses if not header.endswith(".pb-c.h")]
    assert len(uses) > 100
    assert [use for use in uses if not may_use(*map(layer_of, use))] == []


@pytest.mark.parametrize("folder", ["python", "bindings/onnxruntime"])
def test_a_binding_includes_only_public_headers(folder):
    texts = "".join(text for _, text in sources(folder))
    headers = set(re.findall(r'^#\s*include "(.+)"', texts, re.M))
    assert any(name.startswith("runnel/") for name in headers)
    assert [name for name in headers if not name.startswith(("runnel/", f"{folder}/"))] == []


def test_onnx_runtimes_api_calls_only_public_functions(runnel, public_functions):
    """It is linked with the static library, which would give it any function."""
    objects = (runnel.parent / "CMakeFiles/runnel_onnxruntime.dir").rglob("*.o")
    called = {name for _, name in symbols("--undefined-only", *objects) if name.startswith("rn_")}
    assert "rn_session_run" in called
    assert called <= public_functions


def test_linked_symbols_go_one_way(object_layers, public_functions):
    # A device's library defines a few of the engine's functions again, for its own use.
    highest_first = sorted(object_layers, key=lambda path: -LAYERS.index(object_layers[path]))
    homes = {name: object_layers[path] for path, name in symbols("--defined-only", *highest_first)}

    uses = set()
    for path, name in symbols("--undefined-only", *object_layers):
        user = object_layers[path]
        if name in homes and not (user in OUTSIDERS and name in public_functions):
            uses.add((user, homes[name], name))

    assert len(uses) > 100
    assert sorted(use for use in uses if not may_use(*use[:2])) == []


def test_only_the_files_for_one_system_include_its_headers():
    uses = [
        (path, header)
        for path, text in sources(PUBLIC, *ENGINE)
        for header in re.findall(r"^#\s*include <(.+)>", text, re.M)
        if header not in PLAIN_HEADERS + COMPILER_HEADERS + LIBRARY_HEADERS
    ]
    assert "pthread.h" in {header for _, header in uses}
    assert [(path, header) for path, header in uses if not is_for_one_system(path)] == []


def test_above_the_engine_too_only_those_files_include_what_windows_lacks():
    posix = r"(sys|linux)/.+|(dirent|dlfcn|fcntl|fts|libgen|poll|pthread|signal|unistd|windows)\.h"
    uses = [
        (path, header)
        for path, text in sources("devices", "loaders", "pipeline", "cli")
        for header in re.findall(r"^#\s*include <(.+)>", text, re.M)
        if re.fullmatch(posix, header)
    ]
    assert "unistd.h" in {header for _, header in uses}
    assert [(path, header) for path, header in uses if not is_for_one_system(path)] == []


def test_the_rest_of_the_engine_calls_only_iso_c_that_ignores_the_locale(object_layers):
    """The build lets ISO's headers declare POSIX's functions too. Strict C11 does not."""
    includes = "".join(f"#include <{header}>\n" for header in PLAIN_HEADERS)
    strict = subprocess.check_output(["cc", "-std=c11", "-E", "-"], input=includes, text=True)
    declared = set(re.findall(r"(\w+) \(", strict))
    allowed = {name for name in declared if not re.fullmatch(FOLLOWS_THE_LOCALE, name)}
    assert "strlen" in allowed
    assert "strdup" not in allowed

    # The compiler joins sin and cos by itself, and names what else it adds with an underscore.
    not_from_the_system = r"(rn_|protobuf_c_|_|llvm_|sincos)"
    objects = [path for path, layer in object_layers.items() if layer.startswith(ENGINE)]
    uses = [
        (path, name)
        for path, name in symbols("--undefined-only", *objects)
        if name not in allowed and not re.match(not_from_the_system, name)
    ]
    assert "pthread_create" in {name for _, name in uses}
    assert [(path, name) for path, name in uses if not is_for_one_system(path)] == []


def test_the_runtime_knows_no_operator_by_name():
    names = {name for _, text in sources("ops") for name in re.findall(r'"([A-Z]\w+)"', text)}
    assert "Conv" in names

    for path, text in sources("runtime"):
        assert not names & set(re.findall(r'"(\w+)"', text)), path


@pytest.mark.parametrize("library", ["librunnel.a", "librunnel-card.a", "librunnel-pipeline.a"])
def test_every_global_symbol_of_a_library_has_its_prefix(runnel, library):
    names = [name for _, name in symbols("--defined-only", runnel.parent / library)]
    assert {"rn_session_run", "rn_card_load", "rn_pipeline_run"} & set(names)
    assert [name for name in names if not name.startswith("rn_")] == []


def test_the_shared_libraries_export_just_the_public_functions(runnel, public_functions):
    def exported(library):
        return {name for _, name in symbols("--dynamic", "--defined-only", runnel.parent / library)}

    def declared(*headers):
        text = "".join((ROOT / PUBLIC / header).read_text() for header in headers)
        return {name for name in public_functions if f"{name}(" in text}

    card = declared("card.h")
    engine = declared(*re.findall(r'"runnel/(.+)"', (ROOT / PUBLIC / "runnel.h").read_text()))
    assert exported("librunnel.so") == engine
    assert exported("librunnel-card.so") == card
    assert exported("librunnel-pipeline.so") == public_functions - engine - card


def test_the_core_needs_neither_yaml_nor_a_resampler(runnel):
    needed = symbols("--undefined-only", runnel.parent / "librunnel.a")
    assert "malloc" in {name for _, name in needed}
    assert [name for _, name in needed if name.startswith(("yaml_", "rn_resampler_"))] == []
    assert "card.h" not in (ROOT / PUBLIC / "runnel.h").read_text()


def test_only_the_registry_and_other_operators_link_an_operator(object_layers):
    """Whatever else names one does so by id, so that a build can leave it out."""
    listed = re.findall(r"^RN_OPERATOR\((\w+)", (ROOT / OPERATOR_LIST).read_text(), re.M)
    definitions = {f"rn_op_{operator}" for operator in listed}
    users = {
        (object_layers[path], name)
        for path, name in symbols("--undefined-only", *object_layers)
        if name in definitions
    }
    assert ("ops/registry", "rn_op_conv") in users

    # The compiler reads the attributes of this one before it makes a node.
    outside = {use for use in users if not use[0].startswith("ops/")}
    assert outside == {("compiler/import", "rn_op_gradient")}
