"""runnel transcribe, with Whisper and with CTC models."""

import itertools
import json
import os
import pty
import subprocess

import numpy as np
import pytest
import soundfile
from speech_models import HIGH, LOW, MIDDLE, RATE, Whisper, levels, save_ctc, talker, tones


def save_sound(shell, sound):
    soundfile.write(shell.folder / "in.wav", sound, RATE)
    return "in.wav"


def words_for(shell, whisper, sound, **settings):
    folder = whisper.save(shell.folder / "whisper", **settings)
    return ["transcribe", folder, "-i", save_sound(shell, sound)]


def phrases_of(shell, *words):
    report = json.loads(shell(*words, "--json").stdout)
    return [(phrase["start"], phrase["end"], phrase["text"]) for phrase in report["phrases"]]


@pytest.mark.parametrize(("tone", "language", "text"), [(LOW, "en", "ab"), (HIGH, "de", "cd")])
def test_a_short_clip_gives_its_text_alone_or_a_report(shell, tone, language, text):
    words = words_for(shell, talker(), tones((tone, 1.2)))
    result = shell(*words)
    assert (result.stdout, result.stderr) == (f"{text}\n", "")

    phrases = [{"start": 0.2, "end": 1.2, "text": text}]
    expected = {"text": text, "language": language, "seconds": 1.2, "phrases": phrases}
    assert json.loads(shell(*words, "--json").stdout) == expected


def test_the_language_and_the_task_reach_the_model(shell):
    whisper = talker()
    for letter, cause in zip("xyz", ["<|en|>", "<|de|>", "<|translate|>"], strict=True):
        whisper.say(LOW, "b", letter, score=9.9 + (letter == "z") / 20).lean(cause, letter)
    whisper.say(LOW, "b", 1.5, score=0)

    words = words_for(shell, whisper, tones((LOW, 1)))
    assert shell(*words).stdout == "abx\n"
    assert shell(*words, "--language", "DE-at").stdout == "aby\n"
    assert shell(*words, "--translate").stdout == "abz\n"
    assert 'no language "german"; its codes are en de' in shell.error(*words, "--language=german")

    words_for(shell, whisper, tones((LOW, 1)), language="<|de|>", lang_to_id={"<|de|>": 1})
    assert shell(*words).stdout == "aby\n"


def test_a_model_for_english_gets_no_language_or_task(shell):
    whisper = Whisper().say(LOW, "<|startoftranscript|>", 0.4, "e", 0.6)
    words = words_for(shell, whisper, tones((LOW, 1)), is_multilingual=False)
    assert phrases_of(shell, *words, "--language", "en") == [(0.4, 0.6, "e")]
    assert "only English" in shell.error(*words, "--language", "de")
    assert "only English" in shell.error(*words, "--translate")


def test_the_folder_s_suppressed_tokens_and_those_of_prompts_are_never_said(shell):
    whisper = talker().say(LOW, "<|notimestamps|>", "b", score=11).say(LOW, "a", "q", score=11)
    whisper.say(LOW, "b", "<|de|>", "r", score=11)
    settings = {"begin_suppress_tokens": whisper.ids("b"), "suppress_tokens": whisper.ids("q")}
    assert shell(*words_for(shell, whisper, tones((LOW, 1)), **settings)).stdout == "ab\n"


def test_a_phrase_that_a_window_cuts_is_heard_again_from_its_start(shell):
    whisper = talker().say(MIDDLE, "<|transcribe|>", 0, "東", 0.5, 0.5, "é", 1, 1.2, "lost")
    words = words_for(shell, whisper, tones((MIDDLE, 1), (HIGH, 2), (LOW, 1.9)))
    expected = [(0, 0.5, "東"), (0.5, 1, "é"), (1.2, 2.5, "cd"), (3.2, 4.5, "ab")]
    assert phrases_of(shell, *words) == expected
    assert shell(*words).stdout == "東é cd ab\n"


def test_times_start_early_go_forward_and_win_together(shell):
    whisper = Whisper().say(LOW, "<|transcribe|>", 1.1, score=20)
    whisper.say(LOW, "<|transcribe|>", 0.8, "ab").say(LOW, "a", 0.8, score=20)
    whisper.say(LOW, "a", 1.2, score=9.6).say(LOW, "a", 1.22, score=9.5)
    assert phrases_of(shell, *words_for(shell, whisper, tones((LOW, 2)))) == [(0.8, 1.2, "a")]


