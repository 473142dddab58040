"""The functions of runnel/transcribe.h, without their prefix."""

from typing import type_check_only

from runnel._native.cards import Card
from runnel._native.engine import Options, Tensor

@type_check_only
class SpeechModel: ...

@type_check_only
class Transcriber: ...

def create_model(card: Card, options: Options, /) -> SpeechModel: ...
def create(model: SpeechModel, /) -> Transcriber: ...
def start(
    transcriber: Transcriber,
    samples: Tensor,
    sample_rate: int,
    language: bytes | None,
    translates: bool,
    wants_times: bool,
    /,
) -> None:
    """The caller keeps the samples alive while it advances."""

def advance(transcriber: Transcriber, /) -> tuple[float, float, bool]:
    """The seconds that are done, all seconds, and whether the transcript is complete."""

def result(
    transcriber: Transcriber, /
) -> tuple[str, str | None, list[tuple[float, float, str]]]: ...
def set_cancelled(transcriber: Transcriber, cancelled: bool, /) -> None: ...
