"""`runnel compile`: its folder, its interface and its refusals."""

import ctypes
import json
import os
import subprocess

import detector
import numpy as np
import pytest
from build_folder import IS_SANITIZED, ROOT
from compiled import (
    BAD_INPUT,
    LIMIT,
    OK,
    Compiled,
    address,
    assert_same_bits,
    check_sized,
    check_streamed,
    check_whole,
)
from compiled_targets import call
from graphs import Graph, strings
from onnx import TensorProto, helper
from streams import save_feeds

builds = pytest.mark.skipif(IS_SANITIZED, reason="no sanitizer changes what the compiler is given")


def scaled_by(factor, shape=(3,), name="x"):
    g = Graph()
    return g.output(
        g.Mul(g.input(g.random(*[3] * len(shape)), list(shape), name), np.float32(factor))
    )


def refusal(shell, graph, *flags):
    message = shell.error("compile", shell.save_model(graph), "-o", "out", *flags)
    assert not (shell.folder / "out").exists()
    return message


@builds
def test_a_bare_cc_builds_a_filter_that_has_the_librarys_bits(shell):
    card = detector.FOLDER / "vad.yaml"
    printed = shell("compile", card, "--main", "-o", "deep/er").stdout
    call("cc *.c -lm", shell=True, cwd=shell.folder / "deep/er")

    with open(shell.folder / "expected.raw", "wb") as file:
        shell("stream", card, "-i", detector.CLIP, "--raw", stdout=file)
    program = shell.folder / "deep/er/a.out"
    result = call(program, input=detector.clip_samples().tobytes())

    assert result.stdout == (shell.folder / "expected.raw").read_bytes()
    assert b"alloc" not in call("nm", "-u", program).stdout
    assert all(word in printed for word in ("code", "weights", "state", "scratch"))

    cut_short = subprocess.run([program], input=b"12345", capture_output=True, check=False)
    assert cut_short.returncode == 1
    assert b"middle of a frame" in cut_short.stderr


