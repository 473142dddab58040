"""What the benchmark can time. A new workload is one more line in WORKLOADS."""

from dataclasses import dataclass

from models.zoo.case import Case
from models.zoo.catalog import find_case


@dataclass(frozen=True)
class Workload:
    """One data set of a case. Those that are not `default` run only when they are named."""

    name: str
    case: Case
    data_set: int = 0
    default: bool = True


MINILM = find_case("minilm")
MINILM_TORCHSCRIPT = find_case("minilm-torchscript")
MINILM_DYNAMO = find_case("minilm-dynamo")
RESNET18 = find_case("resnet18")
RESNET50 = find_case("resnet50")

WORKLOADS = [
    Workload("minilm-16", MINILM),
    Workload("minilm-128", MINILM, data_set=1),
    Workload("resnet18", RESNET18),
    Workload("resnet50", RESNET50, default=False),
    Workload("minilm-torchscript-128", MINILM_TORCHSCRIPT, data_set=1, default=False),
    Workload("minilm-dynamo-128", MINILM_DYNAMO, data_set=1, default=False),
]
