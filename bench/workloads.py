"""What the benchmark can time, and its targets. A new workload is one more line in WORKLOADS."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from bench.engines import BenchError
from bench.large_graphs import SHAPE, Builder
from models.zoo.case import Case
from models.zoo.catalog import find_case
from models.zoo.reference import Arrays


@dataclass(frozen=True)
class Workload:
    """One data set of a case, which is the zoo's unless it is `published` by others."""

    name: str
    target: float | None  # the least that ONNX Runtime's time over ours should be
    case: str = ""  # if it differs from `name`
    data_set: int = 0
    published: bool = False
    one_thread: bool = False
    in_means: bool = True
    larger: str = ""  # what data set 1 is, if the time per FLOP must hold there


BATCH = "batch 8"

WORKLOADS = [
    Workload("resnet18", 1.4, larger=BATCH),
    Workload("resnet50", 1.2, larger=BATCH),
    Workload("mobilenetv2", 1.2, larger=BATCH),
    Workload("mobilenetv3-small", 1.5, larger=BATCH),
    Workload("conv-gru", 1.5, larger="10 times the frames"),
    Workload("yunet", 1.5, published=True),
    Workload("ppocr-cls", 1.5, published=True),
    Workload("dfn3-enc", 1.5, published=True),
    Workload("magika", 1.5, published=True),
    Workload("minilm-16", 1.2, case="minilm"),
    Workload("minilm-128", 1.2, case="minilm", data_set=1),
    Workload("whisper-tiny-encoder", 1.2),
    Workload("piper", 1.2),
    Workload("vit-b16", 1.05),
    Workload("distilgpt2-prefill", 1.05, case="distilgpt2"),
    Workload("distilgpt2-decode", 1.05, case="distilgpt2-past"),
    Workload("minilm-int8", 1.05),
    Workload("int4-decode", 1.05, case="int4-decoder"),
    Workload("silero-vad", 2.5, published=True, one_thread=True),
    Workload("gtcrn-stream", 2.5, published=True, one_thread=True),
    Workload("resnet50-qdq", 1.0, in_means=False),
    # One Relu, whose time is that of the call from Python and of the engine's own set-up.
    Workload("one-node", None, one_thread=True, in_means=False),
]
BY_NAME = {workload.name: workload for workload in WORKLOADS}
ONE_NODE = BY_NAME["one-node"]


def _make_one_node(path: Path) -> list[Arrays]:
    g = Builder()
    onnx.save(g.model(g.node("Relu", "x")), path)
    return [{"x": np.ones(SHAPE, np.float32)}]


def prepare_folder(workload: Workload, published_cases: Path | None) -> Path:
    """The workload's case, in ONNX's test layout. The zoo's are fetched or exported if need be."""
    name = workload.case or workload.name
    if not workload.published:
        case = Case(name, _make_one_node) if workload is ONE_NODE else find_case(name)
        case.prepare()
        return case.folder

    if published_cases is None:
        raise BenchError(f"{name} needs --cases: docs/benchmark.md says where to get it")
    if not (published_cases / name / "model.onnx").is_file():
        raise BenchError(f"{published_cases} has no {name}/model.onnx")
    return published_cases / name