def test_a_text_that_never_ends_stops_with_the_context(shell):
    whisper = Whisper().say(LOW, "<|notimestamps|>", "aa")
    assert shell(*words_for(shell, whisper, tones((LOW, 1)))).stdout == "a" * 36 + "\n"


def test_silence_gets_no_words_and_does_not_choose_the_language(shell):
    words = words_for(shell, talker(), tones((0, 2.04), (HIGH, 1.9), (0, 3)))
    report = json.loads(shell(*words, "--json").stdout)
    assert (report["text"], report["language"]) == ("cd", "de")

    save_sound(shell, tones((0, 0.001)))
    assert shell(*words).stdout == "\n"


FORMATS = {
    "txt": "=<i\n\t&--> cd\n",
    "tsv": "0.000\t1.000\t =<i  &-->\n2.200\t3.500\tcd\n",
    "srt": "1\n00:00:00,000 --> 00:00:01,000\n=<i  &-- >\n\n"
    "2\n00:00:02,200 --> 00:00:03,500\ncd\n\n",
    "vtt": "WEBVTT\n\n00:00:00.000 --> 00:00:01.000\n=&lt;i  &amp;--&gt;\n\n"
    "00:00:02.200 --> 00:00:03.500\ncd\n\n",
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_keeps_text_as_text_when_printed_or_saved(shell, name):
    whisper = talker()
    whisper.tokenizer.model = with_token(whisper.tokenizer, "~", "-->")
    whisper.say(MIDDLE, "<|transcribe|>", 0, "=<i\n\t&")
    arrow = whisper.tokenizer.token_to_id("-->")
    whisper.scores[1, whisper.ids("&"), arrow] = whisper.scores[1, arrow, whisper.ids(1)] = 10

    words = words_for(shell, whisper, tones((MIDDLE, 2), (HIGH, 2)))
    assert shell(*words, "--format", name).stdout == FORMATS[name]
    assert shell(*words, "-o", f"out.{name}").stdout == ""
    assert (shell.folder / f"out.{name}").read_text() == FORMATS[name]


def with_token(tokenizer, old, new):
    vocabulary = tokenizer.get_vocab(with_added_tokens=False)
    vocabulary[new] = vocabulary.pop(old)
    return type(tokenizer.model)(vocabulary, [])


def test_saving_replaces_nothing_that_was_read_and_nothing_after_a_failure(shell):
    words = words_for(shell, talker(), tones((LOW, 1)))
    assert "is the input" in shell.error(*words, "-o", "in.wav")
    assert "is the encoder" in shell.error(*words, "-o", "whisper/encoder_model.onnx")

    save_sound(shell, np.zeros(0))
    assert "no samples" in shell.error(*words, "-o", shell.save_text("out.txt", "kept"))
    assert (shell.folder / "out.txt").read_text() == "kept"


def test_a_terminal_sees_progress(shell):
    words = words_for(shell, talker(), tones((LOW, 6)))
    ours, theirs = pty.openpty()
    text = subprocess.check_output([shell.runnel, *words], stderr=theirs, cwd=shell.folder)
    assert text == b"ab ab ab\n"
    os.close(theirs)
    assert b"Transcribed 4 of 6 seconds" in os.read(ours, 4096)
    os.close(ours)


def test_a_folder_s_card_says_the_same(shell):
    words = words_for(shell, talker(), tones((HIGH, 3)))
    card = shell.save_text("card.yaml", shell("info", "whisper", "--card").stdout)
    assert shell("transcribe", card, *words[2:]).stdout == "cd cd\n"

    shell.save_text(card, (shell.folder / card).read_text().replace("mels: 3", "mels: 80"))
    assert "a window is [1, 80, 200]" in shell.error("transcribe", card, *words[2:])


def ctc_words(shell, spelling, **section):
    """With `section` the model has a card, and otherwise its folder."""
    model = save_ctc(shell.folder / "ctc")
    if section:
        transcribe = {"kind": "ctc", "vocabulary": "ctc/vocab.json", "blank": 0, **section}
        inputs = {"input_values": {"audio": {"sample_rate": RATE}}}
        model = shell.save_card("ctc/model.onnx", inputs=inputs, transcribe=transcribe)
    return ["transcribe", model, "-i", save_sound(shell, levels(spelling))]


def test_ctc_drops_repeats_and_blanks_and_ends_a_phrase_at_a_pause(shell):
    words = ctc_words(shell, "|_AA_AB||_|É|" + "_" * 200 + "BB" + "_" * 100 + "A|___")
    assert shell(*words).stdout == "AAB É BA\n"

    # The frames of one window are spread evenly over its sound.
    times = [round(frame * (320 * 0.02 + 0.005) / 320, 3) for frame in (2, 12, 213, 316)]
    assert phrases_of(shell, *words) == [(*times[:2], "AAB É"), (*times[2:], "BA")]
    assert "only Whisper" in shell.error(*words, "--language", "en")


def test_ctc_gets_normalized_sound_and_a_mask_of_ones(shell):
    # With a mean of 0 and a deviation of 1, the lower level is the blank and the higher the last.
    folder = save_ctc(shell.folder / "ctc", has_mask=True, normalizes=True)
    assert (
        shell("transcribe", folder, "-i", save_sound(shell, levels("ABABAB" * 2))).stdout
        == "É" * 6 + "\n"
    )


def test_a_ctc_model_of_one_length_gets_windows_filled_with_silence(shell):
    card = ctc_words(shell, "AA__BB__" * 20 + "ÉÉ", window=30)[1]
    text = (shell.folder / card).read_text()
    shell.save_text(card, text.replace("{", '{"dims": {"samples": 19280},', 1))
    assert shell("transcribe", card, "-i", "in.wav").stdout == "AB" * 20 + "É\n"


@pytest.mark.parametrize("frames", [0, 1, 149, 150, 249, 250, 1234])
def test_ctc_loses_and_repeats_no_frame_where_windows_meet(shell, frames):
    spelling = "".join(np.random.default_rng(frames).choice(list("_|ABÉ"), frames))
    letters = "".join(letter for letter, _ in itertools.groupby(spelling) if letter != "_")

    words = ctc_words(shell, spelling, window=3)
    assert shell(*words).stdout == " ".join(letters.replace("|", " ").split()) + "\n"
    assert all(end - start < 7 for start, end, _ in phrases_of(shell, *words))


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("tokens.txt", "<blk> 0\n  1\n▁x 2\n<0xC3> 3\n<0xA9> 4\n"),
        ("tokens.txt", "\ufeff<0xA9>\t4 \r\n<0xC3>\t3\r\n\r\n▁x\t2\r\n|\t1"),
        ("vocab.txt", "_\r \r▁x \r<0xC3>\r<0xA9>\r\r"),
        ("LABELS.JSON", '["", "|", "▁x", "<0xC3>", "<0xA9>"]'),
        ("tokenizer.json", '{"model": {"vocab": {"▁": 1, "▁x": 2, "<0xC3>": 3, "<0xA9>": 4}}}'),
        ("tokenizer.json", '{"model": {"vocab": [["_"], ["▁"], ["▁x"], ["<0xC3>"], ["<0xA9>"]]}}'),
    ],
)
def test_a_vocabulary_may_have_any_of_its_usual_forms(shell, name, contents):
    words = ctc_words(shell, "A_ABÉ|BÉ", vocabulary=shell.save_text(name, contents))
    assert shell(*words).stdout == "x xé é\n"


@pytest.mark.parametrize(
    ("section", "contents", "message"),
    [
        ({}, '{"A": 2, "B": 2}', "two tokens have the id 2"),
        ({}, '{"A": 1e9}', '"A" needs an id from 0 to 1048575'),
        ({}, '{"eng": {"A": 2}}', '"eng" needs an id'),
        ({}, '{"A": 2}', "class 3, which is neither in the vocabulary"),
        ({}, "{}", "holds no tokens"),
        ({"blank": 5}, '["_"]', "with the blank, 5, among the classes"),
        ({"mels": 80}, "{}", 'the kind "ctc" has no "mels"'),
        ({"output": "scores"}, '["_"]', '"scores"'),
    ],
)
def test_a_wrong_vocabulary_or_card_is_named(shell, section, contents, message):
    words = ctc_words(shell, "AB", vocabulary=shell.save_text("v.json", contents), **section)
    assert message in shell.error(*words)


def test_other_models_are_refused(shell):
    sound = save_sound(shell, tones((LOW, 1)))
    model = shell.save_echo([1, "time"])
    assert "bare model" in shell.error("transcribe", model, "-i", sound)
    assert 'has "transcribe"' in shell.error("transcribe", shell.save_card(model), "-i", sound)
