"""`runnel stream`: its sources, its ways of writing, and --axis on the other commands."""

import json
import signal
import struct
import subprocess
import wave

import numpy as np
import pytest
from detector import CLIP, MODEL, clip_pcm, clip_samples, reference_speech
from graphs import Graph
from streams import assert_outputs_match, stream_outputs

DETECT = ("stream", MODEL, "--axis", "samples")


@pytest.fixture
def start(shell):
    """Starts the command on pipes."""
    processes = []

    def start_command(*words):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [shell.runnel, *map(str, words)]
        processes.append(subprocess.Popen(command, cwd=shell.folder, **pipes))
        return processes[-1]

    yield start_command
    for process in processes:
        with process:
            process.kill()


def finish(process, data=None):
    printed, notes = process.communicate(data, timeout=120)
    assert process.returncode == 0, notes
    return printed


def wav_header(data_size, channels=1):
    layout = struct.pack("<IHHIIHH", 16, 1, channels, 16000, 32000 * channels, 2 * channels, 16)
    riff_size = struct.pack("<I", min(data_size + 36, 2**32 - 1))
    return b"RIFF" + riff_size + b"WAVEfmt " + layout + b"data" + struct.pack("<I", data_size)


def save_lookahead_model(shell):
    """Each output is the sum of a sample and the next, so the last comes with the flush."""
    g = Graph()
    x = g.input(g.random(1, 1, 4), [1, 1, "time"])
    return shell.save_model(g.output(g.Conv(x, np.ones((1, 1, 2), np.float32), pads=[0, 1])))


def test_the_bundled_model_gives_the_same_bits_for_every_chunking(shell):
    outputs = stream_outputs(shell, MODEL, "-i", CLIP, "--axis", "samples")
    assert_outputs_match(outputs, {"speech": reference_speech(clip_samples())})


def test_json_lines_hold_each_frame_exactly(shell):
    lines = [json.loads(line) for line in shell(*DETECT, "-i", CLIP).stdout.splitlines()]
    saved = shell.outputs(*DETECT[1:], "-i", CLIP, command="stream")["speech"]

    assert [(line["output"], line["frame"]) for line in lines] == [
        ("speech", n) for n in range(472)
    ]
    assert [line["time"] for line in lines] == [n / 100 for n in range(472)]
    assert np.array_equal(np.float32([line["value"] for line in lines]), saved.T)


def test_json_lines_stay_json_whatever_the_names_and_values(shell):
    name = 'a "b"\n'
    x = np.float32([[[1, np.nan]], [[-np.inf, 0.5]]])
    words = [shell.save_echo([2, 1, "time"], name=name), "-i", shell.save_array("x.npy", x)]

    assert list(map(json.loads, shell("stream", *words, "--axis=time").stdout.splitlines())) == [
        {"output": name, "frame": 0, "value": [[1], [None]]},
        {"output": name, "frame": 1, "value": [[None], [0.5]]},
    ]


def test_segments_are_the_clip_s_phrases(shell):
    lines = shell(*DETECT, "-i", CLIP, "--segments").stdout.splitlines()
    phrases = [[0.41, 1.19], [1.92, 2.70], [3.42, 4.39]]
    np.testing.assert_allclose(np.loadtxt(lines), phrases, atol=0.1)


def test_segments_bridge_100_ms_and_close_at_the_end(shell):
    levels = np.repeat([0, 0.9, 0, 0.9, 0.6, 0.9], [5, 3, 10, 2, 11, 4])
    words = [shell.save_echo(["time"]), "-i", shell.save_array("x.npy", levels), "--axis=time"]
    result = shell("stream", *words, "--segments", "--threshold=0.7", "--sample-rate=100")

    assert result.stdout == "0.050\t0.200\n0.310\t0.350\n"


