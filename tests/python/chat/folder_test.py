"""A folder's files give templates and special tokens, which get messages as in transformers."""

import json

import pytest

import runnel

HELLO = [{"role": "user", "content": "Hello"}]
TOKENS = "{{ bos_token }},{{ eos_token }},{{ image_token }}"


@pytest.fixture
def load(tmp_path):
    def load_files(files, path=""):
        for name, contents in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            text = contents if isinstance(contents, str) else json.dumps(contents)
            (tmp_path / name).write_text(text)
        return runnel.ChatTemplate(tmp_path / path)

    return load_files


@pytest.mark.parametrize("path", ["", "tokenizer_config.json", "chat_template.jinja"])
def test_each_kind_of_path_finds_the_tokens_and_prefers_the_file(load, path):
    config = {
        "chat_template": "not this",
        "bos_token": "<s>",
        "eos_token": {"content": "</s>", "lstrip": False},
        "add_bos_token": True,
        "extra_special_tokens": {"image_token": "<i>"},
    }
    files = {"tokenizer_config.json": config, "chat_template.jinja": "\ufeff" + TOKENS + "\r\n"}
    assert load(files, path).render(HELLO) == "<s>,</s>,<i>"


@pytest.mark.parametrize(("is_new", "expected"), [(False, "<b>,<e>,"), (True, ",<e>,")])
def test_the_map_of_tokens_overrides_only_an_old_configuration(load, is_new, expected):
    config = {"chat_template": TOKENS, "bos_token": None}
    config |= {"added_tokens_decoder": {}} if is_new else {}
    tokens = {"bos_token": {"content": "<b>"}, "eos_token": "<e>"}
    files = {"tokenizer_config.json": config, "special_tokens_map.json": tokens}
    assert load(files).render(HELLO) == expected


NAMES = ["default", "tool_use", "rag"]


@pytest.mark.parametrize(
    "files",
    [
        {"tokenizer_config.json": {"chat_template": [{"name": n, "template": n} for n in NAMES]}},
        {"chat_template.json": {"chat_template": {name: name for name in NAMES}}},
        {
            "chat_template.jinja": "default",
            **{f"additional_chat_templates/{name}.jinja": name for name in NAMES[1:]},
        },
    ],
)
def test_tools_or_a_name_choose_among_named_templates(load, files):
    chat = load(files)
    assert chat.render(HELLO) == "default"
    assert chat.render(HELLO, tools=[]) == "tool_use"
    assert chat.render(HELLO, tools=[], chat_template="rag") == "rag"
    with pytest.raises(runnel.InputError, match=r'named "other".*one of: default, '):
        chat.render(HELLO, chat_template="other")


def test_messages_lose_their_nulls_and_name_reasoning_both_ways(load):
    chat = load({"chat_template.jinja": "{{ messages }}{{ tools }}{{ add_generation_prompt }}"})
    message = {"role": "assistant", "content": None, "reasoning": "r"}
    expected = {"thinking": "r", "role": "assistant", "reasoning": "r", "reasoning_content": "r"}
    assert chat.render([message], add_generation_prompt=True) == f"{[expected]}NoneTrue"


def test_numbers_keep_their_kind_and_all_their_digits(load):
    values = {'-1 "2': [1, 1.0, "3\\", -0.0, 2**63 - 1, 1e22, "\0"]}
    assert load({"chat_template.jinja": "{{ v }}"}).render(HELLO, v=values) == str(values)


@pytest.mark.parametrize(
    ("files", "path", "error", "message"),
    [
        ({}, "absent", runnel.FileError, "No such file"),
        ({"tokenizer_config.json": {}}, "", runnel.InputError, "has no chat template"),
        ({"model.onnx": ""}, "model.onnx", runnel.InputError, "is not a folder"),
        ({"tokenizer_config.json": "{"}, "", runnel.InvalidModelError, "tokenizer_config.json"),
        ({"tokenizer_config.json": {"chat_template": [1]}}, "", runnel.InvalidModelError, "a name"),
    ],
)
def test_a_bad_path_is_refused(load, files, path, error, message):
    with pytest.raises(error, match=message):
        load(files, path)


@pytest.mark.parametrize("messages", [["Hello"], [{"content": b"x"}], [{"content": "\ud800"}]])
def test_bad_messages_are_refused(load, messages):
    with pytest.raises(runnel.InputError):
        load({"chat_template.jinja": "text"}).render(messages)
