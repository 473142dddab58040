"""Transcribing from Python."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from speech_models import HIGH, LOW, RATE, levels, save_ctc, talker, tones

import runnel


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    return runnel.Transcriber(talker().save(tmp_path_factory.mktemp("whisper")))


def test_each_sound_gets_its_own_language_and_phrases(whisper):
    assert whisper.transcribe(tones((LOW, 1)), RATE) == runnel.Transcript(
        "ab", "en", [(0, 1, "ab")]
    )

    stereo = np.int16(tones((HIGH // 2, 3.6)) * 32767)[:, None].repeat(2, axis=1)
    timed = whisper.transcribe(stereo, 2 * RATE, timestamps=True)
    assert timed == runnel.Transcript("cd", "de", [runnel.Phrase(0.2, 1.5, "cd")])
    assert whisper.transcribe(tones((LOW, 1)), RATE, language="de").language == "de"


def test_a_cancelled_or_failed_transcriber_starts_anew(whisper):
    def cancel_half_way(done, seconds):
        if done >= seconds / 2:
            whisper.cancel()

    with pytest.raises(runnel.CancelledError):
        whisper.transcribe(tones((LOW, 8)), RATE, progress=cancel_half_way)
    with pytest.raises(runnel.InputError, match="finite"):
        whisper.transcribe(np.float32([0, np.nan]), RATE)
    assert whisper.transcribe(tones((HIGH, 4)), RATE).text == "cd cd"


def test_copies_work_side_by_side(whisper):
    def hear(tone):
        return whisper.copy().transcribe(tones((tone, 4)), RATE).text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(hear, [LOW, HIGH] * 4)) == ["ab ab", "cd cd"] * 4


def test_a_ctc_model_forgets_the_sound_before(tmp_path):
    transcriber = runnel.Transcriber(save_ctc(tmp_path))
    for _ in range(2):
        transcript = transcriber.transcribe(levels("AB|É_________A"), RATE)
        assert (transcript.text, transcript.language) == ("AB ÉA", None)
