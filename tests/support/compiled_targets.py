"""Building the program of `runnel compile --main` for each target, and running it there."""

import json
import re
import subprocess
from dataclasses import dataclass

from build_folder import ROOT

BOARD = ROOT / "tests/ports/cortex_m"
BOARD_STACK = 16 * 1024
WARNINGS = ("-Wall", "-Wextra", "-Werror")


@dataclass
class Toolchain:
    compiler: tuple
    emulator: tuple = ()
    tools: str = ""  # what `size` and `nm` are prefixed with


AARCH64 = Toolchain(
    ("aarch64-linux-gnu-gcc", "-O2", "-static"),
    ("qemu-aarch64", "-cpu", "max"),
    "aarch64-linux-gnu-",
)
TOOLCHAINS = {
    "scalar": Toolchain(("cc", "-O2")),
    "avx2": Toolchain(("cc", "-O2")),
    "neon": AARCH64,
    "neon-dot": AARCH64,
    "neon-i8mm": AARCH64,
    "armv7": Toolchain(
        ("arm-linux-gnueabihf-gcc", "-O2", "-mfpu=neon", "-static"),
        ("qemu-arm", "-cpu", "cortex-a8"),
        "arm-linux-gnueabihf-",
    ),
    "wasm": Toolchain(
        (
            *("clang-19", "--target=wasm32-wasi", "-msimd128", "-mbulk-memory", "-Oz"),
            "-Wl,-s,-z,stack-size=262144",
        ),
        ("node", "--no-warnings", ROOT / "scripts/ports/run_wasi.mjs"),
        "llvm-",
    ),
    "cortex-m": Toolchain(
        (
            *("arm-none-eabi-gcc", "-mcpu=cortex-m7", "-mfloat-abi=hard", "-Os"),
            *("--specs=picolibc.specs", "--oslib=semihost", "--crt0=hosted"),
        ),
        (
            *("qemu-system-arm", "-machine", "mps2-an500", "-nographic", "-monitor", "none"),
            *("-semihosting-config", "enable=on", "-kernel"),
        ),
        "arm-none-eabi-",
    ),
}


def call(*words, **options):
    result = subprocess.run(words, capture_output=True, timeout=600, check=False, **options)
    assert result.returncode == 0, (result.stderr + result.stdout).decode(errors="replace")[:4000]
    return result


def board_options(ram):
    """The link fails unless the data, the heap and the stack fit in so many bytes."""
    sizes = {"flash": 0, "flash_size": 4 << 20, "ram": 0x2000_0000, "ram_size": ram}
    sizes["stack_size"] = BOARD_STACK
    return [BOARD / "board.c", *(f"-Wl,--defsym=__{name}={size}" for name, size in sizes.items())]


class Program:
    """A model that is compiled and built. `ram` is what a board has."""

    def __init__(self, shell, target, model, *flags, ram=4 << 20):
        self.target, self.toolchain = target, TOOLCHAINS[target]
        self.folder = shell.folder / target
        words = "-o", self.folder, "--name=it", "--target", target, "--main", "--json", *flags
        self.report = json.loads(shell("compile", model, *words).stdout)

        compiler = [*self.toolchain.compiler, *WARNINGS]
        is_board = target == "cortex-m"
        before = ["-include", BOARD / "board.h"] if is_board else []
        objects = [word for word in compiler if not word.startswith("-Wl")]
        call(*objects, "-c", "it.c", cwd=self.folder)
        call(*objects, *before, "-c", "it_main.c", cwd=self.folder)

        parts = ["it.o", "it_main.o", "it_weights.c", *(board_options(ram) if is_board else [])]
        call(*compiler, *parts, "-lm", "-o", "program", cwd=self.folder)
        self.stack = None

    def size_beside_weights(self):
        """With what the model takes from the C library, where that is linked statically."""
        if self.target == "wasm":
            self.link_alone("-Wl,--no-entry,--compress-relocations", keep="-Wl,--export=")
            call("wasm-opt", "--all-features", "-Oz", "alone", "-o", "alone", cwd=self.folder)
            return (self.folder / "alone").stat().st_size - self.report["weight_bytes"]

        if self.target == "cortex-m":
            self.link_alone("-Wl,-e,it_init,--defsym=__flash_size=0x400000", keep="-u")
        program = self.folder / ("alone" if self.target == "cortex-m" else "program")
        text, data = call(f"{self.toolchain.tools}size", program).stdout.split()[6:8]
        return int(text) + int(data) - self.report["weight_bytes"]

    def link_alone(self, options, keep):
        """Without the test's `main`, which would bring stdio."""
        functions = set(re.findall(r"\bit_\w+(?=\()", (self.folder / "it.h").read_text()))
        assert "it_run" in functions

        words = ["-nostartfiles", options, *(keep + name for name in functions)]
        parts = ["it.o", "it_weights.c", "-lm"]
        call(*self.toolchain.compiler, *words, *parts, "-o", "alone", cwd=self.folder)

    def needed_symbols(self):
        return call(f"{self.toolchain.tools}nm", "-u", self.folder / "it.o").stdout.decode()

    def run(self, data):
        words = [*self.toolchain.emulator, self.folder / "program"]
        if self.target != "cortex-m":
            return call(*words, input=data).stdout

        (self.folder / "input.raw").write_bytes(data)
        result = call(*words, cwd=self.folder, stdin=subprocess.DEVNULL)
        self.stack = int(re.search(rb"stack: (\d+)", result.stdout + result.stderr)[1])
        assert self.stack < BOARD_STACK
        return (self.folder / "output.raw").read_bytes()
