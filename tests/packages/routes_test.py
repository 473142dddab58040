"""Each way to get Runnel in docs/install.md works outside the checkout. Run `./dev packages`."""

import json
import re
import shutil
import sys

import numpy as np
import onnx
import pytest
from build_folder import ROOT
from detector import FOLDER, clip_samples, reference_speech
from graphs import Graph, strings
from oracle import specified
from pages import packaging_block

PREFIXES = ["deb/usr", "moved"]

# The example is both C and C++. Its variant for cards loads the model in another way.
PROGRAM = (ROOT / "examples/run_model.c").read_text()
CARD_PROGRAM = f"""
#include <runnel/card.h>
#include <runnel/runnel.h>

static rn_status load_card(const char *path, const rn_options *options, rn_model **model)
{{
    rn_card *card;
    rn_status status = rn_card_load(path, &card);
    status = status == RN_OK ? rn_card_load_model(card, options, model) : status;
    rn_card_free(card);
    return status;
}}
{PROGRAM.replace("rn_model_load(", "load_card(")}"""

# It is both C and C++. Half a second of 8 kHz silence is resampled, and holds no speech.
PIPELINE_PROGRAM = """
#include <runnel/pipeline.h>

int main(void)
{
    static const float silence[4000] = {0};
    rn_sound sound = {silence, 4000, RN_F32, 8000, 1};
    rn_segments_section defaults = RN_SEGMENTS_DEFAULTS;

    rn_pipeline *pipeline;
    rn_result *result;
    return rn_pipeline_load("vad/vad.yaml", NULL, &pipeline) != RN_OK ||
           rn_pipeline_set_sound(pipeline, NULL, &sound) != RN_OK ||
           rn_pipeline_run(pipeline, &result) != RN_OK || rn_result_segment(result, 0) != NULL ||
           defaults.threshold != 0.5;
}
"""


@pytest.fixture
def desk(stranger, request):
    """A folder of the test's own, with the detector in vad/."""
    folder = stranger.folder / re.sub(r"\W", "_", request.node.name)
    shutil.copytree(FOLDER, folder / "vad")
    return folder


def assert_scores_silence(printed):
    scores = [float(line.split()[-1]) for line in printed.splitlines()]
    np.testing.assert_allclose(scores, reference_speech(np.zeros(16000, "f4"))[0], atol=1e-4)


def assert_python_works(stranger, desk):
    np.save(desk / "samples.npy", clip_samples())
    shutil.copy(ROOT / "tests/packages/job.py", desk)

    for result in json.loads(stranger.run("venv/bin/python job.py", desk)):
        np.testing.assert_allclose(result, reference_speech(clip_samples()), atol=1e-4)


def in_new_environment(desk, script):
    return f"{sys.executable} -m venv {desk}/venv\nsource {desk}/venv/bin/activate\n{script}"


def write_project(desk, language, linking, program=PROGRAM):
    source = {"C": "app.c", "CXX": "app.cpp"}[language]
    (desk / source).write_text(program)
    (desk / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\n"
        f"project(Host LANGUAGES {language})\n"
        "enable_testing()\n"
        f"add_executable(app {source})\n{linking}"
    )


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_command_does_the_main_job(stranger, products, prefix, desk):
    stranger.run(
        f"cd share/runnel/vad && ../../../bin/runnel stream vad.yaml -i clip.wav -o {desk}/o.npz",
        products / prefix,
    )
    with np.load(desk / "o.npz") as outputs:
        np.testing.assert_allclose(outputs["speech"], reference_speech(clip_samples()), atol=1e-4)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_tree_is_whole_and_names_no_path_of_the_build(stranger, products, prefix):
    tree = products / prefix
    assert (tree / "share/man/man1/runnel.1").is_file()
    assert {path.name for path in (tree / "include/runnel").iterdir()} == {
        path.name for path in (ROOT / "include/runnel").iterdir()
    }

    for name in "librunnel", "librunnel-card", "librunnel-pipeline":
        assert f"soname: [{name}.so.0]" in stranger.run(f"readelf -d lib/{name}.so", tree)
    for path in tree.rglob("*"):
        assert path.is_dir() or bytes(stranger.folder) not in path.read_bytes(), path


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_stand_in_for_onnx_runtime_keeps_to_its_folder(stranger, products, prefix):
    tree = products / prefix
    folder = tree / "lib/runnel/onnxruntime"
    assert {path.parent for path in tree.rglob("libonnxruntime*")} == {folder}
    assert "[libonnxruntime.so.1]" in stranger.run("readelf -d libonnxruntime.so", folder)


