"""Pictures are decoded, turned and prepared to the same pixels as Pillow gives."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

RANDOM = np.random.default_rng(0)
COLOURS = RANDOM.integers(0, 256, (16, 3), np.uint8)
INDICES = RANDOM.integers(0, 16, (21, 34), np.uint8)
PIXELS = COLOURS[INDICES]
GRAYS = INDICES * 17
ALPHA = RANDOM.integers(0, 256, INDICES.shape, np.uint8)
ORIENTATION_TAG = 0x0112
FILTERS = {"bilinear": Image.Resampling.BILINEAR, "bicubic": Image.Resampling.BICUBIC}


def noise(width, height):
    return Image.fromarray(RANDOM.integers(0, 256, (height, width, 3), np.uint8))


def resized(picture, size, filter_name="bilinear"):
    """Rows first, which Pillow 13 no longer chooses for every picture."""
    narrowed = picture.resize((size[0], picture.height), FILTERS[filter_name])
    return narrowed.resize(size, FILTERS[filter_name])


def prepared(shell, name, shape=("height", "width", 3), dtype=np.uint8, **image):
    card = shell.save_card(shell.save_echo(list(shape), dtype), inputs={"x": {"image": image}})
    return shell.output(card, "-i", name)


def png(width, height, depth, colour_type, rows, interlace=0):
    """For the forms that Pillow does not write. It declares a gamma, which must be ignored."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlace)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    chunks = [b"IHDR" + header, b"gAMA" + struct.pack(">I", 100000), b"IDAT" + data, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def test_lossless_forms_give_the_same_pixels(shell):
    palette = Image.fromarray(INDICES)
    palette.putpalette(COLOURS.tobytes())
    deep = (PIXELS.astype(np.uint16) * 257).astype(">u2")
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
    woven = [row for y, x, dy, dx in [*passes, (1, 0, 2, 1)] for row in PIXELS[y::dy, x::dx]]

    Image.fromarray(PIXELS).save(shell.folder / "colour-rgb.png")
    Image.fromarray(PIXELS).save(shell.folder / "colour-misnamed.JPG", "png")
    Image.fromarray(np.dstack([PIXELS, ALPHA])).save(shell.folder / "colour-alpha.png")
    palette.save(shell.folder / "colour-palette.png", bits=4)
    palette.save(shell.folder / "colour-transparent.png", transparency=3)
    (shell.folder / "colour-deep.png").write_bytes(png(34, 21, 16, 2, deep))
    (shell.folder / "colour-interlaced").write_bytes(png(34, 21, 8, 2, woven, interlace=1))

    Image.fromarray(GRAYS).save(shell.folder / "gray-plain.png")
    Image.fromarray(np.dstack([GRAYS, ALPHA])).save(shell.folder / "gray-alpha.png")
    Image.fromarray(GRAYS.astype(np.uint16) * 257).save(shell.folder / "gray-deep.png")
    nibbles = INDICES[:, ::2] << 4 | INDICES[:, 1::2]
    (shell.folder / "gray-shallow.png").write_bytes(png(34, 21, 4, 0, nibbles))

    files = sorted(shell.folder.iterdir())
    shell("run", shell.save_echo(["height", "width", 3], np.uint8), "-i", *files, "-o", "{}.npy")

    assert len(files) == 11
    for file in files:
        expected = PIXELS if file.name.startswith("colour") else np.dstack([GRAYS] * 3)
        assert_array_equal(np.load(file.with_suffix(".npy")), expected, file.name, strict=True)


