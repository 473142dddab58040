"""Every form of .npy file that NumPy writes gives the array that was saved."""

import numpy as np
import pytest
from graphs import Graph
from numpy.testing import assert_array_equal

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
VALUES = np.array([1.5, -2, 3], np.float32)


def write_by_hand(path, dictionary, data):
    header = dictionary.encode() + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + data)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_every_type_is_read_in_every_layout(shell, version, byte_order, order):
    g = Graph()
    for code in TYPES:
        array = g.random(2, 3, 4, dtype=code)
        g.output(g.input(array, name=code))
        with open(shell.folder / f"{code}.npy", "wb") as file:
            saved = array.astype(byte_order + code, order=order)
            np.lib.format.write_array(file, saved, version=version)

    outputs = shell.outputs(shell.save_model(g), "-i", *(f"{code}.npy" for code in TYPES))

    for code in TYPES:
        assert_array_equal(outputs[code], g.feeds[code], strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (5,), (1, 2, 1, 2, 1, 2, 1, 2)])
def test_shapes_survive_reading_and_writing(shell, shape):
    array = Graph().random(*shape)
    shell("run", shell.save_echo(shape), "-i", shell.save_array("X.NPY", array), "-o", "y.npy")
    assert_array_equal(np.load(shell.folder / "y.npy"), array, strict=True)


@pytest.mark.parametrize(
    "dictionary",
    [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (3L,), }",
        '{"shape":(3,),"fortran_order":False,"descr":"<f4"}',
        "{ 'descr' : '=f4' , 'fortran_order' : True , 'shape' : ( 3 , ) }",
    ],
)
def test_headers_from_other_writers_are_read(shell, dictionary):
    write_by_hand(shell.folder / "x.npy", dictionary, VALUES.tobytes())
    assert_array_equal(shell.outputs(shell.save_echo([3]), "-i", "x.npy")["x"], VALUES)


def test_any_nonzero_byte_is_true(shell):
    shell.save_array("x.npy", np.array([0, 2, 255], np.uint8).view(bool))
    output = shell.outputs(shell.save_echo([3], bool), "-i", "x.npy")["x"]
    assert output.view(np.uint8).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, [], None], object), "pickled"),
        (np.zeros(3, [("a", "f4"), ("b", "i4")]), "named fields"),
        (np.zeros(3, np.complex64), "'<c8' is not supported"),
        (np.array(["a", "b", "c"]), "it holds string"),
    ],
)
def test_other_kinds_of_array_are_refused(shell, array, cause):
    assert cause in shell.error("run", shell.save_echo([3]), "-i", shell.save_array("x.npy", array))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "empty"),
        (lambda whole: b"1.5,-2,3\n", "not a .npy file"),
        (lambda whole: whole[:9], "cut short"),
        (lambda whole: whole[:40], "cut short"),
        (lambda whole: whole[:-1], "needs 12 bytes, and it has 11"),
        (lambda whole: whole + whole, "several arrays"),
        (lambda whole: whole[:6] + b"\4" + whole[7:], "version 4"),
        (lambda whole: whole.replace(b"(3,)", b"(-3)"), "damaged"),
    ],
)
def test_damage_is_named(shell, damage, cause):
    path = shell.folder / shell.save_array("x.npy", VALUES)
    path.write_bytes(damage(path.read_bytes()))

    message = shell.error("run", shell.save_echo([3]), "-i", "x.npy")
    assert "x.npy" in message
    assert cause in message


def test_a_shape_that_overflows_is_refused(shell):
    dictionary = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({2**32}, {2**32})}}"
    write_by_hand(shell.folder / "x.npy", dictionary, b"")
    assert "too large" in shell.error("run", shell.save_echo(["a", "b"]), "-i", "x.npy")