def test_the_deb_depends_on_what_is_linked_and_what_is_loaded(stranger, products):
    depends = stranger.run("dpkg-deb --field runnel_*.deb Depends")
    names = {entry.split()[0] for entry in depends.split(",")}
    assert names >= {"libprotobuf-c1", "libyaml-0-2", "libsndfile1", "libopenblas0", "libpcre2-8-0"}
    assert any(name.startswith("libavformat") for name in names)
    assert any(name.startswith("libutf8proc") for name in names)

    # This changes nothing, and fails if the dependencies cannot be met.
    assert "Inst runnel" in stranger.run("apt-get install --simulate ./runnel_*.deb")


@pytest.mark.parametrize("language", ["C", "CXX"])
@pytest.mark.parametrize("target", ["runnel", "runnel_static", "card", "card_static"])
def test_find_package(stranger, products, desk, language, target):
    uses_card, is_static = target.startswith("card"), target.endswith("static")
    linking = packaging_block("find_package").replace("::runnel", f"::{target}")
    write_project(desk, language, linking, CARD_PROGRAM if uses_card else PROGRAM)

    prefix = products / PREFIXES[language == "C"]
    stranger.run(f"cmake -B build -DCMAKE_PREFIX_PATH={prefix} && cmake --build build", desk)
    assert_scores_silence(
        stranger.run(f"build/app vad/vad.{'yaml' if uses_card else 'onnx'}", desk)
    )
    assert ("librunnel" not in stranger.run("readelf -d build/app", desk)) == is_static


@pytest.mark.parametrize(("compiler", "prefix"), [("cc", "moved"), ("c++", "deb/usr")])
@pytest.mark.parametrize("package", ["runnel", "runnel-card"])
def test_pkg_config(stranger, products, desk, compiler, prefix, package):
    uses_card = package == "runnel-card"
    (desk / "app.c").write_text(CARD_PROGRAM if uses_card else PROGRAM)
    app = f"./app vad/vad.{'yaml' if uses_card else 'onnx'}"

    libraries = products / prefix / "lib"
    shared = compiler + packaging_block("pkg-config").removeprefix("cc").replace("runnel", package)
    stranger.run(shared, desk, PKG_CONFIG_PATH=libraries / "pkgconfig")
    assert_scores_silence(stranger.run(app, desk, LD_LIBRARY_PATH=libraries))

    static = shared.replace("$(pkg-config", "-static $(pkg-config --static")
    stranger.run(static, desk, PKG_CONFIG_PATH=libraries / "pkgconfig")
    assert_scores_silence(stranger.run(app, desk))


@pytest.mark.parametrize(("language", "target"), [("C", "pipeline"), ("CXX", "pipeline_static")])
def test_find_package_gives_the_pipeline(stranger, products, desk, language, target):
    linking = packaging_block("find_package").replace("::runnel", f"::{target}")
    write_project(desk, language, linking, PIPELINE_PROGRAM)

    prefix = products / PREFIXES[language == "C"]
    stranger.run(f"cmake -B build -DCMAKE_PREFIX_PATH={prefix} && cmake --build build", desk)
    stranger.run("build/app", desk)


def test_pkg_config_gives_the_pipeline(stranger, products, desk):
    (desk / "app.c").write_text(PIPELINE_PROGRAM)
    libraries = products / "moved/lib"

    command = packaging_block("pkg-config").replace("runnel", "runnel-pipeline")
    stranger.run(command, desk, PKG_CONFIG_PATH=libraries / "pkgconfig")
    stranger.run("./app", desk, LD_LIBRARY_PATH=libraries)


def test_pip_installs_a_checkout(stranger, desk):
    with stranger.checkout() as checkout:
        stranger.run(in_new_environment(desk, packaging_block("pip")), checkout)
    assert_python_works(stranger, desk)


def test_pip_installs_a_built_wheel(stranger, desk):
    with stranger.checkout() as checkout:
        stranger.run(in_new_environment(desk, f"pip wheel --no-deps -w {desk} ."), checkout)
    stranger.run("venv/bin/pip install runnel-*-cp311-abi3-linux_*.whl", desk)
    assert_python_works(stranger, desk)