@builds
def test_two_models_link_into_one_program_through_cmake_and_follow_their_files(shell, runnel):
    """One comes from the function, in a folder with a space, and the other is a subdirectory."""
    source = shell.folder / "my project"
    source.mkdir()
    shell.save_model(scaled_by(2), source / "twice.onnx")
    (source / "twice.yaml").write_text("version: 1\nmodel: twice.onnx\n")

    # Its public names are those of the engine's own functions.
    thrice = shell.save_model(scaled_by(3))
    shell("compile", thrice, "--name=fixed", "--target=scalar", "-o", source / "fixed")

    (source / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(both C)
        include({ROOT}/cmake/runnel-compile.cmake)
        runnel_compile_model(twice twice.yaml --target scalar)
        add_subdirectory(fixed)
        add_executable(both both.c)
        target_link_libraries(both twice fixed)
        add_library(plugin SHARED both.c)
        target_link_libraries(plugin twice fixed)
    """)
    (source / "both.c").write_text("""
        #include "fixed.h"
        #include "twice.h"
        static twice_state first;
        static fixed_state second;
        static union { twice_scratch twice; fixed_scratch fixed; } scratch;
        int main(void) {
            float x[] = {1, 2, 3}, y[3], z[3];
            if (twice_init(&first, &scratch.twice) || fixed_init(&second, &scratch.fixed) ||
                twice_run(&first, x, y) || fixed_run(&second, y, z)) return 1;
            return (int)z[2];
        }
    """)

    def result():
        call("cmake", "--build", "built", cwd=shell.folder)
        return subprocess.run([shell.folder / "built/both"], check=False).returncode

    call("cmake", "-S", source, "-B", "built", f"-DRUNNEL_COMMAND={runnel}", cwd=shell.folder)
    assert result() == 18
    shell.save_model(scaled_by(5), source / "twice.onnx")
    assert result() == 45


@builds
def test_sizes_may_vary_up_to_the_largest_and_no_further(shell):
    g = Graph()
    x = g.input(g.random(2, 4, 9), ["batch", 4, "width"], "x")
    g.output(g.Softmax(g.Conv(x, g.random(5, 4, 3)), axis=2))

    def data_set(batch, width):
        return {"x": g.random(batch, 4, width)}, {"batch": batch, "width": width}

    data_sets = [data_set(3, 40), data_set(1, 3), data_set(2, 17)]
    compiled = check_sized(shell, shell.save_model(g), data_sets)

    feeds = data_sets[0][0]
    compiled.run(feeds, [3, 41], status=LIMIT)
    compiled.run(feeds, [-1, 3], status=BAD_INPUT)
    assert compiled.call("output_shape", 0, None) == -1
    assert compiled.run(feeds, [3, 40])[g.outputs[0].name].shape == (3, 5, 38)


def branch(name, *nodes):
    result = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    return helper.make_graph(nodes, name, [], [result])


@builds
def test_the_branch_that_zeros_do_not_take_has_its_memory_too(shell):
    g = Graph()
    x = g.input(g.random(50, 60), [50, 60], "x")
    large = [
        helper.make_node("Transpose", [x], ["turned"]),
        helper.make_node("MatMul", [x, "turned"], ["square"]),
        helper.make_node("MatMul", ["square", x], ["large"]),
    ]
    small = helper.make_node("Neg", [x], ["small"])
    chosen = g.If(
        g.input(np.array(True), [], "flag"),
        then_branch=branch("large", *large),
        else_branch=branch("small", small),
    )
    model = shell.save_model(g.output(g.Tanh(chosen)))

    compiled = check_whole(shell, model, g.feeds)
    other = {**g.feeds, "flag": np.array(False)}
    assert_same_bits(compiled.run(other), shell.outputs(model, "-i", save_feeds(shell, other)))


@builds
def test_a_fault_in_the_data_is_a_status_and_the_next_run_works(shell):
    g = Graph()
    g.output(g.Gather(g.random(4, 2), g.input(np.array([3, 0]), [2], "rows")))
    compiled = check_whole(shell, shell.save_model(g), g.feeds)

    compiled.run({"rows": np.array([4, 0])}, status=BAD_INPUT)
    compiled.run(g.feeds)

    compiled.state.bytes[:] = 0
    compiled.run(g.feeds, status=BAD_INPUT)


def stream_with_gain():
    g = Graph()
    x = g.input(g.random(1, 2, 90), [1, 2, "time"], "x")
    gain = g.input(np.full((1, 1, 1), 3, np.float32), [1, 1, 1], "gain")
    return g.output(g.Mul(g.Conv(x, g.random(2, 2, 3), pads=[1, 1]), gain))


@builds
def test_a_stream_takes_a_static_input_and_runs_a_whole_signal(shell):
    g = stream_with_gain()
    compiled = check_streamed(shell, shell.save_model(g), [g.feeds], {"x": 2}, "--axis=time")
    frames = np.ascontiguousarray(np.moveaxis(g.feeds["x"], 2, 0))
    (thrice,) = compiled.stream({"x": frames}, np.random.default_rng(0)).values()

    def run(capacity):
        result, pulled = np.zeros_like(thrice), (ctypes.c_size_t * 1)()
        inputs, counts = (ctypes.c_void_p * 2)(address(frames)), (ctypes.c_size_t * 2)(len(frames))
        outputs, room = (ctypes.c_void_p * 1)(address(result)), (ctypes.c_size_t * 1)(capacity)
        return compiled.call("run", inputs, counts, outputs, room, pulled), pulled[0], result

    gain = np.float32([-3])
    assert compiled.call("set_input", 0, address(gain)) == BAD_INPUT
    assert compiled.call("set_input", 1, address(gain)) == OK
    assert run(89)[:2] == (LIMIT, 90)

    status, _, result = run(90)
    assert status == OK
    np.testing.assert_array_equal(result, -thrice)


@builds
def test_a_model_with_its_own_state_starts_from_the_given_one(shell):
    g = Graph()
    x = g.input(g.random(1, 40), [1, "time"], "x")
    state = g.input(g.random(1, 1), [1, 1], "state")
    total = g.Add(g.ReduceSum(x, [1]), state)
    g.output(g.Tanh(total), total)

    flags = "--axis=time", "--hop=4", f"--state={total}=state"
    check_streamed(shell, shell.save_model(g), [g.feeds] * 2, {"x": 1}, *flags)


@builds
def test_random_operators_follow_the_seed(shell):
    g = Graph()
    g.output(g.RandomNormalLike(g.input(g.random(7), [7], "x")))
    model = shell.save_model(g)
    compiled = Compiled(shell, model)

    compiled.call("set_seed", ctypes.c_uint64(5))
    expected = shell.outputs(model, "-i", save_feeds(shell, g.feeds), "--seed=5")
    assert_same_bits(compiled.run(g.feeds), expected)


@builds
def test_names_of_any_bytes_stay_text(shell):
    g = Graph()
    names = ["a */ b", "a /* b??/", "a\nb", "é", "int", '"%s@name@\\']
    g.output(g.Sum(*(g.input(g.random(2), [2], name) for name in names)))
    shell("compile", shell.save_model(g, "2 nd.model.onnx"), "--main", "--target=scalar", "-o", "c")

    assert (shell.folder / "c/model_2_nd_model.h").exists()
    call("cc -std=c11 -Wall -Wextra -Werror -fsyntax-only *.c", shell=True, cwd=shell.folder / "c")


def test_the_same_model_gives_the_same_files(shell):
    for folder in "one", "other":
        shell("compile", detector.FOLDER / "vad.yaml", "--target=wasm", "-o", folder)
    for path in (shell.folder / "one").iterdir():
        assert path.read_bytes() == (shell.folder / "other" / path.name).read_bytes()
        assert os.fsencode(ROOT / "ops") not in path.read_bytes()


def test_only_the_kernels_in_use_are_written(shell):
    shell("compile", detector.FOLDER / "vad.yaml", "-o", ".")
    source = (shell.folder / "vad.c").read_text()

    assert "ops/kernels/vector/gemm.c" in source
    for absent in "vector/depthwise.c", "vector/integer_gemm.c", "exec/plan.c", "dim/poly.c":
        assert absent not in source


def test_a_size_for_a_cards_time_axis_asks_for_whole_runs(shell):
    shell("compile", detector.FOLDER / "vad.yaml", "-o", ".", "--dim=samples=1600")
    assert "vad_push" not in (shell.folder / "vad.h").read_text()


def test_a_missing_folder_is_not_blamed_on_the_card(shell):
    message = shell("compile", detector.FOLDER / "vad.yaml", status=2).stderr
    assert "no --output was given" in message
    assert "the card" not in message


def test_a_users_own_files_are_never_replaced(shell):
    model = shell.save_model(scaled_by(2))
    (shell.folder / "CMakeLists.txt").write_text("mine")

    assert "CMakeLists.txt is not from an earlier" in shell.error("compile", model, "-o", ".")
    assert (shell.folder / "CMakeLists.txt").read_text() == "mine"
    assert not (shell.folder / "model.h").exists()
    assert "not a folder" in shell.error("compile", model, "-o", model)


def test_compiling_again_drops_a_program_that_is_no_longer_asked_for(shell):
    model = shell.save_model(scaled_by(2))
    shell("compile", model, "-o", "out", "--main")
    report = json.loads(shell("compile", model, "-o", "out/", "--json").stdout)

    assert sorted(os.listdir(shell.folder / "out")) == sorted(report["files"])
    assert report["sources"] == [model]


def test_a_batch_is_one_unless_it_is_given_but_other_axes_must_be(shell):
    result = shell("compile", shell.save_model(scaled_by(2, ["n", 3])), "-o", "batch", "--json")
    assert json.loads(result.stdout)["dims"] == {"n": 1}
    assert "batch of 1" in result.stderr

    message = refusal(shell, scaled_by(2, [3, "width"]))
    assert all(word in message for word in ('"width"', "--dim", "--largest", "--axis"))
    assert '"height"' in refusal(shell, scaled_by(2, [3, "width"]), "--largest=height=3")


def test_a_size_that_data_decides_is_refused_with_its_node(shell):
    g = Graph()
    g.output(g.Cast(g.NonZero(g.input(g.random(5), [5])), to=TensorProto.FLOAT))
    message = refusal(shell, g)
    assert "NonZero" in message
    assert "cannot be bounded" in message


def doubled_if(g, flag, x, name):
    long = helper.make_node("Concat", [x, x], [f"long_{name}"], axis=0)
    short = helper.make_node("Neg", [x], [f"short_{name}"])
    return g.If(
        flag, then_branch=branch(long.output[0], long), else_branch=branch(short.output[0], short)
    )


@builds
def test_branches_of_different_shapes_have_memory_in_every_combination(shell):
    g = Graph()
    x = g.input(g.random(300), [300], "x")
    x = g.Tanh(doubled_if(g, g.input(np.array(True), [], "first"), x, "first"))
    x = doubled_if(g, g.Not(g.input(np.array(False), [], "second")), x, "second")
    model = shell.save_model(g.output(g.Softmax(x)))

    compiled = check_whole(shell, model, g.feeds)
    for first, second in (False, False), (False, True), (True, True):
        feeds = {**g.feeds, "first": np.array(first), "second": np.array(second)}
        assert_same_bits(compiled.run(feeds), shell.outputs(model, "-i", save_feeds(shell, feeds)))


def test_too_many_branches_of_different_shapes_are_refused(shell):
    g = Graph()
    x, flag = g.input(g.random(3), [3], "x"), g.input(np.array(True), [], "flag")
    for index in range(7):
        x = doubled_if(g, flag, x, index)
    assert "If" in refusal(shell, g.output(x))


def test_strings_are_refused_with_their_node(shell):
    g = Graph()
    g.output(g.Cast(g.input(strings(["1"]), [1]), to=TensorProto.FLOAT))
    message = refusal(shell, g)
    assert "Cast" in message
    assert "strings" in message


def test_what_cannot_stream_is_refused_as_a_stream_is(shell):
    g = Graph()
    g.output(g.Softmax(g.input(g.random(1, 5), [1, "time"]), axis=1))
    assert "cannot stream" in refusal(shell, g, "--axis=time")


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--target=z80", "choose one of scalar"),
        ("--name=my-model", "will not do in C"),
        ("--name=rn_model", "would clash"),
        ("--name=math", "would clash"),
        ("--threads=2", "one thread"),
        ("--seed=1", "takes its seed in a call"),
    ],
)
def test_a_flag_that_cannot_hold_is_refused(shell, flag, words):
    assert words in refusal(shell, scaled_by(2), flag)
