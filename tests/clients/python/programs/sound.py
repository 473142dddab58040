"""Packages that listen and speak."""

import numpy as np

SENTENCE = "A runnel is a small stream of water."
RATE = 16000


def read_clip(files, dtype="float32"):
    import soundfile

    return soundfile.read(files / "clip.wav", dtype=dtype)[0]


def use_onnx_asr(files):
    import onnx_asr

    model = onnx_asr.load_model("whisper", files / "whisper")
    clip = read_clip(files)
    return model.recognize(clip), model.recognize(clip[::2], sample_rate=RATE // 2, language="en")


def use_piper_tts(files):
    from piper import PiperVoice, SynthesisConfig

    voice = PiperVoice.load(files / "piper/voice.onnx")
    chunks = voice.synthesize(SENTENCE, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    return [chunk.audio_float_array for chunk in chunks]


def use_kokoro_onnx(files):
    """The model adds noise of its own, so only the length repeats."""
    from kokoro_onnx import Kokoro

    kokoro = Kokoro(str(files / "kokoro/model.onnx"), str(files / "kokoro/voices.npz"))
    samples, rate = kokoro.create(SENTENCE, voice="seeded", trim=False)
    return len(samples), rate, bool(np.isfinite(samples).all() and samples.std() > 1e-3)


def use_silero_vad(files):
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    model, clip = load_silero_vad(onnx=True), torch.from_numpy(read_clip(files))
    return get_speech_timestamps(clip, model), model.audio_forward(clip, RATE).numpy()


def use_faster_whisper(files):
    """Only its voice detector is an ONNX model."""
    from faster_whisper.vad import VadOptions, get_speech_timestamps, get_vad_model

    clip = read_clip(files)
    stretches = get_speech_timestamps(clip, VadOptions(min_silence_duration_ms=100))
    return stretches, get_vad_model()(clip[: 512 * 100])


def use_basic_pitch(files):
    from basic_pitch.inference import predict

    outputs, _, notes = predict(files / "tune.wav")
    return outputs, [note[:4] for note in notes]


def use_swift_f0(files):
    from swift_f0 import SwiftF0

    found = SwiftF0().detect_file(files / "tune.wav")
    return found.confidence, found.pitch_hz[found.confidence > 0.9]


def use_speechmos(files):
    from speechmos import dnsmos

    return dnsmos.run(read_clip(files), RATE)


def use_openwakeword(files):
    from openwakeword import Model

    # It starts from the features of some noise.
    np.random.seed(0)
    model = Model(vad_threshold=0.5)
    return model.predict_clip(str(files / "clip.wav")), model.preprocessor.feature_buffer
