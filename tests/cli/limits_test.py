"""Past each of its limits the command refuses, with little memory and little processor time."""

import io
import struct
import subprocess
import zipfile
import zlib

import numpy as np
import pytest
import soundfile
from caps import MIB, cap
from detector import FOLDER
from graphs import Graph
from onnx import numpy_helper
from PIL import Image

HEAD = "version: 1\nmodel: model.onnx\n"


@pytest.fixture
def refusal(shell):
    """The message of a command that must fail under the caps."""
    return lambda *words, **options: shell.error(*words, "--threads", 1, preexec_fn=cap, **options)


def save_zeros(path, size):
    with open(path, "wb") as file:
        file.truncate(size)


def npy_header(descr, shape):
    file = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def png(width, height, *chunks):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in [header, *chunks, b"IDAT" + zlib.compress(b"\0\x07"), b"IEND"]
    )


def jpeg(**options):
    file = io.BytesIO()
    Image.new("L", (8, 8)).save(file, "jpeg", **options)
    return file.getvalue()


def endless_loop():
    g = Graph()
    body = g.body()
    body.input(np.int64(0))
    goes_on = body.input(np.array(True))
    body.output(body.Identity(goes_on), body.Neg(body.input(np.float32([[0]]), [None, None])))

    x = g.input(np.float32([[1]]), [1, "time"], "x")
    return g.output(g.Loop(2**62, np.array(True), x, body=body))


@pytest.mark.parametrize(
    "words",
    [
        "run model.onnx -i [[1]]",
        "bench model.onnx",
    ],
)
def test_an_endless_loop_ends_at_the_time_limit(shell, refusal, words):
    shell.save_model(endless_loop())
    assert "time limit" in refusal(*words.split(), "--time-limit", 0.05)


@pytest.mark.parametrize("command", ["stream", "bench"])
def test_a_push_keeps_to_the_time_limit(refusal, command):
    words = [command, FOLDER / "vad.yaml", "-i", FOLDER / "clip.wav", "--chunk", 16000]
    assert "time limit" in refusal(*words, "--time-limit", 1e-9)


def test_a_case_that_never_ends_fails_at_the_time_limit(shell):
    shell.save_model(endless_loop())
    (shell.folder / "test_data_set_0").mkdir()
    tensor = numpy_helper.from_array(np.float32([[1]]))
    (shell.folder / "test_data_set_0/input_0.pb").write_bytes(tensor.SerializeToString())

    report = shell("test", ".", "--time-limit", 0.05, "--threads", 1, status=1, preexec_fn=cap)
    assert "time limit" in report.stdout
    assert report.stdout.endswith("0 passed, 1 failed\n")


def expansion(count):
    g = Graph()
    return g.output(g.Expand(g.input(np.float32([1]), name="x"), [count]))


@pytest.mark.parametrize("command", ["run", "bench"])
def test_a_run_keeps_to_the_memory_limit(shell, refusal, command):
    model = shell.save_model(expansion(8 * MIB))
    assert "memory limit" in refusal(command, model, "-i", "[1]", "--memory-limit", "16M")


def test_a_run_within_both_limits_is_left_alone(shell):
    model = shell.save_model(expansion(MIB))
    output = shell.output(model, "-i", "[3]", "--memory-limit", "16M", "--time-limit", 300)
    assert np.array_equal(output, np.full(MIB, 3))


@pytest.mark.parametrize("sections", [{}, {"dims": {"n": 1}}])
def test_a_load_keeps_to_the_memory_limit(shell, refusal, sections):
    card = shell.save_card(shell.save_echo(["n"]), **sections)
    assert "memory" in refusal("info", card, "--memory-limit", "1K")


@pytest.mark.parametrize("words", ["bench", "run --pin x=1", "info --axis time"])
def test_an_input_is_not_made_up_past_the_memory_limit(shell, refusal, words):
    g = Graph()
    g.output(g.input(np.float32(0), [2**50], "x"), g.input(np.float32(0), ["time"]))
    assert "past the memory limit" in refusal(*words.split(), shell.save_model(g))


@pytest.fixture
def archive_of_zeros(shell):
    """It unpacks to 8 MiB and a header."""
    np.savez_compressed(shell.folder / "x.npz", x=np.zeros(2 * MIB, np.float32))
    return ["run", shell.save_echo(["n"]), "-i", "x.npz"]


