"""Whole jobs, in which a model's outputs feed back into it or into another model.

Each returns a sentence on what happened, or raises ZooError. They import `transformers` and the
voice only when they run, since that takes seconds.
"""

import re
from collections.abc import Callable

import numpy as np
import soundfile

from models.zoo.catalog import ZooError, find_entry, prepared_case, read_catalog
from models.zoo.decoding import DECODED_TOKENS, PAST, next_past, next_states, step_inputs
from models.zoo.generation import compare_generation
from models.zoo.gradient import compare_gradients
from models.zoo.reference import Array, Arrays, Reference, distance
from models.zoo.runnel import Runnel

Engine = type[Runnel] | type[Reference]

# After a longer prompt, distilgpt2 soon repeats a few tokens.
PROMPT_TOKENS = 16
GREEDY_TOKENS = 50
LONGEST_TRANSCRIPT = 64


def greedy_decoding() -> str:
    ours, theirs = _decode_greedily(Runnel), _decode_greedily(Reference)
    if ours != theirs:
        raise ZooError(f"Runnel chose the tokens {ours}, and the reference {theirs}")
    return f"distilgpt2 chose the reference's {len(ours)} tokens, {len(set(ours))} of them distinct"


def own_caches() -> str:
    """The builder's models, on the caches and states that Runnel itself gave a token earlier."""
    entries = [entry for entry in read_catalog().values() if entry.recipe == "genai.decoder"]
    for entry in entries:
        case = prepared_case(entry.name)
        model = Runnel(case.model)

        states: Arrays = {}
        for step in range(1 + DECODED_TOKENS):
            outputs = model.run(case.inputs(step) | states)
            if (error := distance(outputs, case.outputs(step))) > case.tolerance:
                raise ZooError(f"{entry.name} is {error:.1e} away at step {step}")
            states = next_states(outputs)
    return f"{len(entries)} language models kept to the reference on their own caches"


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


TASKS: dict[str, Callable[[], str]] = {
    "greedy-decoding": greedy_decoding,
    "own-caches": own_caches,
    "generation": compare_generation,
    "transcription": transcription,
    "read-back": read_back,
    "gradient": compare_gradients,
}


def _decode_greedily(engine: Engine) -> list[int]:
    """Continues a prompt, on the keys and values that this engine itself computed."""
    case = prepared_case("distilgpt2-past")
    model, prefill = engine(case.model), case.inputs(1)

    no_past = {name: array for name, array in prefill.items() if name.startswith(PAST)}
    inputs = step_inputs(prefill["input_ids"][:, :PROMPT_TOKENS], no_past)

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

    text = tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    return text.strip()


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
