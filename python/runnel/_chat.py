"""Chat templates. Making one loads the pipeline's C library."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping

from runnel._errors import InputError


class ChatTemplate:
    """The chat template of a Hugging Face folder, its tokenizer_config.json or a .jinja file.

    Any number of threads may share one.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        from runnel._native import chats

        self._handle = chats.load(os.fsencode(path))

    def render(
        self,
        messages: Iterable[Mapping[str, object]],
        *,
        add_generation_prompt: bool = False,
        **variables: object,
    ) -> str:
        """The text that `apply_chat_template(messages, tokenize=False, ...)` gives.

        `variables` are such as `tools` and `enable_thinking`, and hold only what JSON can.
        `chat_template` chooses among named templates.
        """
        from runnel._native import chats

        variables |= {"messages": list(messages), "add_generation_prompt": add_generation_prompt}
        try:
            text = json.dumps(variables, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"a conversation must hold only what JSON can: {error}") from None
        return chats.render(self._handle, text)