@pytest.mark.parametrize(
    ("size", "limit"),
    [
        ("3000000", 3_000_000),
        ("4096k", 4 * MIB),
        ("2M", 2 * MIB),
        ("2 MB", 2_000_000),
        ("1.5MiB", 1_572_864),
        ("2Mi", 2 * MIB),
        ("0.005GB", 5_000_000),
    ],
)
def test_an_archive_keeps_to_the_memory_limit_in_any_unit(refusal, archive_of_zeros, size, limit):
    message = refusal(*archive_of_zeros, "--memory-limit", size)
    assert message.endswith(f"unpack to 8388736 bytes, past the memory limit of {limit}\n")


def test_an_archive_that_claims_more_than_the_machine_has_is_refused(shell, refusal):
    with zipfile.ZipFile(shell.folder / "x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", npy_header("<f4", (2**48,)))
        archive.getinfo("x.npy").file_size = 2**50

    assert "past the memory limit" in refusal("run", shell.save_echo(["n"]), "-i", "x.npz")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (npy_header("<f4", (2**40,)), "cut short: its array needs 4398046511104 bytes"),
        (npy_header("<U2147483647", (3,)), "cut short"),
        (npy_header("<f4", (0, 2**62, 2**62)), "too large"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "header is damaged or cut short"),
    ],
    ids=["elements", "characters", "empty", "header"],
)
def test_an_array_that_claims_a_giant_size_is_refused(shell, refusal, contents, cause):
    (shell.folder / "x.npy").write_bytes(contents)
    assert cause in refusal("run", shell.save_echo(["n"]), "-i", "x.npy")


def test_a_signal_of_endless_empty_frames_is_refused(shell, refusal):
    (shell.folder / "x.npy").write_bytes(npy_header("<f4", (0, 2**45)))
    words = ["stream", shell.save_echo(["batch", "time"]), "-i", "x.npy", "--axis", "time"]
    assert "would have no elements" in refusal(*words)


def test_no_strings_of_a_giant_width_cost_nothing(shell):
    (shell.folder / "x.npy").write_bytes(npy_header("<U2147483647", (0,)))
    words = ["run", shell.save_echo(["n"], object), "-i", "x.npy", "--threads", 1]
    assert shell(*words, preexec_fn=cap).stdout == "x: string [0]\n[]\n"


def jpeg_that_claims(side):
    sizes = b"\x08" + struct.pack(">HH", 8, 8)
    return jpeg().replace(sizes + b"\1\1", b"\x08" + struct.pack(">HH", side, side) + b"\1\1")


def jpeg_with_scans(count):
    whole = jpeg(progressive=True)
    last_scan = whole[whole.rindex(b"\xff\xda") : -2]
    return whole[:-2] + last_scan * count + whole[-2:]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (png(11586, 11586), "11586 by 11586 is past the limit of 134217728 pixels"),
        (jpeg_that_claims(65000), "65000 by 65000 is past the limit"),
        (jpeg_with_scans(300), "limit of 256 scans"),
    ],
    ids=["png", "jpeg", "scans"],
)
def test_a_picture_past_a_limit_is_refused(shell, refusal, contents, cause):
    (shell.folder / "picture").write_bytes(contents)
    assert cause in refusal("run", shell.save_echo([1, 3, 8, 8]), "-i", "picture")


def test_a_picture_cannot_be_resized_past_the_limit(shell, refusal):
    (shell.folder / "a.png").write_bytes(png(1, 1))
    image = {"width": 16384, "height": 16384}
    card = shell.save_card(shell.save_echo([1, 3, "h", "w"]), inputs={"x": {"image": image}})
    assert "past the limit of 134217728 pixels" in refusal("run", card, "-i", "a.png")


def test_the_text_in_a_png_is_not_unpacked(shell):
    text = b"zTXt" + b"Comment\0\0" + zlib.compress(b"a" * 7_000_000)
    (shell.folder / "a.png").write_bytes(png(1, 1, *[text] * 900))

    words = ["run", shell.save_echo([1, 1], np.uint8), "-i", "a.png", "--threads", 1]
    assert shell(*words, preexec_fn=cap).stdout.endswith("[[7]]\n")


