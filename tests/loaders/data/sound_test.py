"""All of a recording is read, from a file or a pipe; one that is not whole is a failure."""

import io
import os
import signal
import struct
import subprocess
import threading

import numpy as np
import pytest
import soundfile
from graphs import Graph
from numpy.testing import assert_allclose, assert_array_equal

RATE = 16000
LENGTH = 40000

# A chirp, so that a shift shows. Noise at its start makes a variable bit rate vary.
TIME = np.arange(LENGTH) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.02, LENGTH) * (TIME < 0.3)
PCM = np.rint(32768 * (0.4 * np.sin(2 * np.pi * (200 + 150 * TIME) * TIME) + NOISE)).astype("<i2")
SAMPLES = PCM / np.float32(32768)

# By a file's name, what FFmpeg is told to make it.
ENCODINGS = {
    "gapless.mp3": "-q:a 2",
    "headerless.mp3": "-q:a 4 -write_xing 0",
    "a.mp2": "",
    "a.aac": "",
    "a.m4a": "-movflags +faststart",
    "index last.m4a": "",
    "fragments.m4a": "-movflags empty_moov -frag_duration 500000",
    "lossless.m4a": "-c:a alac -movflags +faststart",
    "a.webm": "",
    "a.ogg": "",
    "a.opus": "",
    "stereo.ogg": "-ar 44100 -af pan=stereo|c0=c0|c1=c0",
    "lossless.oga": "",
    "a.flac": "",
    "a.wav": "",
    "blocks.wav": "-c:a adpcm_ms",
    "a.aiff": "",
    "a.au": "",
    "a.caf": "",
    "a.w64": "",
    "rf64.wav": "-rf64 always",
}


