"""Checks a port through its build of tests/ports/runner/.

Usage: python -m tests.ports.drive CHECK[,CHECK ...] COMMAND ...

COMMAND starts the runner, through an emulator if need be, and gets a file of jobs as a further
argument. All paths are relative to the repository's root, where it starts. The checks are:

    clip         the bundled detector, whole and streamed, which a build of few operators can do
    conformance  ONNX's suite
    streams      random graphs, streamed in several chunkings
    sizes        with a 32-bit size_t, shapes and files that it cannot hold are refused
    wrapping     nor does any operator take a number for one that is 2^32 less; this compares
                 with build/tests/port_runner
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import onnx

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/support"))

import detector  # noqa: E402
from oracle import reference_session, write_case  # noqa: E402

from tests.conformance import suite  # noqa: E402
from tests.conformance.cases import suite_folder  # noqa: E402
from tests.ports import oversized  # noqa: E402
from tests.runtime.stream.random_test import QUICK_COUNT, random_case  # noqa: E402

NEEDS_UTF8PROC = "it needs the utf8proc library, which this build leaves out"
ONNX_TOLERANCE = {"rtol": 1e-3, "atol": 1e-7}
STREAM_TOLERANCE = {"rtol": 1e-4, "atol": 1e-4}


@dataclass
class Runner:
    command: list
    scratch: Path

    def run(self, folders, axis="-"):
        """Each folder's message, which is None if it passed. A crash fails only its own case."""
        results = []
        while waiting := folders[len(results) :]:
            jobs = self.scratch / "jobs"
            jobs.write_text("".join(job_line(folder, axis) for folder in waiting))

            command = [*self.command, os.path.relpath(jobs, ROOT)]
            ended = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False)
            text = ended.stdout.decode(errors="replace")
            lines = re.findall(r"^(ok|FAIL) [^:\s]+:? *([^\r\n]*)", text, re.MULTILINE)
            if not lines and not results and len(waiting) > 1:
                sys.exit(f"{command} ended with {ended.returncode}, and checked nothing")

            results += [message if verdict == "FAIL" else None for verdict, message in lines]
            if len(lines) < len(waiting):
                results.append(f"the runner ended with {ended.returncode}")
            elif ended.returncode != 0:
                sys.exit(f"{command} ended with {ended.returncode}")
        return dict(zip(folders, results, strict=True))


def job_line(folder, axis):
    settings = folder / "data.json"
    allowed = ONNX_TOLERANCE | (json.loads(settings.read_text()) if settings.exists() else {})
    count = len(list(folder.glob("test_data_set_*")))
    return f"{os.path.relpath(folder, ROOT)} {count} {allowed['rtol']} {allowed['atol']} {axis}\n"


def report(what, results):
    failures = {folder: message for folder, message in results.items() if message is not None}
    for folder, message in failures.items():
        print(f"FAIL {folder.name}: {message}")
    print(f"{what}: {len(results) - len(failures)} of {len(results)} passed")
    return not failures


def write_signals(folder, model, signals):
    """The expected outputs are ONNX Runtime's, for each whole signal."""
    session = reference_session(model)
    data_sets = [(list(feeds.values()), session.run(None, feeds)) for feeds in signals]
    write_case(folder, model, data_sets, **STREAM_TOLERANCE)
    return folder


def check_clip(runner):
    signals = [{"audio": detector.clip_samples()[None]}]
    case = write_signals(runner.scratch / "clip", onnx.load(detector.MODEL), signals)
    is_right_whole = report("the clip, whole", runner.run([case]))
    return report("the clip, streamed", runner.run([case], "samples")) and is_right_whole


def check_conformance(runner):
    folder = suite_folder()
    cases = suite.list_cases(folder)
    results = runner.run([folder / case for case in sorted(cases)])
    by_name = {str(path.relative_to(folder)): message for path, message in results.items()}

    left_out = {case for case, message in by_name.items() if NEEDS_UTF8PROC in (message or "")}
    print(f"{len(left_out)} cases need utf8proc, which this build leaves out")
    return suite.report(cases, by_name, suite.read_exceptions(suite.EXCEPTIONS) | left_out)


def check_streams(runner):
    cases = []
    for seed in range(QUICK_COUNT):
        graph, signals = random_case(seed)
        cases.append(write_signals(runner.scratch / f"seed-{seed}", graph.model(), signals))
    return report("streams", runner.run(cases, "time"))


def check_sizes(runner):
    refusals = oversized.write_refusals(runner.scratch)
    results = runner.run(list(refusals))
    faults = {
        case: None if refusals[case] in (message or "") else message or "it was not refused"
        for case, message in results.items()
    }
    return report("oversized shapes and files", faults)


def outcome(message):
    if message is None:
        return "passes"
    if message.startswith("the runner ended"):
        return "crashes"
    return (
        "gives other results" if message.startswith('output "') and "differ" in message else "fails"
    )


def wrapping_fault(message, natively):
    cannot = re.search(f"too large to address|out of memory|{NEEDS_UTF8PROC}", message or "")
    if cannot or outcome(message) == outcome(natively) != "crashes":
        return None
    return f"it {outcome(message)} ({message}), but with 64 bits {outcome(natively)} ({natively})"


def check_wrapping(runner):
    originals = sorted(suite_folder().glob("node/*"))
    cases = oversized.write_enlarged(originals, runner.scratch / "enlarged")
    native = Runner([ROOT / "build/tests/port_runner"], runner.scratch).run(cases)
    faults = {case: wrapping_fault(said, native[case]) for case, said in runner.run(cases).items()}
    return report("numbers past 32 bits", faults)


CHECKS = {
    "sizes": check_sizes,
    "wrapping": check_wrapping,
    "clip": check_clip,
    "conformance": check_conformance,
    "streams": check_streams,
}


def main(names, *command):
    (ROOT / ".cache").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / ".cache") as scratch:
        runner = Runner(list(command), Path(scratch))
        verdicts = [CHECKS[name](runner) for name in names.split(",")]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
