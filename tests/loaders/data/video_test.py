"""Videos run frame by frame. Those in real containers are made by the ffmpeg program."""

import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import answering
from PIL import Image

COLOURS = np.uint8([[200, 30, 40], [20, 180, 60], [30, 60, 220], [128, 128, 128], [250, 240, 10]])

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")


def frame_of(colour):
    """With one black corner, which shows how it is turned."""
    pixels = np.tile(colour, (32, 48, 1))
    pixels[:16, :16] = 0
    return pixels


FRAMES = np.array([frame_of(colour) for colour in COLOURS])


def raw_video():
    """YUV4MPEG2 at 10 frames a second, by the formulas of BT.601."""
    red, green, blue = np.moveaxis(FRAMES / 255, -1, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = [16 + 219 * luma, 128 + 224 * (blue - luma) / 1.772, 128 + 224 * (red - luma) / 1.402]
    frames = np.stack(planes, 1).round().astype(np.uint8)
    return b"YUV4MPEG2 W48 H32 F10:1 C444\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames)


@pytest.fixture
def card(shell):
    (shell.folder / "a.y4m").write_bytes(raw_video())
    return shell.save_card(shell.save_echo(["h", "w", 3], np.uint8), inputs={"x": {"image": {}}})


def frames_of(shell, card, name, **options):
    shell("run", card, "-i", name, "-o", "{}.npy", **options)
    return np.array([np.load(path) for path in sorted(shell.folder.glob("*-00000?.npy"))])


def encode(shell, how, source="a.y4m"):
    command = ["ffmpeg", "-v", "error", "-i", source, *how.split()]
    subprocess.run(command, cwd=shell.folder, check=True, stdin=subprocess.DEVNULL)
    return command[-1]


def test_each_frame_gets_a_run(shell, card):
    assert_allclose(frames_of(shell, card, "a.y4m"), FRAMES, atol=2)
    assert "\na.y4m: frame 4: x: uint8 [32, 48, 3]\n" in shell("run", card, "-i", "a.y4m").stdout


def test_a_video_comes_through_a_pipe(shell, card):
    with subprocess.Popen(["cat", shell.folder / "a.y4m"], stdout=subprocess.PIPE) as cat:
        assert_allclose(frames_of(shell, card, "-", stdin=cat.stdout), FRAMES, atol=2)


def test_results_have_their_frames_and_times(shell):
    model = answering({"y": np.float32([[0, 0, 32, 32, 0.5, 1]])})
    (shell.folder / "model.onnx").write_bytes(model.SerializeToString())
    card = shell.save_card(
        inputs={"x": {"image": {}}}, outputs={"y": {"boxes": {"format": "rows"}}}
    )

    first, *rest = map(Image.fromarray, FRAMES[:3])
    first.save(shell.folder / "a.gif", append_images=rest, duration=[100, 250, 100])
    box = "0.5000\t0.00\t0.00\t24.00\t16.00\t1"
    expected = [f"0\t0.000\t{box}", f"1\t0.100\t{box}", f"2\t0.350\t{box}"]
    assert shell("run", card, "-i", "a.gif").stdout.splitlines() == expected

    printed = shell("run", card, "-i", "a.gif", "--json", "-o", "{}.png").stdout
    times = [(line["frame"], line["seconds"]) for line in map(json.loads, printed.splitlines())]
    assert times == [(0, 0), (1, 0.1), (2, 0.35)]
    assert len(list(shell.folder.glob("a-*.png"))) == 3


def test_a_terminal_shows_progress(shell, card):
    screen, terminal = pty.openpty()
    command = [shell.runnel, "run", card, "-i", "a.y4m", "-o", "{}.npy"]
    subprocess.run(command, cwd=shell.folder, stderr=terminal, check=True)
    os.close(terminal)
    assert b"a.y4m: frame 4, 0.4" in os.read(screen, 4096)
    os.close(screen)


def test_frames_replace_neither_each_other_nor_an_input(shell, card):
    assert "put {} where" in shell.error("run", card, "-i", "a.y4m", "-o", "out.png")

    Image.fromarray(FRAMES[0]).save(shell.folder / "kept.png")
    (shell.folder / "a-000001.png").symlink_to("kept.png")
    assert "would replace it" in shell.error("run", card, "-i", "a.y4m", "kept.png", "-o", "{}.png")


def test_only_run_takes_a_video(shell, card):
    assert "only `runnel run`" in shell.error("bench", card, "-i", "a.y4m")


def test_a_raw_video_that_is_cut_short_is_a_failure(shell, card):
    (shell.folder / "a.y4m").write_bytes(raw_video()[:-100])
    assert "after frame 3: the video is cut" in shell.error("run", card, "-i", "a.y4m", "-o", "{}")


def test_a_gif_that_is_cut_short_is_a_failure(shell, card):
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(shell.folder / "a.gif", append_images=rest)
    (shell.folder / "a.gif").write_bytes((shell.folder / "a.gif").read_bytes()[:-20])
    assert "cut short" in shell.error("run", card, "-i", "a.gif", "-o", "{}.npy")


@needs_ffmpeg
@pytest.mark.parametrize(
    "how",
    [
        "-pix_fmt yuv420p b.mp4",
        "-pix_fmt yuv420p10le -vf scale=out_color_matrix=bt709 -colorspace bt709 b.mkv",
        "-pix_fmt yuv420p -c:v libvpx-vp9 b.webm",
        "-pix_fmt yuvj420p -c:v mjpeg -q:v 2 b.avi",
        "-pix_fmt yuv420p -c:v libx264 b.ts",
    ],
)
def test_usual_containers_give_every_frame_in_its_colours(shell, card, how):
    frames = frames_of(shell, card, encode(shell, how))
    assert_allclose(frames[:, 24, 40], COLOURS, atol=5)


@needs_ffmpeg
@pytest.mark.parametrize("how", ["-vf fps=25 b.mpg", "-vf fps=25 -c:v libx264 b.avi"])
def test_frames_without_time_stamps_keep_the_pace(shell, card, how):
    (shell.folder / "model.onnx").write_bytes(answering({"y": np.ones((1, 1))}).SerializeToString())
    card = shell.save_card(inputs={"x": {"image": {}}}, outputs={"y": {"labels": {}}})

    lines = shell("run", card, "-i", encode(shell, how), "--json").stdout.splitlines()
    assert len(lines) > 5
    assert_allclose([json.loads(line)["seconds"] for line in lines], np.arange(len(lines)) / 25)


@needs_ffmpeg
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phones_video_is_turned_upright(shell, card, degrees):
    plain = frames_of(shell, card, encode(shell, "b.mp4"))

    # The track's matrix, in 16.16 bits, which is the last of the file's two.
    def matrix(cosine, sine):
        numbers = [cosine, sine, 0, -sine, cosine, 0, 0, 0, 1 << 14]
        return (np.array(numbers) << 16).astype(">i4").tobytes()

    start, _, end = (shell.folder / "b.mp4").read_bytes().rpartition(matrix(1, 0))
    clockwise = matrix(*{90: (0, 1), 180: (-1, 0), 270: (0, -1)}[degrees])
    (shell.folder / "b.mp4").write_bytes(start + clockwise + end)
    assert_array_equal(frames_of(shell, card, "b.mp4"), np.rot90(plain, -degrees // 90, (1, 2)))


@needs_ffmpeg
@pytest.mark.parametrize("how", ["b.mp4", "-movflags +faststart b.mp4", "b.mkv"])
def test_a_video_that_is_cut_short_is_a_failure(shell, card, how):
    path = shell.folder / encode(shell, how)
    path.write_bytes(path.read_bytes()[:-100] if "faststart" in how else path.read_bytes()[:1000])
    assert "cut short" in shell.error("run", card, "-i", path.name, "-o", "{}.npy")
