"""Weights in other files, which a model may name only within its folder."""

import os

import numpy as np
import pytest
from model_files import model_with_weights, outputs_of, refusal
from onnx import TensorProto

VALUES = np.array([1, 2, 3], np.float32)


def weight(name="w", **entries):
    return TensorProto(
        name=name,
        data_type=TensorProto.FLOAT,
        dims=VALUES.shape,
        data_location=TensorProto.EXTERNAL,
        external_data=[{"key": key, "value": str(value)} for key, value in entries.items()],
    )


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return path


def write_model(path, *weights):
    return write(path, model_with_weights(*weights).SerializeToString())


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def test_offsets_subfolders_and_links_within_the_folder(check, tmp_path):
    write(tmp_path / "parts" / "a..b", b"x" + VALUES.tobytes() + (2 * VALUES).tobytes())
    link(tmp_path / "alias", "parts/a..b")
    path = write_model(
        tmp_path / "model.onnx",
        weight("first", location="parts/a..b", offset=1, checksum="ignored"),
        weight("second", location="./alias", offset=13, length=12),
    )
    np.testing.assert_array_equal(outputs_of(check, path), [VALUES, 2 * VALUES])


def test_the_folder_may_be_the_current_one_or_a_link(check, tmp_path, monkeypatch):
    write(tmp_path / "real" / "data", VALUES.tobytes())
    write_model(tmp_path / "real" / "model.onnx", weight(location="data"))
    monkeypatch.chdir(tmp_path / "real")

    for path in ("model.onnx", link(tmp_path / "alias", "real") / "model.onnx"):
        np.testing.assert_array_equal(outputs_of(check, path), [VALUES])


@pytest.mark.parametrize("shared", [[], ["2b"], ["1a", "2b"]])
def test_a_hugging_face_cache_works(check, tmp_path, shared):
    """Any of a repository's blobs may have moved on to a store that all repositories share."""
    blobs = tmp_path / "repository" / "blobs"
    write(blobs / "2b", VALUES.tobytes())
    write_model(blobs / "1a", weight(location="model.onnx_data"))
    for name in shared:
        write(tmp_path / "blobs" / name / name, (blobs / name).read_bytes())
        (blobs / name).unlink()
        link(blobs / name, f"../../blobs/{name}/{name}")

    folder = tmp_path / "repository" / "snapshots" / "main" / "onnx"
    link(folder / "model.onnx_data", "../../../blobs/2b")
    path = link(folder / "model.onnx", "../../../blobs/1a")
    np.testing.assert_array_equal(outputs_of(check, path), [VALUES])


def test_the_data_may_be_a_link_to_a_file_elsewhere(check, tmp_path):
    link(tmp_path / "model" / "data", write(tmp_path / "disk" / "weights", VALUES.tobytes()))
    path = write_model(tmp_path / "model" / "model.onnx", weight(location="data"))
    np.testing.assert_array_equal(outputs_of(check, path), [VALUES])


def test_a_linked_model_has_its_data_beside_the_link_or_else_beside_itself(check, tmp_path):
    write(tmp_path / "store" / "data", VALUES.tobytes())
    target = write_model(tmp_path / "store" / "model.onnx", weight(location="data"))
    path = link(tmp_path / "app" / "current.onnx", target)
    np.testing.assert_array_equal(outputs_of(check, path), [VALUES])

    write(tmp_path / "app" / "data", (2 * VALUES).tobytes())
    np.testing.assert_array_equal(outputs_of(check, path), [2 * VALUES])


@pytest.mark.parametrize(
    ("location", "fragment"),
    [
        ("{root}/model/data", "must be relative"),
        ("../model2/data", "must be relative"),
        ("//{root}/model/data", "must be relative"),
        ("..", "must be relative"),
        (".//..//model2/data", "must be relative"),
        ("linked_device", "a pipe or a device"),
        ("a/../data", "must be relative"),
        ("linked_folder/data", "outside the model's folder"),
        ("data\0.bin", "holds a NUL"),
    ],
)
def test_a_location_cannot_leave_the_folder(check, tmp_path, location, fragment):
    for folder in ("model", "model2"):
        write(tmp_path / folder / "data", VALUES.tobytes())
    link(tmp_path / "model" / "linked_folder", "../model2")
    link(tmp_path / "model" / "linked_device", "/dev/zero")

    tensor = weight(location=location.format(root=tmp_path))
    assert fragment in refusal(check, write_model(tmp_path / "model" / "model.onnx", tensor))


@pytest.mark.parametrize(
    ("entries", "fragment"),
    [
        ({}, "no location"),
        ({"location": "missing"}, 'external data "missing": No such file'),
        ({"location": "pipe"}, "a pipe or a device"),
        ({"location": "folder"}, "a folder"),
        ({"location": "loop"}, "Too many levels of symbolic links"),
        ({"location": "data", "offset": 1}, "truncated"),
        ({"location": "data", "offset": 2**63 - 1}, "truncated"),
        ({"location": "data", "offset": 2**64}, "as its offset"),
        ({"location": "data", "offset": -4}, "as its offset"),
        ({"location": "data", "length": "12 bytes"}, "as its length"),
        ({"location": "data", "length": 8}, "shape needs 12"),
        ({"location": "pointer", "offset": 4096}, "Git LFS pointer"),
        ({"location": "pointer"}, "Git LFS pointer"),
    ],
)
def test_a_bad_reference_is_explained(check, tmp_path, entries, fragment):
    write(tmp_path / "data", VALUES.tobytes())
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    link(tmp_path / "loop", "loop")
    write(tmp_path / "pointer", b"version https://git-lfs.github.com/spec/v1\nsize 9000\n")
    assert fragment in refusal(check, write_model(tmp_path / "model.onnx", weight(**entries)))
