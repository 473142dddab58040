"""What makes a load hit or miss the cache, and that no state of the folder harms a load."""

import fcntl
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import Graph

import runnel

WIDTH = 128
X = np.ones((1, WIDTH), np.float32)

# A file's identity stands for its contents only this long after its last change.
SETTLING_SECONDS = 2.05


def save_model(path, factor, is_external=False, width=WIDTH):
    """Each of its results for X is `factor` times WIDTH."""
    g = Graph()
    x = g.input(X, ["batch", WIDTH], "x")
    g.output(g.MatMul(x, np.full((WIDTH, width), factor, np.float32)))

    path.parent.mkdir(exist_ok=True)
    (path.parent / "weights").unlink(missing_ok=True)
    onnx.save(g.model(), path, save_as_external_data=is_external, location="weights")
    return path


def load(model, folder, **choices):
    return runnel.InferenceSession(model, runnel.SessionOptions(cache_folder=folder, **choices))


def use_and_factor(model, folder, **choices):
    session = load(model, folder, **choices)
    return session.cache_use, session.run(None, {"x": X})[0][0, 0] / WIDTH


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.fixture(scope="module")
def old_files(tmp_path_factory):
    """Models that have settled, for one test each."""
    root = tmp_path_factory.mktemp("old")
    names = ["read", "inner", "outer", "damaged", "linked", "one", "other"]
    paths = {
        name: save_model(root / name / "model.onnx", 3 if name == "other" else 2, name != "inner")
        for name in names
    }
    time.sleep(SETTLING_SECONDS)
    return paths


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model.onnx", 2)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "some" / "cache"


def test_it_is_off_by_default(model):
    assert runnel.InferenceSession(model).cache_use == "off"


def test_one_private_entry_serves_all_copies_of_a_model(model, folder, tmp_path):
    assert use_and_factor(model, folder) == ("written", 2)
    assert use_and_factor(shutil.copy(model, tmp_path / "copy.onnx"), folder) == ("hit", 2)
    assert use_and_factor(model.read_bytes(), folder) == ("hit", 2)
    assert use_and_factor(model, folder, map_files=True, intra_op_num_threads=3) == ("hit", 2)

    (entry,) = folder.glob("*.model")
    assert (entry.stat().st_mode & 0o777, folder.stat().st_mode & 0o777) == (0o600, 0o700)


def test_even_the_writer_maps_the_entry_until_it_frees_the_model(model, folder):
    session = load(model, folder)
    assert str(folder) in Path("/proc/self/maps").read_text()
    del session
    assert str(folder) not in Path("/proc/self/maps").read_text()


def test_a_warm_load_reads_no_weights(old_files, folder):
    load(old_files["read"], folder)
    before = bytes_read()
    session = load(old_files["read"], folder)

    assert bytes_read() - before < WIDTH * WIDTH
    assert session.cache_use == "hit"
    assert list(session._model._versions) == [
        str(old_files["read"]),
        str(old_files["read"].parent / "weights"),
    ]


@pytest.mark.parametrize(("name", "file"), [("inner", "model.onnx"), ("outer", "weights")])
def test_an_edit_that_keeps_the_size_and_the_date_is_noticed(old_files, folder, name, file):
    path = old_files[name].parent / file
    assert use_and_factor(old_files[name], folder) == ("written", 2)
    assert list(folder.glob("*.file"))

    for old, new in (2, 3), (3, 4):
        status, contents = path.stat(), path.read_bytes()
        with open(path, "r+b") as same_file:
            same_file.write(contents.replace(np.float32(old).tobytes(), np.float32(new).tobytes()))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert use_and_factor(old_files[name], folder) == ("written", new)

    # A further write within the same tick of the clock would leave such a file's identity as it is.
    assert len(list(folder.glob("*.file"))) == 1


def test_one_file_finds_the_data_beside_each_of_its_links(old_files, folder):
    for name, factor in [("one", 2), ("other", 3)] * 2:
        link = old_files[name].parent / "link.onnx"
        if not link.exists():
            link.symlink_to(old_files["linked"])
        assert use_and_factor(link, folder)[1] == factor


def test_bytes_in_memory_follow_their_folder_of_data(old_files, folder):
    for name, factor in [("one", 2), ("other", 3)] * 2:
        options = runnel.SessionOptions()
        options.add_session_config_entry("runnel.cache_folder", str(folder))
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(old_files[name].parent)
        )
        session = runnel.InferenceSession(old_files["linked"].read_bytes(), options)
        assert session.run(None, {"x": X})[0][0, 0] == factor * WIDTH
    assert session.cache_use == "hit"


def test_each_option_that_changes_the_model_has_an_entry_of_its_own(model, folder):
    y = onnx.load(model).graph.output[0].name
    changes = [
        lambda options: None,
        lambda options: setattr(options, "graph_optimization_level", 0),
        lambda options: setattr(options, "half_caches", True),
        lambda options: options.add_free_dimension_override_by_name("batch", 1),
        lambda options: options.add_free_dimension_override_by_name("batch", 2),
        lambda options: options.pin_input("x", X),
        lambda options: options.pin_input("x", 2 * X),
        lambda options: options.add_gradient(y, "x"),
        lambda options: options.add_gradient(y, "x", name="slope"),
    ]
    for use in "written", "hit":
        for change in changes:
            options = runnel.SessionOptions(cache_folder=folder)
            change(options)
            session = runnel.InferenceSession(model, options)
            assert session.cache_use == use

    np.testing.assert_array_equal(session.run(["slope"], {"x": X})[0], 2 * WIDTH * X)


