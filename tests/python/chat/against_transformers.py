"""Renders real chat templates with Runnel and with transformers, and compares the texts.

The templates are those that the package trl ships, and any .jinja files under the given folders.
"""

import argparse
import collections
import importlib.metadata
import os
import shutil
import sys
import tempfile
from pathlib import Path

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from huggingface_hub import snapshot_download

import runnel

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

WEATHER = {
    "name": "get_weather",
    "description": 'Gives the weather in a city, such as "Köln" or <L\'Aquila>.\nIt is quick.',
    "parameters": {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Its name"},
            "unit": {"type": "string", "description": "Of heat", "enum": ["C", "F"]},
            "days": {"type": "array", "description": "From now", "items": {"type": "integer"}},
            "margin": {"type": "number", "description": "In km", "default": 1.0, "minimum": 1e-05},
            "place": {
                "type": "object",
                "description": "If it has no name",
                "properties": {"north": {"type": "number", "description": "Degrees"}},
                "required": ["north"],
                "nullable": True,
            },
        },
        "required": ["city"],
    },
}
CLOCK = {"name": "now", "description": "Time", "parameters": {"type": "object", "properties": {}}}
TOOLS = [{"type": "function", "function": function} for function in (WEATHER, CLOCK)]
ARGUMENTS = {"city": "Köln", "days": [0, 1], "margin": 2.0, "place": {"north": None}, "is": True}


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def call(number, name, arguments):
    function = {"name": name, "arguments": arguments}
    return {"id": f"call0000{number}", "type": "function", "function": function}


def answer(number, name, content):
    return say("tool", content, name=name, tool_call_id=f"call0000{number}")


QUESTION = say("user", '  Wie spät ist\'s? <b>"今"</b> 🙂\n')
PARTS = [{"type": "image"}, {"type": "text", "text": "What is this?"}]
CALLS = [call(1, "get_weather", ARGUMENTS), call(2, "now", {})]
ANSWERS = [answer(1, "get_weather", '{"heat": 21.5}'), answer(2, "now", "noon")]

CONVERSATIONS = {
    "one turn": [QUESTION],
    "three turns": [QUESTION, say("assistant", "<think>\nHm.\n</think>\n\nNoon. "), QUESTION],
    "reasoning": [QUESTION, say("assistant", "Noon.", reasoning_content="Look.")],
    "parts": [say("user", PARTS), say("assistant", PARTS[1:]), say("user", PARTS[1:])],
    "a call": [QUESTION, say("assistant", "", tool_calls=CALLS[:1]), ANSWERS[0]],
    "two calls": [
        QUESTION,
        say("assistant", None, tool_calls=CALLS, thinking="Ask both."),
        *ANSWERS,
        say("assistant", "Warm, and noon."),
        QUESTION,
    ],
    "arguments as text": [QUESTION, say("assistant", "", tool_calls=[call(1, "now", '{"a": 1}')])],
    "out of turn": [QUESTION, QUESTION],
}
SETTINGS = [
    {},
    {"add_generation_prompt": True},
    {"add_generation_prompt": True, "tools": TOOLS},
    {"add_generation_prompt": True, "tools": TOOLS, "enable_thinking": True},
    {"enable_thinking": False, "documents": [{"title": "Clocks", "text": "They tick."}]},
]


def cases():
    for name, messages in CONVERSATIONS.items():
        for opening in [], [say("system", "Be brief.")]:
            for settings in SETTINGS:
                yield (
                    f"{name}, {len(opening)} system, {list(settings)}",
                    opening + messages,
                    settings,
                )


def outcome(render, *arguments, **settings):
    try:
        return render(*arguments, **settings)
    except Exception as error:
        return error


def compare(name, path, tokenizer, counts):
    ours = outcome(runnel.ChatTemplate, path)
    for case, messages, settings in cases():
        # A template may print the time, which can change between the two renderings.
        for _ in range(2):
            expected = outcome(tokenizer.apply_chat_template, messages, tokenize=False, **settings)
            got = (
                ours if isinstance(ours, Exception) else outcome(ours.render, messages, **settings)
            )
            if got == expected:
                break

        if got == expected:
            counts["equal"] += 1
        elif isinstance(got, runnel.RunnelError) and isinstance(expected, Exception):
            counts["refused by both"] += 1
        else:
            counts["different"] += 1
            print(f"{name}: {case}\n  transformers: {expected!r}\n  Runnel:       {got!r}")
            return


def load_tokenizer(folder):
    # transformers would import this package, which is installed without its dependencies.
    sys.modules["mistral_common"] = None
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def main():
    parser = argparse.ArgumentParser(prog="./dev templates", description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="DIR", type=Path)
    folders = [
        importlib.metadata.distribution("trl").locate_file("trl"),
        *parser.parse_args().folders,
    ]
    templates = sorted(path for folder in folders for path in Path(folder).rglob("*.jinja"))

    model = Path(snapshot_download(MODEL, allow_patterns=["*.json"], ignore_patterns=["*/*"]))
    tokenizer = load_tokenizer(model)
    counts = collections.Counter()
    compare(MODEL, model, tokenizer, counts)

    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(model / "tokenizer_config.json", folder)
        for template in templates:
            tokenizer.chat_template = template.read_text()
            path = shutil.copy(template, Path(folder, "chat_template.jinja"))
            compare(template.stem, path, tokenizer, counts)

    print(f"{1 + len(templates)} templates: " + ", ".join(f"{n} {k}" for k, n in counts.items()))
    sys.exit(counts["different"] > 0 or not templates)


if __name__ == "__main__":
    main()
