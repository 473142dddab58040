"""What this release adds to the public names of the Python package, without their bodies."""

from dataclasses import dataclass


@dataclass(kw_only=True)
class SessionOptions:
    map_files: bool = False
    cache_folder: str | None = None
    half_caches: bool = False
    thread_pool: "ThreadPool | None" = None
    variant: str | None = None
    device: str | None = None


class ThreadPool:
    def __init__(self, threads=0): ...


class Tokenizer:
    def __init__(self, path): ...
    @property
    def size(self): ...
    def token_to_id(self, token): ...
    def id_to_token(self, id): ...
    def is_special(self, id): ...
    def encode(self, text, pair=None, *, special=True, max_length=None, truncate=True): ...
    def encode_with_offsets(
        self, text, pair=None, *, special=True, max_length=None, truncate=True
    ): ...
    def decode(self, ids, *, special=False): ...


class Detokenizer:
    def __init__(self, tokenizer, *, special=False): ...
    def push(self, ids): ...
    def flush(self): ...


class Encoding:
    ids: list[int]
    types: list[int]
    texts: list[int | None]
    offsets: list[tuple[int, int]]
    cut_count: int


class ChatTemplate:
    def __init__(self, path): ...
    def render(self, messages, *, add_generation_prompt=False, **variables): ...


class Decoder:
    def __init__(self, session, state=None): ...
    def run(self, output_names, input_feed, run_options=None): ...
    def cut(self, length): ...
    def reset(self): ...


class InferenceSession:
    @property
    def cache_use(self): ...
    def get_overridable_initializers(self): ...
    def run_on_device(self, output_names, input_feed, run_options=None): ...
    @property
    def device(self): ...
    def predict(self, data, *, sample_rate=None, top_k=None, threshold=None): ...
    def draw(self, data, *, top_k=None, threshold=None): ...


@dataclass(frozen=True, kw_only=True)
class Label:
    name: str | None
    score: float
    index: int
    output: str
    row: int
    seconds: float | None


@dataclass(frozen=True, kw_only=True)
class Segment:
    start: float
    end: float
    output: str


def convert_sound(samples, sample_rate, new_rate, *, channels=1): ...


class Processor:
    def __init__(
        self,
        model,
        axis=(),
        *,
        sample_rate=None,
        model_rate=None,
        inputs=None,
        length_input=(),
        dims=None,
        state=None,
        windows=None,
        capacity=None,
        spread=False,
        threads=None,
        time_limit=None,
    ): ...
    @property
    def latency(self): ...
    @property
    def input_channels(self): ...
    @property
    def output_channels(self): ...
    def run(self, block): ...
    def flush(self): ...
    def set_input(self, name, value): ...
    def reset(self): ...
    def copy(self): ...


class StreamOutput:
    steady_lookahead: int | None


class Stream:
    def set_input(self, name, value): ...
    def pull(self, frames): ...
    def chunks(self, frames): ...


def replace_onnxruntime(): ...


class Phrase:
    start: float
    end: float
    text: str


class Transcript:
    text: str
    language: str | None
    phrases: list


class TextGenerator:
    def __init__(self, path, sess_options=None): ...
    def generate(self, prompt, **options): ...
    def stream(self, prompt, **options): ...
    def cancel(self): ...
    def copy(self): ...
    @property
    def result(self): ...


class Generated:
    text: str
    tokens: list[int]
    prompt_tokens: int
    reused_tokens: int
    end: str | None


class Embedder:
    def __init__(self, path, sess_options=None, *, prompt=None): ...
    def embed(self, texts): ...


class Transcriber:
    def __init__(self, path, sess_options=None): ...
    def transcribe(
        self,
        samples,
        sample_rate,
        *,
        language=None,
        translate=False,
        timestamps=False,
        progress=None,
    ): ...
    def cancel(self): ...
    def copy(self): ...


@dataclass(frozen=True, kw_only=True)
class Box:
    name: str | None
    score: float
    index: int
    output: str
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, kw_only=True)
class ClassShare:
    name: str | None
    share: float
    index: int


@dataclass(frozen=True, kw_only=True)
class Mask:
    classes: object
    shares: list[ClassShare]
    output: str


class TableScorer:
    def __init__(self, model, sess_options=None): ...
    def score(self, table, *, columns=(), keep=(), decimal=None, format=None, output=None): ...


class Device:
    name: str
    description: str
    memory: int


def devices(): ...


class RunnelError(Exception): ...


class DeviceError(RunnelError): ...


class Tensor:
    def __init__(self, value, device="cpu", dtype=None): ...
    @classmethod
    def zeros(cls, shape, device="cpu", dtype=None): ...
    @property
    def device(self): ...
    @property
    def dtype(self): ...
    @property
    def shape(self): ...
    def to(self, device=None, dtype=None): ...
    def numpy(self): ...
    def reshape(self, shape): ...
    def sum(self, axis=None, keepdims=False): ...
    def mean(self, axis=None, keepdims=False): ...
    def max(self, axis=None, keepdims=False): ...
    def min(self, axis=None, keepdims=False): ...
