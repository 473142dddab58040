"""What the benchmark can time, and which of it is set aside."""

import hashlib
import math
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
    case: str = ""  # if it differs from `name`
    data_set: int = 0
    published: bool = False
    in_means: bool = True  # the others are timed on one thread only
    larger: str = ""  # what data set 1 is, if the time per FLOP must hold there
    in_floats: str = ""  # the workload that this one was quantized from
    unsigned: bool = False  # whether its activations are quantized to unsigned bytes


def _quantized(name: str) -> list[Workload]:
    return [
        Workload(f"{name}-qdq", in_floats=name),
        Workload(f"{name}-qdq-u8", in_floats=name, unsigned=True),
    ]


BATCH = "batch 8"

# Runnel was tuned on these, or they have several forms, so that work on one would serve another.
PROFILED = [
    Workload("resnet18", larger=BATCH),
    Workload("resnet50", larger=BATCH),
    *_quantized("resnet50"),
    Workload("mobilenetv1"),
    *_quantized("mobilenetv1"),
    Workload("mobilenetv2", larger=BATCH),
    Workload("mobilenetv3-small", larger=BATCH),
    Workload("yolo"),
    *_quantized("yolo"),
    Workload("conv-gru", larger="10 times the frames"),
    Workload("lstm"),
    Workload("lstm-batch12"),
    Workload("yunet", published=True),
    Workload("ppocr-cls", published=True),
    Workload("dfn3-enc", published=True),
    Workload("magika", published=True),
    Workload("minilm-16", case="minilm"),
    Workload("minilm-128", case="minilm", data_set=1),
    Workload("minilm-int8"),
    Workload("whisper-tiny-encoder"),
    Workload("piper"),
    Workload("vit-b16"),
    Workload("distilgpt2-prefill", case="distilgpt2"),
    Workload("distilgpt2-decode", case="distilgpt2-past"),
    Workload("int4-decode", case="int4-decoder-level4"),
]

# Those that are set aside are drawn from these.
CANDIDATES = [
    Workload("ssdlite"),
    Workload("deeplabv3"),
    Workload("segformer"),
    Workload("unet"),
    Workload("unet3d"),
    Workload("r3d"),
    Workload("espcn"),
    Workload("esrgan-compact"),
    Workload("diffusion-block"),
    Workload("dit-blocks"),
    Workload("shufflenetv2"),
    Workload("efficientnet-b0"),
    Workload("squeezenet"),
    Workload("regnet-y"),
    Workload("densenet121"),
    Workload("convnext-tiny"),
    Workload("swin-tiny"),
    Workload("mobilevit"),
    Workload("mpnet"),
    Workload("modernbert"),
    Workload("fastconformer"),
    Workload("w2v-conformer"),
    Workload("ecapa-tdnn"),
    Workload("x-vector"),
    Workload("hifigan"),
    Workload("encodec-decoder"),
    Workload("dlrm"),
    Workload("graphsage"),
    Workload("random-forest"),
    Workload("boosted-trees"),
]

# One Relu, whose time is that of the call from Python and of the engine's own set-up.
ONE_NODE = Workload("one-node", in_means=False)

WORKLOADS = [
    *PROFILED,
    *CANDIDATES,
    # Each of these is one step of a stream.
    Workload("silero-vad", published=True, in_means=False),
    Workload("gtcrn-stream", published=True, in_means=False),
    ONE_NODE,
]
BY_NAME = {workload.name: workload for workload in WORKLOADS}
WIDE_SET = {workload.name for workload in WORKLOADS if workload.in_means}


def _draw_quarter() -> set[str]:
    """The candidates whose names have the lowest digests, so that no result plays a part."""
    names = [workload.name for workload in CANDIDATES]
    names.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    return set(names[: math.ceil(len(WIDE_SET) / 4)])


# Nobody profiles these or tunes for them, so their mean predicts that of a user's own models.
SET_ASIDE = _draw_quarter()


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