@pytest.mark.parametrize(
    ("flags", "encode"),
    [
        (["--pcm=s16"], lambda pcm: pcm.tobytes()),
        (["--pcm=s32"], lambda pcm: (pcm.astype("<i4") << 16).tobytes()),
        (["--pcm=f32"], lambda pcm: (pcm / np.float32(32768)).tobytes()),
        (["--pcm=s16:16000:2"], lambda pcm: pcm.repeat(2).tobytes()),
        ([], lambda pcm: wav_header(pcm.nbytes) + pcm.tobytes() + b"LIST\4\0\0\0INFO"),
        ([], lambda pcm: wav_header(0) + pcm.tobytes()),
        ([], lambda pcm: wav_header(0x7FFFF000) + pcm.tobytes()),
        ([], lambda pcm: wav_header(0xFFFFFFFF, channels=2) + pcm.repeat(2).tobytes()),
    ],
)
def test_sound_on_a_pipe_arrives_whole(shell, start, flags, encode):
    process = start("stream", shell.save_echo([1, "time"]), "-i-", "--axis=time", "--raw", *flags)
    assert finish(process, encode(clip_pcm())) == clip_samples().tobytes()


def test_raw_samples_fill_frames_of_any_size_and_float_type(shell, start):
    model = shell.save_echo([1, "time", 3], np.float64)
    process = start("stream", model, "-i-", "--axis=time", "--pcm=f32", "--raw", "--chunk=2")
    printed = finish(process, np.arange(15, dtype=np.float32).tobytes())

    assert printed == np.arange(15, dtype=np.float64).tobytes()


def test_resampling_in_pieces_equals_resampling_whole(shell):
    with wave.open(str(shell.folder / "tone.wav"), "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes((9000 * np.sin(np.arange(22050) / 20)).astype("<i2").tobytes())
    words = [shell.save_echo([1, "time"]), "-i", "tone.wav", "--sample-rate=16000"]

    streamed = stream_outputs(shell, *words, "--axis=time")
    assert streamed["x"].shape == (1, 8000)
    assert_outputs_match(streamed, shell.outputs(*words), tolerance=0)


def test_results_come_before_the_input_ends_and_ctrl_c_flushes(shell, start):
    model = save_lookahead_model(shell)
    process = start("stream", model, "-i-", "--axis=time", "--pcm=f32", "--chunk=3")
    process.stdin.write(np.float32([1, 2, 4]).tobytes())
    process.stdin.flush()
    values = [json.loads(process.stdout.readline())["value"] for _ in range(2)]

    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=120) == 0
    values += [json.loads(line)["value"] for line in process.stdout]
    assert values == [[[3]], [[6]], [[4]]]


def test_ctrl_c_finishes_the_output_file(shell, start):
    model = save_lookahead_model(shell)
    process = start("stream", model, "-i-", "--axis=time", "--pcm=f32", "-o", "out.npy")

    # This is more than a pipe holds, so the command is reading by the time the write returns.
    process.stdin.write(np.ones(2**19, np.float32).tobytes())
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=120) == 0

    *body, tail = np.load(shell.folder / "out.npy")[0, 0]
    assert (set(body), tail) == ({2}, 1)


def test_ctrl_c_ends_inputs_of_different_rates_at_the_same_time(shell, start):
    g = Graph()
    fast = g.input(g.random(1, 1, 4), [1, 1, "samples"], "fast")
    slow = g.input(g.random(1, 1, 1), [1, 1, "time"], "slow")
    model = shell.save_model(g.output(g.Add(g.MaxPool(fast, kernel_shape=[4], strides=[4]), slow)))
    frames = 100_000
    shell.save_array("fast.npy", np.ones((1, 1, 4 * frames), np.float32))
    shell.save_array("slow.npy", np.ones((1, 1, frames), np.float32))

    axes = ["--axis=samples", "--axis=time", "--rate=fast=4", "--chunk=7"]
    process = start("stream", model, "-i", "fast.npy", "slow.npy", *axes)
    lines = [process.stdout.readline()]
    process.send_signal(signal.SIGINT)
    lines += process.stdout

    assert process.wait(timeout=120) == 0
    assert 0 < len(lines) < frames


