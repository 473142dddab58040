"""Building what `runnel compile` writes, calling it, and comparing its bits with the library's."""

import ctypes
import json
import math
import re
import subprocess
from dataclasses import dataclass

import numpy as np
from streams import save_feeds

OK, UNSUPPORTED, BAD_INPUT, LIMIT = 0, 2, 3, 5
GUARD = 64
LITTER = 0xA5
STRICT = ("-std=c11", "-Wall", "-Wextra", "-Werror")
PORT = re.compile(
    r'^/\* "(.*?)": (frames of |a static )?(\w+) \[(.*?)\].*?\n'
    r"#define \w+?_(INPUT|OUTPUT)_\w+ (\d+)",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Port:
    """As the header's comments describe it."""

    index: int
    name: str
    has_frames: bool
    dtype: np.dtype
    shape: tuple


def storage_of(dtype):
    """What NumPy has no type for is compared as bytes."""
    return np.dtype({"bfloat16": "uint16"}.get(dtype, dtype if hasattr(np, dtype) else "uint8"))


def read_ports(header, side):
    return [
        Port(
            int(index),
            re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), name.encode()).decode(),
            kind == "frames of ",
            storage_of(dtype),
            tuple(map(int, shape.split(", "))) if shape else (),
        )
        for name, kind, dtype, shape, own_side, index in PORT.findall(header)
        if own_side == side
    ]


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


class Memory:
    """Littered and unaligned, with bytes on either side that must stay as they are."""

    def __init__(self, size):
        self.whole = np.full(size + 2 * GUARD + 1, LITTER, np.uint8)
        self.bytes = self.whole[GUARD + 1 : -GUARD]

    def check(self):
        assert (self.whole[: GUARD + 1] == LITTER).all()
        assert (self.whole[-GUARD:] == LITTER).all()


def build_library(folder, name, is_optimized):
    """Without optimization, it builds in a quarter of the time."""
    source = folder / f"{name}.c"
    if not is_optimized:
        source = folder / "unoptimized.c"
        text = (folder / f"{name}.c").read_text()
        source.write_text(text.replace("#ifndef __OPTIMIZE__", "#if 0"))

    library = folder / f"lib{name}.so"
    options = [*STRICT, "-O2" if is_optimized else "-O0", "-shared", "-fPIC", "-Wl,-z,defs"]
    words = ["cc", *options, source, folder / f"{name}_weights.c", "-o", library, "-lm"]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[:4000]

    undefined = subprocess.run(["nm", "-u", library], capture_output=True, text=True, check=True)
    assert not re.search(r"alloc|free|printf|qsort|pthread", undefined.stdout), undefined.stdout
    return library


class Compiled:
    """A compiled model that has been through its `init`."""

    count = 0

    def __init__(self, shell, model, *flags, is_optimized=False):
        Compiled.count += 1
        self.folder = shell.folder / f"compiled{Compiled.count}"
        result = shell("compile", model, "-o", self.folder, "--name=it", "--json", *flags)
        self.report = json.loads(result.stdout)

        header = (self.folder / "it.h").read_text()
        self.inputs, self.outputs = read_ports(header, "INPUT"), read_ports(header, "OUTPUT")
        self.library = ctypes.CDLL(str(build_library(self.folder, "it", is_optimized)))
        self.state = Memory(self.report["state_bytes"])
        self.scratch = Memory(self.report["scratch_bytes"])
        assert self.call("init", address(self.scratch.bytes)) == OK

    def call(self, name, *arguments):
        """The scratch must hold nothing between calls."""
        self.scratch.bytes[:] = LITTER
        status = getattr(self.library, f"it_{name}")(address(self.state.bytes), *arguments)
        self.state.check()
        self.scratch.check()
        return status

    def dim_flags(self):
        return [f"--dim={name}={size}" for name, size in self.report["dims"].items()]

    def run(self, feeds, sizes=(), status=OK):
        arrays = [np.ascontiguousarray(feeds[port.name]) for port in self.inputs]
        rooms = [np.empty(port.shape, port.dtype) for port in self.outputs]
        arguments = *map(ctypes.c_int64, sizes), *map(address, arrays + rooms)
        assert self.call("run", *arguments) == status
        if not hasattr(self.library, "it_output_shape") or status != OK:
            return {port.name: room for port, room in zip(self.outputs, rooms, strict=True)}

        results = {}
        for port, room in zip(self.outputs, rooms, strict=True):
            shape = np.zeros(16, np.int64)
            shape = shape[: self.call("output_shape", port.index, address(shape))]
            results[port.name] = room.ravel()[: math.prod(shape)].reshape(shape)
        return results

    def push(self, port, frames, status=OK):
        taken = ctypes.c_size_t()
        count = ctypes.c_size_t(len(frames))
        assert self.call("push", port.index, address(frames), count, ctypes.byref(taken)) == status
        return taken.value

    def pull(self, port, capacity=64):
        room, pulled = np.empty((capacity, *port.shape), port.dtype), ctypes.c_size_t()
        arguments = address(room), ctypes.c_size_t(capacity), ctypes.byref(pulled)
        assert self.call("pull", port.index, *arguments) == OK
        return room[: pulled.value]

    def drain(self, results):
        count = 0
        for port in self.outputs:
            while len(frames := self.pull(port)):
                results[port.name].append(frames)
                count += len(frames)
        return count

    def stream(self, signals, rng, longest_push=20):
        """Takes and gives arrays that have time as their first axis. Pushes have random lengths."""
        self.call("reset")
        left = {
            port.index: (port, np.ascontiguousarray(signals[port.name]))
            for port in self.inputs
            if port.has_frames
        }
        results = {port.name: [np.empty((0, *port.shape), port.dtype)] for port in self.outputs}

        while any(len(frames) for _, frames in left.values()):
            moved = 0
            for index, (port, frames) in left.items():
                taken = self.push(port, frames[: rng.integers(1, longest_push + 1)])
                left[index] = port, frames[taken:]
                moved += taken
            assert self.drain(results) + moved > 0

        assert self.call("flush") == OK
        while self.drain(results):
            pass
        return {name: np.concatenate(parts) for name, parts in results.items()}


