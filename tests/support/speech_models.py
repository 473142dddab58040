"""Tiny models of speech, whose transcripts follow from the sound by rules that a test can state."""

import numpy as np
from graphs import Graph
from language_models import byte_tokenizer, name_output, save_folder, token_input

RATE = 16000

CONTROLS = ["endoftext", "startoftranscript", "en", "de", "translate", "transcribe", "notimestamps"]
WINDOW_SECONDS, TIME_STEP = 2, 0.02
LOW, MIDDLE, HIGH = TONES = 500, 1700, 4200


def tones(*stretches):
    """Each stretch is a pitch, or 0 for silence, and its seconds."""
    times = [(hz, np.arange(round(seconds * RATE)) / RATE) for hz, seconds in stretches]
    return np.concatenate([0.5 * np.sin(2 * np.pi * hz * time) for hz, time in times])


class Whisper:
    """What it says of a window depends on the tone at its start, and on the token before."""

    def __init__(self):
        self.tokenizer = byte_tokenizer()
        self.tokenizer.add_special_tokens([f"<|{name}|>" for name in CONTROLS])
        self.first_time = self.tokenizer.get_vocab_size()

        size = self.first_time + round(WINDOW_SECONDS / TIME_STEP) + 1
        self.scores = np.zeros((len(TONES), size, size), np.float32)
        self.scores[:, :, self.first_time :] = -20
        self.scores[:, :, self.ids("<|endoftext|>")] = 1
        self.leanings = np.zeros((size, size), np.float32)

    def ids(self, *pieces):
        """A piece is text, or a time in seconds."""
        return [
            token
            for piece in pieces
            for token in (
                self.tokenizer.encode(piece).ids
                if isinstance(piece, str)
                else [self.first_time + round(piece / TIME_STEP)]
            )
        ]

    def say(self, tone, *pieces, score=10):
        """Makes each of these tokens follow the one before it."""
        tokens = self.ids(*pieces)
        self.scores[TONES.index(tone), tokens[:-1], tokens[1:]] = score
        return self

    def lean(self, earlier, towards):
        """Favours a token a little, anywhere after another."""
        self.leanings[self.ids(earlier), self.ids(towards)] = 0.5
        return self

    def save(self, folder, **settings):
        encoder = Graph()
        shape = [1, len(TONES), WINDOW_SECONDS * 100]
        features = encoder.input(np.float32(0), shape, "input_features")
        start = encoder.Gather(features, np.int64([5]), axis=2)
        name_output(encoder, encoder.Transpose(start, perm=[0, 2, 1]), "last_hidden_state")

        g = Graph()
        tokens = token_input(g, "input_ids")
        bands = g.input(np.float32(0), [1, 1, len(TONES)], "encoder_hidden_states")
        table = g.Gather(self.scores, g.Squeeze(g.ArgMax(bands, axis=2)))
        leanings = g.ReduceSum(g.Gather(self.leanings, tokens), [1])
        name_output(g, g.Add(g.Gather(table, tokens), leanings), "logits")

        return save_folder(
            folder,
            {"encoder_model.onnx": encoder, "decoder_model.onnx": g},
            self.tokenizer,
            config={"model_type": "whisper", "max_target_positions": 40},
            preprocessor_config={"feature_size": len(TONES), "chunk_length": WINDOW_SECONDS},
            generation_config={"is_multilingual": True, **settings},
        )


def talker():
    """In English it hears "ab" in a low tone, and in German "cd" in a high one."""
    whisper = Whisper()
    for tone, language, words in [(LOW, "<|en|>", " ab"), (HIGH, "<|de|>", " cd")]:
        whisper.say(tone, "<|startoftranscript|>", language).say(tone, "<|notimestamps|>", words)
        whisper.say(tone, "<|transcribe|>", 0.2, words, 1.5)
    return whisper


LETTERS = ["<pad>", "|", "A", "B", "É"]
FRAME = 320


def levels(spelling):
    """A frame of sound for each letter, with "_" for the blank."""
    classes = [0 if letter == "_" else LETTERS.index(letter) for letter in spelling]
    return np.pad(np.repeat(classes, FRAME) / 8, (0, 80))


def save_ctc(folder, *, has_mask=False, normalizes=False):
    """A frame's class is its level in eighths. Frames overlap as those of wav2vec 2.0 do."""
    g = Graph()
    sound = g.input(np.float32(0), ["batch", "samples"], "input_values")
    if has_mask:
        sound = g.Mul(sound, g.CastLike(token_input(g, "attention_mask", "samples"), sound))
    middle = np.float32(np.arange(400) == 160).reshape(1, 1, -1)
    level = g.Transpose(g.Conv(g.Unsqueeze(sound, [1]), middle, strides=[FRAME]), perm=[0, 2, 1])
    distance = g.Abs(g.Sub(level, np.arange(len(LETTERS), dtype=np.float32) / 8))

    return save_folder(
        folder,
        {"model.onnx": name_output(g, g.Neg(distance), "logits")},
        config={"architectures": ["Wav2Vec2ForCTC"], "pad_token_id": 0},
        preprocessor_config={"feature_size": 1, "do_normalize": normalizes},
        vocab={letter: i for i, letter in enumerate(LETTERS)},
    )