@pytest.mark.parametrize(
    ("mode", "options"),
    [("RGB", {}), ("RGB", {"progressive": True}), ("L", {}), ("CMYK", {"quality": 95})],
)
def test_jpeg_is_decoded_as_pillow_does(shell, mode, options):
    noise(40, 27).convert(mode).save(shell.folder / "a.jpg", **options)
    expected = np.array(Image.open(shell.folder / "a.jpg").convert("RGB"), int)

    # Pillow brings its own version of libjpeg.
    assert_allclose(prepared(shell, "a.jpg"), expected, atol=1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_turns_a_picture_upright(shell, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x010F] = "A camera's maker"
    exif[ORIENTATION_TAG] = orientation

    for name in ["a.jpg", "a.png"]:
        noise(24, 16).save(shell.folder / name, exif=exif)
        upright = ImageOps.exif_transpose(Image.open(shell.folder / name))
        assert_allclose(prepared(shell, name), np.array(upright, int), atol=1)


@pytest.mark.parametrize("filter_name", FILTERS)
def test_stretching_gives_pillows_pixels(shell, filter_name):
    sizes = [(1, 1), (37, 23), (500, 23), *RANDOM.integers(4, 300, (20, 2))]
    pictures = {f"{i}.png": noise(*size) for i, size in enumerate(sizes)}
    for name, picture in pictures.items():
        picture.save(shell.folder / name)

    model = shell.save_echo([23, 37, 3], np.uint8)
    card = shell.save_card(model, inputs={"x": {"image": {"filter": filter_name}}})
    shell("run", card, "-i", *pictures, "-o", "{}.npy")

    for i, picture in enumerate(pictures.values()):
        expected = resized(picture, (37, 23), filter_name)
        assert_array_equal(np.load(shell.folder / f"{i}.npy"), expected)


@pytest.mark.parametrize(
    ("size", "image", "scaled", "corner"),
    [
        ((100, 61), {"fit": "crop", "shorter_edge": 35}, (57, 35), (12, 2)),
        ((61, 100), {"fit": "crop", "shorter_edge": 33}, (33, 54), (0, 11)),
        ((20, 45), {"fit": "crop"}, (32, 72), (0, 20)),
        ((100, 61), {"fit": "letterbox", "fill": [1, 2, 3]}, (32, 20), (0, -6)),
        ((9, 10), {"fit": "letterbox", "fill": [1, 2, 3]}, (29, 32), (-1, 0)),
    ],
)
def test_crops_and_letterboxes_keep_the_middle(shell, size, image, scaled, corner):
    picture = noise(*size)
    picture.save(shell.folder / "a.png")

    expected = Image.new("RGB", (32, 32), (1, 2, 3))
    expected.paste(resized(picture, scaled), (-corner[0], -corner[1]))
    assert_array_equal(prepared(shell, "a.png", width=32, height=32, **image), expected)


@pytest.mark.parametrize(
    ("kind", "modes", "options"),
    [
        ("bmp", "1 L P RGB RGBA", {}),
        ("gif", "L P", {}),
        ("webp", "RGB RGBA", {"lossless": True, "exact": True}),
        ("tiff", "1 L LA P RGB RGBA CMYK", {}),
        ("tiff", "L RGB", {"compression": "tiff_lzw"}),
        ("tiff", "RGB", {"compression": "tiff_adobe_deflate"}),
        ("tiff", "1", {"compression": "group4"}),
        ("tiff", "L RGB", {"compression": "jpeg"}),
        ("tiff", "RGB", {"big_tiff": True}),
    ],
)
def test_other_formats_give_pillows_pixels(shell, kind, modes, options):
    for mode in modes.split():
        picture = Image.fromarray(np.dstack([PIXELS, ALPHA]) if "A" in mode else PIXELS)
        picture.convert(mode).save(shell.folder / mode, kind, **options)

    shell("run", shell.save_echo(["h", "w", 3], np.uint8), "-i", *modes.split(), "-o", "{}-.npy")
    for mode in modes.split():
        expected = Image.open(shell.folder / mode).convert("RGB")
        assert_array_equal(np.load(shell.folder / f"{mode}-.npy"), expected, mode)


def test_a_lossy_webp_is_within_a_level_of_pillows_on_average(shell):
    """The two interpolate its colour, which is stored at half the size, in their own ways."""
    noise(4, 3).resize((120, 90), Image.Resampling.BICUBIC).save(shell.folder / "a.webp")
    expected = np.array(Image.open(shell.folder / "a.webp"), int)
    assert np.abs(prepared(shell, "a.webp") - expected).mean() < 1


def test_a_tiff_of_floats_is_refused(shell):
    Image.fromarray(np.float32(GRAYS)).save(shell.folder / "a.tif")
    assert "holds floats" in shell.error("run", shell.save_echo([1, 3, 8, 8]), "-i", "a.tif")


@pytest.mark.parametrize("name", ["a.webp", "a.tiff"])
def test_other_formats_are_turned_upright(shell, name):
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = 6
    Image.fromarray(PIXELS).save(shell.folder / name, exif=exif, lossless=True)
    assert_array_equal(prepared(shell, name), np.rot90(PIXELS, -1))


def test_the_cheaper_axis_comes_first_on_request(shell):
    pictures = {f"{i}.png": noise(*size) for i, size in enumerate(RANDOM.integers(4, 90, (40, 2)))}
    for name, picture in pictures.items():
        picture.save(shell.folder / name)

    image = {"filter": "lanczos", "first_axis": "cheaper"}
    card = shell.save_card(shell.save_echo([23, 37, 3], np.uint8), inputs={"x": {"image": image}})
    shell("run", card, "-i", *pictures, "-o", "{}.npy")

    for i, picture in enumerate(pictures.values()):
        expected = picture.resize((37, 23), Image.Resampling.LANCZOS)
        assert_array_equal(np.load(shell.folder / f"{i}.npy"), expected)


def test_a_shorter_edge_alone_keeps_the_proportions(shell):
    noise(100, 61).save(shell.folder / "a.png")
    assert prepared(shell, "a.png", fit="crop", shorter_edge=35).shape == (35, 57, 3)


def test_channels_are_ordered_and_scaled(shell):
    Image.fromarray(PIXELS).save(shell.folder / "a.png")
    mean, std = [0.4, 0.5, 0.6], [0.2, 0.3, 0.1]

    planes = prepared(shell, "a.png", ["n", 3, 21, 34], np.float32, mean=mean, std=std)
    assert_allclose(planes[0], ((PIXELS / 255 - mean) / std).transpose(2, 0, 1), rtol=1e-6)

    caffe = {"channels": "BGR", "layout": "nhwc", "full_scale": 255, "mean": [104, 117, 123]}
    pixels = prepared(shell, "a.png", ["n", "h", "w", "c"], np.float16, **caffe)
    assert_array_equal(pixels[0], PIXELS[..., ::-1] - np.float16([104, 117, 123]), strict=True)

    gray = resized(Image.fromarray(PIXELS).convert("L"), (9, 8))
    assert_array_equal(prepared(shell, "a.png", [1, 1, 8, 9])[0, 0], gray)


@pytest.mark.parametrize("shape", [[1, 3, "h", "w"], ["h", "w", 3]])
def test_a_picture_comes_back_through_an_output(shell, shape):
    Image.fromarray(PIXELS).save(shell.folder / "a.png")
    form = {"x": {"image": {"channels": "bgr", "mean": [0.4, 0.5, 0.6], "std": 0.25}}}
    card = shell.save_card(shell.save_echo(shape), inputs=form, outputs=form)

    with open(shell.folder / "a.png", "rb") as file:
        shell("run", card, "-i", "-", "-o", "b.png", stdin=file)
    assert_array_equal(Image.open(shell.folder / "b.png"), PIXELS)
    assert "-o FILE.png" in shell("run", card, "-i", "a.png").stderr


def test_a_picture_without_a_card_gets_a_note(shell):
    Image.fromarray(PIXELS).save(shell.folder / "photo", "png")
    assert "no mean or std" in shell("run", shell.save_echo([1, 3, 8, 8]), "-i", "photo").stderr


@pytest.mark.parametrize(
    ("shape", "image", "cause"),
    [
        ([1, 3, 8, 8], {"width": 9}, '"width" is 9, but the model\'s is 8'),
        ([1, 3, 8, 8], {"channels": "gray"}, '"channels" are 1, but the model\'s are 3'),
        ([1, 3, 8, 8], {"layout": "nhwc"}, 'in the card\'s "layout"'),
        ([1, 3, 8, 8], {"fit": "crop", "shorter_edge": 7}, "too small for a crop of 8 by 8"),
        ([2, 3, 8, 8], {}, 'a picture does not fit input "x"'),
    ],
)
def test_a_card_that_does_not_suit_the_model_is_refused(shell, shape, image, cause):
    Image.fromarray(PIXELS).save(shell.folder / "a.png")
    card = shell.save_card(shell.save_echo(shape), inputs={"x": {"image": image}})
    assert cause in shell.error("run", card, "-i", "a.png")


def test_damaged_pictures_are_refused(shell):
    for name in ["cut.png", "cut.jpg", "cut.webp", "cut.bmp", "cut.tif", "cut.gif"]:
        noise(64, 64).save(shell.folder / name)
        (shell.folder / name).write_bytes((shell.folder / name).read_bytes()[:1500])
    noise(8, 8).save(shell.folder / "other.jpg", "pcx")
    noise(8, 8).save(shell.folder / "moving.webp", append_images=[noise(8, 8)])
    (shell.folder / "empty.png").touch()

    causes = {
        "cut.png": "cut short",
        "cut.jpg": "Premature end",
        "cut.webp": "cut short",
        "cut.bmp": "cannot be read",
        "cut.tif": "cannot be read",
        "cut.gif": "cut short",
        "moving.webp": "animated",
        "other.jpg": "not a PNG, JPEG",
        "empty.png": "is empty",
    }
    lines = shell.error("run", shell.save_echo([1, 3, 8, 8]), "-i", *causes).splitlines()
    for (name, cause), line in zip(causes.items(), lines[:-1], strict=True):
        assert name in line
        assert cause in line