def assert_same_bits(actual, expected):
    """A NaN's sign and payload follow the order in which a compiler puts operands."""
    assert set(actual) == set(expected)

    for name, array in expected.items():
        own = actual[name]
        assert own.shape == array.shape, name
        if array.dtype.kind == "f":
            own, array = (np.where(np.isnan(each), np.nan, each) for each in (own, array))
        assert own.tobytes() == array.tobytes(), f"{name}: {own} is not {array}"


def check_whole(shell, model, feeds, *flags, **options):
    """Compiles for the shapes of `feeds`."""
    words = model, "-i", save_feeds(shell, feeds), *flags
    compiled = Compiled(shell, *words, **options)
    expected = shell.outputs(*words, *compiled.dim_flags(), "--threads=1")

    for _ in range(2):
        assert_same_bits(compiled.run(feeds), expected)
    return compiled


def check_sized(shell, model, data_sets, *flags, **options):
    """Each data set is feeds and the sizes of their symbols, in the order that the inputs have."""
    symbols = data_sets[0][1]
    largest = [f"--largest={s}={max(sizes[s] for _, sizes in data_sets)}" for s in symbols]
    compiled = Compiled(shell, model, *largest, *flags, **options)

    for feeds, sizes in data_sets:
        expected = shell.outputs(model, "-i", save_feeds(shell, feeds), "--threads=1", *flags)
        assert_same_bits(compiled.run(feeds, sizes.values()), expected)
    return compiled


def time_first(array, port):
    """The library's frames, put together along the axis that the frame lacks."""
    if array.shape == port.shape:
        return [array[None]]
    moved = (np.moveaxis(array, axis, 0) for axis in range(array.ndim))
    return [frames for frames in moved if frames.shape[1:] == port.shape]


def check_streamed(shell, model, signals, axes, *flags, **options):
    """`axes` has the time axis of each streamed input. Signals share their static inputs."""
    compiled = Compiled(shell, model, "-i", save_feeds(shell, signals[0]), *flags, **options)
    rng = np.random.default_rng(0)

    for feeds, longest_push in zip(signals, [20, 1, 700] * len(signals), strict=False):
        frames = {name: np.moveaxis(feeds[name], axis, 0) for name, axis in axes.items()}
        actual = compiled.stream(frames, rng, longest_push)
        words = model, "-i", save_feeds(shell, feeds), *flags
        expected = shell.outputs(*words, command="stream")

        assert set(actual) == set(expected)
        for port in compiled.outputs:
            own, candidates = actual[port.name], time_first(expected[port.name], port)
            matches = [each for each in candidates if np.array_equal(each, own, equal_nan=True)]
            assert_same_bits({port.name: own}, {port.name: (matches or candidates)[0]})
    return compiled
