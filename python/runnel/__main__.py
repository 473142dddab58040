"""Runs a program that was written for ONNX Runtime on Runnel, with no edit."""

import importlib.util
import os
import runpy
import sys

from runnel._stand_in import replace_onnxruntime

USAGE = f"""\
usage: python -m runnel SCRIPT [ARG ...]
       python -m runnel -m MODULE [ARG ...]

{__doc__}"""


def _refuse(message: str) -> None:
    print(f"python -m runnel: {message}", file=sys.stderr)
    sys.exit(2)


def _run_module(name: str) -> None:
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        _refuse(f'there is no module "{name}"')
    runpy.run_module(name, run_name="__main__", alter_sys=True)


def _run_script(path: str) -> None:
    if not os.path.exists(path):
        _refuse(f'there is no script "{path}"')

    # Python has put the working directory here, where a script expects its own folder.
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    runpy.run_path(path, run_name="__main__")


def main() -> None:
    replace_onnxruntime()
    match sys.argv[1:]:
        case ["-h" | "--help"]:
            print(USAGE)
        case ["-m", name, *arguments]:
            sys.argv[1:] = arguments
            _run_module(name)
        case [path, *arguments] if not path.startswith("-"):
            sys.argv[:] = path, *arguments
            _run_script(path)
        case _:
            _refuse(f"name a script or a module\n{USAGE}")


if __name__ == "__main__":
    main()