def run_ffmpeg(words, folder=None):
    """Encodes the chirp, and returns what was written to stdout."""
    command = ["ffmpeg", "-v", "error", "-f", "s16le", "-ar", str(RATE), "-i", "-", *words]
    options = {"input": PCM.tobytes(), "stdout": subprocess.PIPE, "cwd": folder}
    return subprocess.run(command, check=True, **options).stdout


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The contents of each of ENCODINGS."""
    folder = tmp_path_factory.mktemp("sound")
    run_ffmpeg([word for name, how in ENCODINGS.items() for word in [*how.split(), name]], folder)
    return {name: (folder / name).read_bytes() for name in ENCODINGS}


def written(container, subtype="PCM_16"):
    contents = io.BytesIO()
    soundfile.write(contents, PCM, RATE, subtype, format=container)
    return contents.getvalue()


def stream_words(shell, path):
    model = shell.save_echo([1, "time"])
    return [shell.runnel, "stream", model, "--axis=time", "--raw", "-i", path]


class Reader:
    """Streams a recording through a model that does nothing."""

    def __init__(self, shell, is_piped):
        self.shell = shell
        self.is_piped = is_piped
        self.notes = ""

    def __call__(self, contents, status=0):
        (self.shell.folder / "recording").write_bytes(contents)
        result = subprocess.run(
            stream_words(self.shell, "-" if self.is_piped else "recording"),
            input=contents if self.is_piped else None,
            cwd=self.shell.folder,
            capture_output=True,
            timeout=120,
            check=False,
        )
        self.notes = result.stderr.decode()
        assert result.returncode == status, self.notes
        assert all(line.startswith("runnel: ") for line in self.notes.splitlines()), self.notes
        return np.frombuffer(result.stdout, np.float32)

    def error(self, contents):
        self(contents, status=1)
        return self.notes


@pytest.fixture(params=["file", "pipe"])
def read(shell, request):
    return Reader(shell, request.param == "pipe")


def assert_is_the_chirp(samples):
    """A shift of one sample would leave an error of 0.05."""
    assert np.std(samples[:LENGTH] - SAMPLES) < 0.02


@pytest.mark.parametrize("name", ["gapless.mp3", "a.m4a", "a.webm", "a.ogg", "a.opus"])
def test_an_encoder_s_priming_and_padding_are_left_out(read, files, name):
    samples = read(files[name])
    assert len(samples) == LENGTH
    assert_is_the_chirp(samples)


def test_apple_s_tag_gives_the_length_of_an_m4a(read):
    fields = f" 00000000 00000400 00000000 {LENGTH - 100:016X}".encode()

    def box(kind, contents):
        return struct.pack(">I4s", len(contents) + 8, kind) + contents

    parts = [(b"mean", b"com.apple.iTunes"), (b"name", b"iTunSMPB"), (b"data", bytes(4) + fields)]
    tag = box(b"----", b"".join(box(kind, bytes(4) + text) for kind, text in parts))

    # The tag takes the place of a comment of its size, which moves no offset.
    comment = "c" * (len(tag) - len(box(b"name", box(b"data", bytes(8)))))
    run_ffmpeg(
        ["-movflags", "+faststart", "-metadata", f"comment={comment}", "a.m4a"], read.shell.folder
    )
    contents = (read.shell.folder / "a.m4a").read_bytes()
    start = contents.index(b"\xa9cmt") - 4
    assert len(read(contents[:start] + tag + contents[start + len(tag) :])) == LENGTH - 100


@pytest.mark.parametrize(
    "name",
    ["lossless.m4a", "lossless.oga", "a.flac", "a.aiff", "a.au", "a.caf", "a.w64", "rf64.wav"],
)
def test_lossless_files_give_every_sample(read, files, name):
    assert_array_equal(read(files[name]), SAMPLES)


@pytest.mark.parametrize("how", ["wav", "wav -rf64 always", "flac", "aiff", "au", "w64", "caf"])
def test_a_header_that_was_written_to_a_pipe_needs_no_length(read, how):
    assert_array_equal(read(run_ffmpeg(["-f", *how.split(), "-"])), SAMPLES)


@pytest.mark.parametrize("container", sorted(set(soundfile.available_formats()) - {"RAW"}))
def test_every_format_of_libsndfile_is_read(shell, container):
    name = f"a.{container.lower()}"
    soundfile.write(shell.folder / name, PCM, RATE, format=container)
    expected, _ = soundfile.read(shell.folder / name, frames=2 * LENGTH, dtype="float32")

    samples = shell.output(shell.save_echo(["time"]), "-i", name)
    assert_allclose(samples, expected, rtol=0, atol=1e-5 if container in ("MP3", "OGG") else 0)


def test_a_variable_bit_rate_needs_no_header(read, files):
    priming = 1105
    assert_is_the_chirp(read(files["headerless.mp3"])[priming:])


def test_tags_within_and_after_an_mp3_are_passed_over(read, files):
    plain = files["headerless.mp3"]
    frame_like = b"\xff\xfb\x90\x00" * 25
    tags = b"TAG" + bytes(125) + b"ID3\3\0\0\0\0\0" + bytes([len(frame_like)]) + frame_like
    length = len(read(plain))
    assert (len(read(plain + tags + plain + tags)), read.notes) == (2 * length, "")

    assert len(read(plain + b"</html>")) == length
    assert "may be damaged" in read.notes


def test_each_link_of_an_ogg_is_read_at_the_rate_of_the_first(read, files):
    names = ["a.ogg", "a.ogg", "stereo.ogg", "a.opus", "lossless.oga"]
    samples = read(b"".join(files[name] for name in names))

    for link in samples.reshape(len(names), LENGTH):
        assert_is_the_chirp(link)


def with_data_size(wav, size):
    at = wav.index(b"data") + 4
    return wav[:at] + struct.pack("<I", size) + wav[at + 4 :]


@pytest.mark.parametrize("size", [0, 0x7FFF0000, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "ULAW"])
def test_an_unfinished_wav_is_read_to_its_end(read, size, subtype):
    wav = written("WAV", subtype)
    expected, _ = soundfile.read(io.BytesIO(wav), dtype="float32")
    assert_array_equal(read(with_data_size(wav, size)), expected)


@pytest.mark.parametrize("trailer", [b"LIST\4\0\0\0INFO", b"TAG" + b"x" * 125, bytes(20000)])
def test_what_follows_a_whole_file_is_not_sound(read, files, trailer):
    assert_array_equal(read(written("WAV") + trailer), SAMPLES)
    assert len(read(files["a.ogg"] + trailer)) == LENGTH


def test_an_empty_wav_s_metadata_is_not_sound(read):
    assert len(read(with_data_size(written("WAV"), 0)[:44] + b"LIST\4\0\0\0INFO")) == 0


def test_sound_past_a_stated_length_is_not_dropped(read, files):
    assert "goes on after the 500 samples" in read.error(with_data_size(written("WAV"), 1000))
    assert "several files were joined" in read.error(files["a.flac"] * 2)


@pytest.mark.parametrize("name", sorted(set(ENCODINGS) - {"index last.m4a", "a.w64"}))
def test_a_file_that_is_cut_short_is_a_failure(read, files, name):
    assert "cut short" in read.error(files[name][: len(files[name]) * 7 // 8 + 1])


def test_a_flac_of_no_stated_length_that_ends_within_a_frame_is_a_failure(read):
    assert "cut short" in read.error(run_ffmpeg(["-f", "flac", "-"])[:-100])


@pytest.mark.parametrize("container", ["W64", "NIST"])
def test_a_length_that_libsndfile_ignores_is_checked_too(read, container):
    assert "promises 40000 samples" in read.error(written(container)[:-2000])


def test_an_mp3_that_ends_early_between_frames_is_a_failure(read, tmp_path):
    run_ffmpeg(["-b:a", "32k", "constant.mp3"], tmp_path)
    frame_bytes = 144
    assert "promises" in read.error((tmp_path / "constant.mp3").read_bytes()[: -5 * frame_bytes])


def test_an_ogg_without_its_last_page_is_a_failure_unless_it_may_be_live(read, files):
    vorbis, opus = (files[name][: files[name].rindex(b"OggS")] for name in ("a.ogg", "a.opus"))
    assert "cut short" in read.error(vorbis)
    assert len(read(opus)) > LENGTH / 2
    assert "may be cut short" in read.notes


def test_a_missing_ogg_page_is_a_failure(read, files):
    pages = files["a.opus"].split(b"OggS")
    assert "page is missing" in read.error(b"OggS".join(pages[:-2] + pages[-1:]))


@pytest.mark.parametrize("name", ["headerless.mp3", "a.m4a", "a.webm", "a.opus", "a.flac"])
def test_a_stretch_of_other_bytes_is_a_failure(read, files, name):
    contents = bytearray(files[name])
    middle = len(contents) * 2 // 3
    contents[middle : middle + 512] = bytes(range(256)) * 2
    assert "damaged" in read.error(bytes(contents))


def test_an_m4a_needs_its_index(shell, files):
    contents = files["index last.m4a"]
    assert_is_the_chirp(Reader(shell, is_piped=False)(contents))
    assert "joined" in Reader(shell, is_piped=False).error(contents * 2)

    run_ffmpeg(["-c:a", "alac", "-af", "aloop=4:40000", "long.m4a"], shell.folder)
    long = (shell.folder / "long.m4a").read_bytes()
    assert "name the file" in Reader(shell, is_piped=True).error(long)


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(read, script):
    # Opening this would wait for ever.
    os.mkfifo(read.shell.folder / "other.mp3")
    assert "not a known sound format" in read.error(script.encode())


@pytest.mark.parametrize("name", ["headerless.mp3", "a.aac", "fragments.m4a", "a.webm", "a.ogg"])
def test_a_cache_has_room_for_the_whole_file(shell, files, name):
    g = Graph()
    x = g.input(np.zeros(1, np.float32), ["time"], "x")
    cache = g.Concat(g.input(np.zeros(0, np.float32), ["past"], "past"), x, axis=0)
    model = shell.save_model(g.output(cache, g.Neg(x)))
    (shell.folder / name).write_bytes(files[name])

    words = [model, "-i", name, "--axis=time", "--state=Concat_0=past", "--window=1000"]
    assert shell.output(*words, command="stream").size >= LENGTH


def test_ffmpeg_is_loaded_only_for_a_file_that_needs_it(shell, files):
    def loaded(name):
        (shell.folder / name).write_bytes(files[name])
        words = ["run", shell.save_echo(["time"]), "-i", name]
        return shell(*words, env={**os.environ, "LD_DEBUG": "files"}).stderr

    assert "libavformat" in loaded("a.ogg")
    assert "libav" not in loaded("a.wav") + loaded("a.flac")


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "headerless.mp3", "a.opus", "a.webm"])
def test_a_pipe_gives_results_as_it_arrives_and_ctrl_c_ends_it_anywhere(shell, files, name):
    os.mkfifo(shell.folder / "live")
    words = stream_words(shell, "live")

    with (
        subprocess.Popen(words, cwd=shell.folder, stdout=subprocess.PIPE) as process,
        open(shell.folder / "live", "wb", buffering=0) as pipe,
    ):
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        pipe.write(files[name][: len(files[name]) * 9 // 10])
        samples = np.frombuffer(process.stdout.read(4 * RATE * 3 // 2), np.float32)

        process.send_signal(signal.SIGINT)
        process.communicate()
        watchdog.cancel()

    assert (len(samples), process.returncode) == (RATE * 3 // 2, 0)
