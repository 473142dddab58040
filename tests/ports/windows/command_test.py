"""runnel.exe as a user runs it, in what differs between Windows and Linux."""

import io
import json
import os
import pty
import resource
import select
import shutil
import signal
import subprocess
import time
import tty

import detector
import numpy as np
import onnx
import pytest
import soundfile
from graphs import Graph
from language_models import END, START, byte_tokenizer, save_folder, speller
from numpy.testing import assert_allclose, assert_array_equal
from oracle import reference_session, write_case
from PIL import Image
from table_models import echo

CARD = detector.FOLDER / "vad.yaml"
SPEECH = "0.450\t1.230\n1.920\t2.750\n3.420\t4.450\n"

# No code page holds all of these, and the last takes two units of UTF-16.
NAME = "Ünï 声 звук 🎙"


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def piped(shell, *words, given=b""):
    command = [shell.runnel, *map(str, words)]
    return subprocess.run(
        command, cwd=shell.folder, input=given, capture_output=True, check=True, timeout=60
    )


def start(shell, *words):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([shell.runnel, *map(str, words)], cwd=shell.folder, **pipes)


def with_external_weights(folder, location):
    g = Graph()
    model = g.output(g.Add(g.input(np.zeros(2, np.float32)), np.float32([1, 2]))).model()
    storage = {"location": location, "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, **storage)


@pytest.mark.parametrize("spell", [str, on_drive])
@pytest.mark.parametrize("depth", [1, 30])
def test_a_card_and_its_files_may_have_any_name_and_a_long_path(shell, spell, depth):
    folder = shell.folder.joinpath(*[NAME] * depth)
    shutil.copytree(detector.FOLDER, folder)
    clip = (folder / "clip.wav").rename(folder / f"{NAME}.wav")
    words = [spell(folder / "vad.yaml"), "-i", spell(clip)]
    assert shell("run", *words).stdout == SPEECH

    # Wine cannot give the real form of a long path, which saving needs.
    shell("run", *words, "-o", spell(shell.folder / NAME / "{}.npy"))
    expected = detector.reference_speech(detector.clip_samples())
    assert_allclose(np.load(shell.folder / NAME / f"{NAME}.npy"), expected, atol=1e-4)


def test_a_card_may_name_its_model_by_a_drive(shell):
    card = shell.save_text(
        "card.yaml", CARD.read_text().replace("vad.onnx", on_drive(detector.MODEL))
    )
    assert shell("run", f".\\{card}", "-i", detector.CLIP).stdout == SPEECH


def test_a_drafted_card_opens_from_another_folder(shell):
    (shell.folder / NAME).mkdir()
    shell.save_text(
        f"{NAME}/card.yaml", shell("info", f".\\{shell.save_echo([1])}", "--card").stdout
    )
    assert shell.output(f"{NAME}\\card.yaml", "-i", "[3]") == 3


def test_a_model_compiles_to_c_that_builds_anywhere(shell):
    for _ in range(2):
        shell("compile", CARD, "-o", NAME, "--target=scalar", "--main")

    folder = shell.folder / NAME
    subprocess.run(["cc", *folder.glob("*.c"), "-lm", "-o", folder / "filter"], check=True)
    samples = detector.clip_samples()
    speech = subprocess.check_output([folder / "filter"], input=samples.tobytes())
    expected = detector.reference_speech(samples)[0]
    assert_allclose(np.frombuffer(speech, np.float32), expected, atol=1e-4)


def test_arguments_and_messages_are_utf8(shell):
    assert shell.output(shell.save_echo([1], name=NAME), "-i", f"{NAME}=[2]") == 2
    assert f"{NAME}.onnx: No such file" in shell.error("info", f"{NAME}.onnx")
    assert 'did you mean "--json"' in shell("info", "model.onnx", "--jsno", status=2).stderr
    assert "needs a value" in shell("run", "model.onnx", "-i", status=2).stderr


@pytest.mark.parametrize("how", [[], ["--map-files"]])
def test_external_weights_are_found_beside_the_model(shell, how):
    (shell.folder / NAME).mkdir()
    with_external_weights(shell.folder / NAME, f"{NAME}.data")
    assert_array_equal(shell.output(f"{NAME}\\model.onnx", "-i", "[1, 1]", *how), [2, 3])


@pytest.mark.parametrize("location", ["..\\weights", "C:weights", "\\weights", "weights:stream"])
def test_external_weights_cannot_lie_elsewhere(shell, location):
    with_external_weights(shell.folder, "weights")
    model = onnx.load(shell.folder / "model.onnx", load_external_data=False)
    tensors = [*model.graph.initializer, *(a.t for n in model.graph.node for a in n.attribute)]
    for entry in (entry for tensor in tensors for entry in tensor.external_data):
        entry.value = location if entry.key == "location" else entry.value
    (shell.folder / "model.onnx").write_bytes(model.SerializeToString())
    assert "model's folder" in shell.error("info", "model.onnx")


def test_pipes_carry_every_byte_unchanged(shell):
    """In text mode, CR LF would shrink, LF would grow, and Ctrl-Z would be the end."""
    samples = np.frombuffer(b"\r\n\x1a\n" + bytes(range(256)), "<i2")
    words = [shell.save_echo(["time"]), "--axis=time", "-i", "-", "--pcm=s16:8000"]
    expected = samples / np.float32(32768)

    assert (
        piped(shell, "stream", *words, "--raw", given=samples.tobytes()).stdout
        == expected.tobytes()
    )
    saved = piped(shell, "stream", *words, "-o", "-", given=samples.tobytes()).stdout
    assert_array_equal(*np.load(io.BytesIO(saved)).values(), expected)


def test_sound_comes_through_a_pipe_or_a_redirected_file(shell):
    words = ["stream", CARD, "-i", "-"]
    assert piped(shell, *words, given=detector.CLIP.read_bytes()).stdout == SPEECH.encode()
    with open(detector.CLIP, "rb") as sound:
        assert shell(*words, stdin=sound).stdout == SPEECH


def test_a_closed_pipe_is_a_failure(shell):
    with start(shell, "stream", detector.MODEL, "--axis=samples", "-i", "-") as process:
        process.stdout.close()
        _, message = process.communicate(detector.CLIP.read_bytes())
    assert process.returncode == 1
    assert b"cannot write" in message


def test_any_chunking_gives_the_same_bits(shell):
    words = [CARD, "-i", detector.CLIP]
    chunks = ["1", "160", "4999", "random"]
    first, *others = [shell.output(*words, "--chunk", size, command="stream") for size in chunks]
    assert_allclose(first, detector.reference_speech(detector.clip_samples()), atol=1e-4)
    assert {other.tobytes() for other in others} == {first.tobytes()}


def test_any_number_of_threads_gives_the_same_bits(shell):
    random = np.random.default_rng(0)
    x = random.standard_normal((2, 32, 96, 96), np.float32)
    g = Graph()
    y = g.input(x, name="x")
    for _ in range(4):
        y = g.Relu(g.Conv(y, random.standard_normal((32, 32, 3, 3), np.float32) / 12))
    words = [shell.save_model(g.output(y)), "-i", shell.save_array("x.npy", x)]

    first, *others = [shell.output(*words, "--threads", count) for count in (1, 2, 7)]
    assert_allclose(first, reference_session(g.model()).run(None, {"x": x})[0], atol=1e-3)
    assert {other.tobytes() for other in others} == {first.tobytes()}


def test_saving_replaces_a_file_and_leaves_nothing_else(shell):
    words = ["run", shell.save_echo([1]), "-i", "[5]", "-o"]
    shell(*words, shell.save_text("out.npy", "old"))
    shell(*words, "NUL")
    assert np.load(shell.folder / "out.npy") == 5
    assert names_in(shell.folder) == ["model.onnx", "out.npy"]


def test_a_write_that_fails_keeps_the_old_file(shell):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

    words = ["run", shell.save_echo(["n"]), "-i", shell.save_array("x.npy", np.ones(1 << 16, "f"))]
    message = shell.error(*words, "-o", shell.save_text("out.npy", "old"), preexec_fn=limit_files)
    assert "cannot write out.npy" in message
    assert (shell.folder / "out.npy").read_text() == "old"
    assert names_in(shell.folder) == ["model.onnx", "out.npy", "x.npy"]


@pytest.mark.parametrize(
    "name", ["missing\\out.npy", "a:b.npy", "sub\\a:b.npy", "what?.npy", "sub"]
)
def test_a_name_that_cannot_be_saved_is_refused(shell, name):
    (shell.folder / "sub").mkdir()
    assert f"cannot write {name}" in shell.error(
        "run", shell.save_echo([1]), "-i", "[5]", "-o", name
    )


def test_no_file_is_lost_to_a_name_in_another_case(shell):
    model = shell.save_echo([1])
    assert "would replace it" in shell.error("run", model, "-i", "[5]", "-o", "MODEL.onnx")

    inputs = [shell.save_text("é.json", "[1]"), shell.save_array("É.npy", np.ones(1, "f"))]
    assert "would both be saved" in shell.error("run", model, "-i", *inputs, "-o", "{}.npz")


def test_control_c_ends_a_streams_input_and_the_tail_is_written(shell):
    with start(shell, "stream", CARD, "-i", "-", "--pcm=s16") as process:
        process.stdin.write(detector.clip_pcm()[: 16000 * 5 // 2].tobytes())
        process.stdin.flush()
        assert process.stdout.readline() == b"0.450\t1.230\n"

        # The pipe holds what is left, and nothing tells when that has been read.
        time.sleep(1)
        process.send_signal(signal.SIGINT)

        # Wine cannot cancel a read from a pipe of Linux's, so one more sample ends that read.
        time.sleep(1)
        process.stdin.write(bytes(2))
        process.stdin.flush()
        assert process.stdout.read().startswith(b"1.920\t2.")
        assert process.wait() == 0


def test_control_c_leaves_the_old_table_and_no_draft(shell):
    words = [
        shell.save_model(echo(a=np.float32)),
        "-i",
        "-",
        "-o",
        shell.save_text("out.csv", "old"),
    ]
    with start(shell, "run", *words) as process:
        process.stdin.write(b"a\n1\n")
        process.stdin.flush()
        while len(names_in(shell.folder)) == 2:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)

        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        process.wait()

    # The draft goes when the system closes the ended process's files.
    deadline = time.monotonic() + 10
    while len(names_in(shell.folder)) > 2 and time.monotonic() < deadline:
        time.sleep(0.02)
    assert names_in(shell.folder) == ["model.onnx", "out.csv"]
    assert (shell.folder / "out.csv").read_text() == "old"


def test_a_console_shows_and_reads_unicode(shell):
    """Wine makes a console of a terminal. The template's complaint shows what was typed."""
    template = "{{ raise_exception('heard ' ~ messages[0].content ~ '!') }}"
    settings = {"eos_token_id": END, "bos_token_id": START}
    save_folder(
        shell.folder, {"model.onnx": speller([1])}, byte_tokenizer(), generation_config=settings
    )
    shell.save_text("chat_template.jinja", template)

    terminal, other_end = pty.openpty()
    tty.setraw(other_end)
    streams = {"stdin": other_end, "stdout": other_end, "stderr": other_end}
    process = subprocess.Popen(
        [shell.runnel, "generate", ".", "--chat"], cwd=shell.folder, **streams
    )

    def wait_for(text):
        shown = b""
        while text.encode() not in shown:
            assert select.select([terminal], [], [], 20)[0], shown
            shown += os.read(terminal, 4096)

    try:
        wait_for(">")
        os.write(terminal, "Ünïжд\r".encode())
        wait_for("Ünïжд!")
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(other_end)


def test_a_table_is_scored(shell):
    table = shell.save_text(f"{NAME}.csv", f"a,b\r\n0.5,{NAME}\r\n")
    printed = shell("run", shell.save_model(echo(a=np.float32, b=object)), "-i", table, "--json")
    assert json.loads(printed.stdout) == {"a2": 0.5, "b2": NAME}


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg"])
def test_sound_is_saved(shell, extension):
    words = [shell.save_echo(["time"]), "-i", detector.CLIP, "--sample-rate=16000"]
    shell("run", *words, "-o", f"{NAME}.{extension}")
    samples, _ = soundfile.read(shell.folder / f"{NAME}.{extension}", dtype="float32")
    assert np.abs(samples - detector.clip_samples()).mean() <= (0.01 if extension == "ogg" else 0)


@pytest.mark.parametrize("extension", ["aiff", "flac", "ogg", "mp3"])
def test_sound_is_read_as_libsndfile_reads_it(shell, extension):
    path = shell.folder / f"{NAME}.{extension}"
    soundfile.write(path, detector.clip_samples(), 16000)
    read = shell.output(shell.save_echo(["time"]), "-i", path.name, "--sample-rate=16000")
    assert_allclose(read, soundfile.read(path)[0], atol=1e-4)


@pytest.mark.parametrize("extension", ["png", "jpg", "tif", "bmp", "gif", "webp"])
def test_a_picture_is_read_as_pillow_reads_it(shell, extension):
    path = shell.folder / f"{NAME}.{extension}"
    pixels = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    Image.fromarray(pixels).save(path, lossless=True)

    shell.save_echo([1, 16, 16, 3], np.uint8)
    card = shell.save_card(inputs={"x": {"image": {}}})
    assert_array_equal(shell.output(card, "-i", path.name)[0], Image.open(path).convert("RGB"))


@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_a_picture_is_saved(shell, extension):
    gray = shell.save_array("x.npy", np.full((1, 16, 16, 3), 10, np.uint8))
    shell("run", shell.save_echo([1, 16, 16, 3], np.uint8), "-i", gray, "-o", f"{NAME}.{extension}")
    assert_array_equal(Image.open(shell.folder / f"{NAME}.{extension}"), np.full((16, 16, 3), 10))


def test_a_format_whose_dll_is_missing_says_what_to_add(shell, installed):
    shutil.copy(installed / "bin/runnel.exe", shell.folder)
    soundfile.write(shell.folder / "clip.mp3", detector.clip_samples(), 16000)

    def run(sound):
        command = ["wine", "runnel.exe", "run", CARD, "-i", sound]
        return subprocess.run(
            command, cwd=shell.folder, capture_output=True, text=True, check=False
        )

    assert run(detector.CLIP).stdout == SPEECH
    assert "FFmpeg's libraries: put avformat-59.dll" in run("clip.mp3").stderr


def test_folders_of_cases_are_searched(shell):
    g = Graph()
    model = g.output(g.Neg(g.input(np.zeros(1, np.float32)))).model()
    for name, result in (NAME, -1), ("wrong", 1):
        data_set = [np.float32([1])], [np.float32([result])]
        write_case(shell.folder / "cases/inner" / name, model, [data_set], rtol=0, atol=0)

    printed = shell("test", "cases\\", status=1).stdout
    assert f"ok   cases\\inner/{NAME}\n" in printed
    assert printed.endswith("1 passed, 1 failed\n")
