"""Whole jobs, in which a model's outputs feed back into it or into another model.

Each returns a sentence on what happened, or raises ZooError. They import `transformers` and the
voice only when they run, since that takes seconds.
"""

import re
from collections.abc import Callable

import numpy as np
import soundfile

from models.zoo.catalog import NOISE_BOUND, ZooError, find_entry, prepared_case
from models.zoo.decoding import next_past, step_inputs
from models.zoo.noise import nudged_results
from models.zoo.reference import Array, Reference
from models.zoo.runnel import Runnel

Engine = type[Runnel] | type[Reference]

GREEDY_TOKENS = 50
LONGEST_TRANSCRIPT = 64
SPECTROGRAM_WINDOW = 1024


def greedy_decoding() -> str:
    ours, theirs = _decode_greedily(Runnel), _decode_greedily(Reference)
    if ours != theirs:
        raise ZooError(f"Runnel chose the tokens {ours}, and the reference {theirs}")
    return f"distilgpt2 chose the reference's {len(ours)} tokens, {len(set(ours))} of them distinct"


def transcription() -> str:
    features = prepared_case("whisper-tiny-encoder").inputs(0)["input_features"]

    ours, theirs = _transcribe(Runnel, features), _transcribe(Reference, features)
    if ours != theirs or not ours:
        raise ZooError(f'Runnel heard "{ours}", and the reference "{theirs}"')
    return f'Whisper heard "{ours}", as in the reference'


def read_back() -> str:
    """Both the speaking and the listening are Runnel's."""
    from transformers import AutoFeatureExtractor

    from models.zoo import voice
    from models.zoo.samples import SENTENCES

    piper, text = prepared_case("piper"), SENTENCES[2]
    path = piper.folder / "spoken.wav"
    sound = Runnel(piper.model).run(voice.voice_inputs(text))["output"]
    soundfile.write(path, sound.ravel(), voice.voice_config().sample_rate)

    clip = voice.to_recognizer_rate(*soundfile.read(path))
    extractor = AutoFeatureExtractor.from_pretrained(find_entry("whisper-tiny-encoder").source)
    features = extractor(clip, sampling_rate=voice.RECOGNIZER_RATE, return_tensors="np")

    heard = _transcribe(Runnel, features.input_features)
    if _words(heard) != _words(text):
        raise ZooError(f'Piper was to say "{text}" in {path}, but Whisper heard "{heard}"')
    return f'Piper wrote {path}, in which Whisper heard "{heard}"'


def spectrogram() -> str:
    """Rounding moves Kokoro's waveform too far for that to show much; its spectrum moves less."""
    case = prepared_case("kokoro")
    runnel = Runnel(case.model)

    noise = max(
        _spectral_distance(nudged["waveform"], plain["waveform"])
        for nudged, plain in nudged_results(case)
    )
    error = max(
        _spectral_distance(runnel.run(case.inputs(n))["waveform"], case.outputs(n)["waveform"])
        for n in case.data_sets
    )

    finding = f"Kokoro's spectrogram is {error:.1%} from the reference's; the noise is {noise:.1%}"
    if not error <= NOISE_BOUND * noise:
        raise ZooError(finding)
    return finding


TASKS: dict[str, Callable[[], str]] = {
    "greedy-decoding": greedy_decoding,
    "transcription": transcription,
    "read-back": read_back,
    "spectrogram": spectrogram,
}


def _decode_greedily(engine: Engine) -> list[int]:
    """Continues the 128-token prompt, on the keys and values that this engine itself computed."""
    case = prepared_case("distilgpt2-past")
    model, inputs = engine(case.model), case.inputs(1)

    tokens = []
    for _ in range(GREEDY_TOKENS):
        outputs = model.run(inputs)
        tokens.append(int(outputs["logits"][0, -1].argmax()))
        inputs = step_inputs(np.array([tokens[-1:]]), next_past(outputs))
    return tokens


def _transcribe(engine: Engine, features: Array) -> str:
    from transformers import AutoTokenizer

    source = find_entry("whisper-tiny-decoder").source
    tokenizer = AutoTokenizer.from_pretrained(source, language="en", task="transcribe")
    encoder = engine(prepared_case("whisper-tiny-encoder").model)
    decoder = engine(prepared_case("whisper-tiny-decoder").model)

    states = encoder.run({"input_features": features})["last_hidden_state"]
    tokens = list(tokenizer.prefix_tokens)
    while tokens[-1] != tokenizer.eos_token_id and len(tokens) < LONGEST_TRANSCRIPT:
        outputs = decoder.run({"input_ids": np.array([tokens]), "encoder_hidden_states": states})
        tokens.append(int(outputs["logits"][0, -1].argmax()))
    return tokenizer.decode(tokens, skip_special_tokens=True).strip()


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _spectral_distance(actual: Array, expected: Array) -> float:
    """The norm of the difference between two magnitude spectrograms, over the expected one's."""
    from scipy.signal import stft

    if actual.shape != expected.shape:
        raise ZooError(f"the waveform has shape {actual.shape}, not {expected.shape}")

    ours, theirs = (np.abs(stft(x, nperseg=SPECTROGRAM_WINDOW)[2]) for x in (actual, expected))
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