def test_pip_installs_a_git_url(stranger, desk):
    stranger.run(in_new_environment(desk, f"pip install git+{stranger.url}"), desk)
    assert_python_works(stranger, desk)


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_fetch_content_leaves_the_host_alone(stranger, desk, language):
    write_project(desk, language, packaging_block("FetchContent"))
    stranger.run(f"cmake -B build -DRUNNEL_URL={stranger.url} && cmake --build build", desk)
    assert_scores_silence(stranger.run("build/app vad/vad.onnx", desk))

    commands = stranger.run("ninja -C build -t commands app", desk).splitlines()
    (own,) = (command for command in commands if re.search(r" -c \S*/app\.c", command))
    assert not re.findall(r" -(?:[WOfmD]|std=)\S*", own)
    assert len(re.findall(r" -I\S+", own)) == 1
    assert all(" -O2 " in command for command in commands if re.search(" -c .*/ops/", command))

    assert "CMAKE_BUILD_TYPE:STRING=\n" in (desk / "build/CMakeCache.txt").read_text()
    assert "Total Tests: 0" in stranger.run("ctest --test-dir build -N", desk)
    stranger.run("cmake --install build --prefix installed", desk)
    for stray in "installed", "build/compile_commands.json", "build/CPackConfig.cmake":
        assert not (desk / stray).exists()


def test_the_library_alone_needs_neither_yaml_nor_openblas(stranger, desk):
    only_these = desk / "pkgconfig"
    only_these.mkdir()
    stranger.run("cp $(pkg-config --path libprotobuf-c libpcre2-8 libutf8proc) pkgconfig", desk)

    with stranger.checkout() as checkout:
        stranger.run(packaging_block("alone"), checkout, PKG_CONFIG_LIBDIR=only_these)
        stranger.run(f"cmake --build build && cmake --install build --prefix {desk}/usr", checkout)

    assert not [*desk.glob("usr/bin"), *desk.glob("usr/**/*card*"), *desk.glob("usr/**/*pipeline*")]
    assert b"libopenblas" not in (desk / "usr/lib/librunnel.so").read_bytes()

    (desk / "app.c").write_text(PROGRAM)
    stranger.run(packaging_block("pkg-config"), desk, PKG_CONFIG_PATH="usr/lib/pkgconfig")
    assert_scores_silence(stranger.run("./app vad/vad.onnx", desk, LD_LIBRARY_PATH="usr/lib"))


LOADER = """
#include <runnel/runnel.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    rn_model *model;
    puts(rn_model_load(argv[argc - 1], NULL, &model) == RN_OK ? "loaded" : rn_last_error());
}
"""


@pytest.mark.parametrize(("linked", "absent"), [("PCRE2", "UTF8PROC"), ("UTF8PROC", "PCRE2")])
def test_a_static_program_links_a_text_library_or_says_that_it_lacks_it(
    stranger, desk, linked, absent
):
    for library, operator, attributes in [
        ("PCRE2", "RegexFullMatch", {"pattern": r"\pL"}),
        ("UTF8PROC", "StringNormalizer", {"case_change_action": "UPPER"}),
    ]:
        g = Graph()
        g.output(getattr(g, operator)(g.input(strings(["é"])), **attributes))
        onnx.save(g.model(), desk / f"{library}.onnx")

    options = f"-DRUNNEL_{linked}=link -DRUNNEL_{absent}=off"
    with stranger.checkout() as checkout:
        stranger.run(f"{packaging_block('alone').strip()} {options}", checkout)
        stranger.run(f"cmake --build build && cmake --install build --prefix {desk}/usr", checkout)

    (desk / "app.c").write_text(LOADER)
    command = "cc -static app.c -o app $(pkg-config --static --cflags --libs runnel)"
    stranger.run(command, desk, PKG_CONFIG_PATH="usr/lib/pkgconfig")
    assert stranger.run(f"./app {linked}.onnx", desk) == "loaded\n"
    assert f"build with RUNNEL_{absent} set" in stranger.run(f"./app {absent}.onnx", desk)


def test_without_openblas_plain_loops_compute_float64(stranger, desk):
    g = Graph()
    x, kernels = g.input(g.random(2, 3, 40, dtype="f8")), g.random(3, 3, 5, dtype="f8")
    rows = g.Reshape(x, [6, 40])
    g.output(g.Conv(x, kernels), g.ConvTranspose(x, kernels), g.Gemm(rows, rows, transB=1))
    g.output(g.MatMul(x, g.random(40, 700, dtype="f8")))
    onnx.save(g.model(), desk / "model.onnx")
    np.savez(desk / "in.npz", **g.feeds)

    with stranger.checkout() as checkout:
        build = "cmake -B build -DRUNNEL_USE_OPENBLAS=OFF && cmake --build build --target runnel"
        stranger.run(f"{build} && cp build/runnel {desk}", checkout)

    stranger.run("./runnel run model.onnx -i in.npz -o out.npz", desk)
    with np.load(desk / "out.npz") as outputs:
        for output, expected in zip(g.outputs, specified(g), strict=True):
            np.testing.assert_allclose(outputs[output.name], expected, atol=1e-12)
    assert "leaves it out" in stranger.run("! ./runnel info model.onnx --gemm blas 2>&1", desk)