@pytest.fixture
def two_signals(shell):
    """The words that stream a sum and a difference, whose second input is y.npy."""
    g = Graph()
    x, y = [g.input(g.random(1, 9), [1, "time"], name) for name in "xy"]
    model = shell.save_model(g.output(g.Add(x, y), g.Sub(x, y)))
    shell.save_array("x.npy", np.ones((1, 9), np.float32))
    shell.save_array("y.npy", np.full((1, 9), 3, np.float32))
    return [model, "-i", "x.npy", "y.npy", "--axis", "x:1", "--axis", "y:-1"]


def test_only_chooses_an_output(shell, two_signals):
    outputs = shell.outputs(*two_signals, "--only=Sub_1", command="stream")

    assert_outputs_match(outputs, {"Sub_1": np.full((1, 9), -2, np.float32)})
    assert "--only" in shell.error("stream", *two_signals, "--raw")


@pytest.mark.parametrize(
    ("length", "cause"), [(10, "differ in length"), (5000, '"y" goes on after')]
)
def test_inputs_of_different_lengths_leave_no_file(shell, two_signals, length, cause):
    shell.save_array("y.npy", np.ones((1, length), np.float32))

    assert cause in shell.error("stream", *two_signals, "-o", "out.npz")
    assert not (shell.folder / "out.npz").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-i", "x.npy", "--axis=t"], 'no axis "t"'),
        (["--axis=time"], '"x" is missing'),
        (
            ["-i", "flat.npy", "--axis=time"],
            "is float32 [6], but the model needs float32 [2, time]",
        ),
        (["-i", CLIP, "--axis=time"], "one channel of sound does not fit"),
        (["-i", "x.npy", "--axis=time", "--segments"], "one number a frame"),
        (["-i", "x.npy", "--axis=time", "--window=y=2"], '"y"'),
        (["-i", "x.npy", "--axis=time", "-o", "absent/out.npz"], "cannot write"),
        (["-i", "-", "--axis=time"], "--pcm"),
    ],
)
def test_a_mistake_is_named(shell, words, cause):
    shell.save_array("x.npy", np.ones((2, 3), np.float32))
    shell.save_array("flat.npy", np.ones(6, np.float32))
    assert cause in shell.error("stream", shell.save_echo([2, "time"]), *words, input="text" * 99)


def test_test_streams_each_data_set_and_notices_a_difference(check):
    g = Graph()
    x = g.input(g.random(2, 3, 20), ["batch", 3, "time"])
    g.output(g.Add(g.Conv(x, g.random(4, 3, 3), pads=[1, 1]), g.input(g.random(4, 1))))

    check.add(g, also=[[g.random(1, 3, 1), g.random(4, 1)]])
    check.run("--axis=time", "--chunk=3")

    wrong = check.write(g, expected=[g.random(2, 4, 20)])
    assert check.command("test", wrong, "--axis=time").stdout.endswith("0 passed, 1 failed\n")


def test_info_tells_the_rate_and_the_lookahead(shell):
    text = shell("info", MODEL, "--axis=samples").stdout
    assert text.splitlines()[-1].split() == ["speech", "[1]", "1", "per", "160", "0"]


@pytest.mark.parametrize("chunk", [7, 20000, "random"])
def test_bench_times_pushes(shell, chunk):
    result = shell("bench", MODEL, "--axis=samples", "--chunk", chunk, "--runs=5", "--json")
    figures = json.loads(result.stdout)

    assert figures["runs"] == 5
    assert 0 < figures["median_ms"] <= figures["p99_ms"]


def test_bench_starts_anew_when_the_signal_outgrows_the_model(shell):
    g = Graph()
    x = g.input(g.random(4), ["time"])
    model = shell.save_model(g.output(g.Add(x, g.Slice(g.random(10), [0], g.Shape(x)))))

    result = shell("bench", model, "--axis=time", "--chunk=3", "--runs=50", "--json")
    assert json.loads(result.stdout)["runs"] == 50
    assert shell.error("bench", model, "--axis=time", "--chunk=11")