def rewrite(path, contents):
    """As a fault of the disk would, which leaves the date."""
    status = path.stat()
    path.write_bytes(contents)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def flipped(contents, place):
    return contents[:place] + bytes([contents[place] ^ 4]) + contents[place + 1 :]


def test_a_damaged_entry_is_made_again(model, folder, tmp_path):
    load(save_model(tmp_path / "other.onnx", 3), tmp_path / "other")
    (foreign,) = (tmp_path / "other").glob("*.model")
    load(model, folder)
    (entry,) = folder.glob("*.model")

    damages = [
        *(lambda whole, size=size: whole[:size] for size in (0, 1, 63, 64, 4096, -1)),
        *(lambda whole, at=at: flipped(whole, at) for at in [*range(0, 80, 4), 500, 2000]),
        lambda whole: whole + b"\0",
        lambda whole: bytes(len(whole)),
    ]
    for damage in damages:
        rewrite(entry, damage(entry.read_bytes()))
        assert use_and_factor(model, folder) == ("written", 2)

    shutil.copy2(foreign, entry)
    assert use_and_factor(model, folder) == ("written", 2)

    # No checksum covers the weights, but writing to them changes the date.
    entry.write_bytes(entry.read_bytes().replace(np.float32(2).tobytes() * 4, bytes(16)))
    assert use_and_factor(model, folder) == ("written", 2)
    assert use_and_factor(model, folder) == ("hit", 2)


def test_a_damaged_shortcut_is_made_again(old_files, folder):
    load(old_files["damaged"], folder)
    (shortcut,) = folder.glob("*.file")
    whole = shortcut.read_bytes()

    for place in range(0, len(whole), 3):
        for damaged in whole[:place], flipped(whole, place):
            shortcut.write_bytes(damaged)
            assert use_and_factor(old_files["damaged"], folder) == ("hit", 2)
            assert shortcut.read_bytes() == whole


def test_a_model_needs_neither_its_file_nor_the_folder_once_it_is_loaded(model, folder):
    load(model, folder)
    session = load(model, folder)
    model.write_bytes(b"")
    shutil.rmtree(folder)

    assert runnel.Stream(session, "batch").push(X)[0][0, 0] == 2 * WIDTH


def test_streams_reuse_the_packed_weights_which_count_towards_no_limit(tmp_path, folder):
    model = save_model(tmp_path / "model.onnx", 2, width=8192)
    load(model, folder)
    session = load(model.read_bytes(), folder, memory_limit=WIDTH * 8192 * 4 // 2)

    assert runnel.Stream(session, "batch", quantum=1).push(X)[0][0, 0] == 2 * WIDTH


def test_a_folder_that_cannot_be_written_brings_only_a_warning(model):
    with pytest.warns(UserWarning, match="not cached: cannot write to .*: Not a directory"):
        assert use_and_factor(model, model / "cache") == ("failed", 2)


def start_loader(model, folder, **options):
    command = [Path(os.environ["RUNNEL_LIBRARY_DIR"], "runnel"), "info", model, "--cache", folder]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def test_a_write_that_fails_half_way_leaves_nothing(model, folder):
    limit = resource.RLIMIT_FSIZE, (WIDTH * WIDTH, WIDTH * WIDTH)
    with start_loader(model, folder, preexec_fn=lambda: resource.setrlimit(*limit)) as loader:
        assert b"not cached: cannot write to" in loader.communicate()[1]

    assert loader.returncode == 0
    assert [path.name for path in folder.rglob("*")] == ["drafts"]


def test_racing_writers_leave_one_sound_entry(tmp_path, folder):
    model = save_model(tmp_path / "model.onnx", 2, width=4096)
    loaders = [start_loader(model, folder) for _ in range(6)]

    assert [(each.communicate()[1], each.returncode) for each in loaders] == [(b"", 0)] * 6
    assert len(list(folder.glob("*.model"))) == 1
    assert not list(folder.glob("drafts/*"))
    assert use_and_factor(model, folder) == ("hit", 2)


def kill_a_writer(model, folder):
    """Whether it was caught with a draft."""
    shutil.rmtree(folder, ignore_errors=True)
    with start_loader(model, folder) as loader:
        while loader.poll() is None and not list(folder.glob("drafts/*")):
            pass
        loader.send_signal(signal.SIGKILL)
    return bool(list(folder.glob("drafts/*")))


def test_the_next_writer_removes_a_killed_ones_draft_but_no_living_ones(tmp_path, folder):
    model = save_model(tmp_path / "model.onnx", 2, width=32768)
    assert any(kill_a_writer(model, folder) for _ in range(20))

    with open(folder / "drafts" / "runnel-draft-living", "w") as living:
        fcntl.flock(living, fcntl.LOCK_EX)
        use, factor = use_and_factor(model, folder)
        assert use in ("written", "hit")
        assert factor == 2
        assert use_and_factor(model, folder, half_caches=True) == ("written", 2)

    assert [path.name for path in folder.glob("drafts/*")] == ["runnel-draft-living"]
