"""What the benchmark can time. A new workload is one more line in WORKLOADS."""

from dataclasses import dataclass
from functools import partial

from bench.cases import Case
from bench.models import download_text_encoder, export_classifier, export_text_encoder


@dataclass(frozen=True)
class Workload:
    """One data set of a case. Those that are not `default` run only when they are named."""

    name: str
    case: Case
    data_set: int = 0
    default: bool = True


_export_minilm = partial(export_text_encoder, "sentence-transformers/all-MiniLM-L6-v2")

MINILM = Case("minilm", partial(download_text_encoder, "Xenova/all-MiniLM-L6-v2"))
MINILM_TORCHSCRIPT = Case("minilm-torchscript", partial(_export_minilm, dynamo=False))
MINILM_DYNAMO = Case("minilm-dynamo", partial(_export_minilm, dynamo=True))
RESNET18 = Case("resnet18", partial(export_classifier, "timm/resnet18.a1_in1k"))
RESNET50 = Case("resnet50", partial(export_classifier, "timm/resnet50.a1_in1k"))

WORKLOADS = [
    Workload("minilm-16", MINILM),
    Workload("minilm-128", MINILM, data_set=1),
    Workload("resnet18", RESNET18),
    Workload("resnet50", RESNET50, default=False),
    Workload("minilm-torchscript-128", MINILM_TORCHSCRIPT, data_set=1, default=False),
    Workload("minilm-dynamo-128", MINILM_DYNAMO, data_set=1, default=False),
]