@pytest.mark.parametrize(
    ("name", "start", "limit"), [("x.png", b"\x89PNG\r\n\x1a\n", 512), ("x.json", b"", 64)]
)
def test_a_long_file_is_refused(shell, refusal, name, start, limit):
    save_zeros(shell.folder / name, limit * MIB + 1)
    with open(shell.folder / name, "r+b") as file:
        file.write(start)
    assert f"limit of {limit} MiB" in refusal("run", shell.save_echo([1, 3, 8, 8]), "-i", name)


def test_endless_json_is_refused(shell, refusal):
    (shell.folder / "x.json").symlink_to("/dev/stdin")
    with subprocess.Popen(["yes", "1,"], stdout=subprocess.PIPE) as source:
        message = refusal("run", shell.save_echo(["n"]), "-i", "x.json", stdin=source.stdout)
    assert "limit of 64 MiB" in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[9007199254740993]", "too large to be read exactly"),
        ("[" * 13 + "1" + "]" * 13, "nest 12 deep"),
        ("[" * MIB, "not valid JSON"),
    ],
    ids=["integer", "rank", "brackets"],
)
def test_json_past_a_limit_is_refused(shell, refusal, text, cause):
    model = shell.save_echo(["n"], np.int64)
    assert cause in refusal("run", model, "-i", shell.save_text("x.json", text))


def test_a_long_file_of_labels_is_refused(shell, refusal):
    save_zeros(shell.folder / "labels.txt", 16 * MIB + 1)
    card = shell.save_card(shell.save_echo([1]), outputs={"x": {"labels": {"file": "labels.txt"}}})
    assert "limit of 16 MiB" in refusal("run", card, "-i", "[1]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "\n" * MIB, "limit of 1 MiB"),
        (HEAD + "description: " + "[" * (MIB - 100), "16 deep"),
        (HEAD + "dims:\n" + "".join(f"  n{i}: 1\n" for i in range(50000)), "1024 keys"),
        ("".join(f"%TAG !{i:x}! a\n" for i in range(70000)) + "---\n" + HEAD, "64 %TAG lines"),
        (HEAD + "dims: {n: 2147483647}\npins: {x: 1}", "may fill 16777216 elements"),
        (HEAD + "inputs: {x: {image: {width: 16385}}}", "from 1 to 16384"),
        (HEAD + "inputs: {x: {audio: {sample_rate: 768001}}}", "from 1 to 768000"),
        (HEAD + "inputs: {x: {audio: {sample_rate: 1, channels: 1025}}}", "from 1 to 1024"),
    ],
    ids=["bytes", "depth", "keys", "tags", "fill", "side", "rate", "channels"],
)
def test_a_card_past_a_limit_is_refused(shell, refusal, text, cause):
    shell.save_echo(["n"])
    assert cause in refusal("info", shell.save_text("card.yaml", text))


@pytest.mark.parametrize(
    ("channels", "rate", "cause"),
    [
        (1, 1, "limit of 268435456 samples"),
        (1, 2**31 - 1, "limit of 768000"),
        (1025, 16000, "channels"),
    ],
)
def test_sound_past_a_limit_is_refused(shell, refusal, channels, rate, cause):
    path = shell.folder / "a.wav"
    soundfile.write(path, np.zeros(20000, np.int16), 16000)
    whole = path.read_bytes()
    path.write_bytes(whole[:22] + struct.pack("<HI", channels, rate) + whole[28:])

    words = ["run", shell.save_echo(["time"]), "-i", "a.wav", "--sample-rate", 16000]
    assert cause in refusal(*words)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stream m.onnx --axis t --chunk 16777217", "from 1 to 16777216"),
        ("stream m.onnx --axis t --pcm s16:8000:1025", "from 1 to 1024"),
        ("bench m.onnx --runs 10000001", "from 1 to 10000000"),
        ("run m.onnx --sample-rate 768001", "from 1 to 768000"),
        ("run m.onnx --time-limit 0", "not a positive number"),
        *[
            (f"run m.onnx --memory-limit {size}", "such as 512M")
            for size in ["0", "-1M", "M", "2X", "2Gigs", "1,5G", "nan", "1e30"]
        ],
    ],
)
def test_a_flag_past_its_limit_is_wrong_usage(shell, line, cause):
    assert cause in shell(*line.split(), status=2, preexec_fn=cap).stderr
