"""The functions of runnel/chat.h, without their prefix."""

from typing import type_check_only

@type_check_only
class Template: ...

def load(path: bytes, /) -> Template: ...
def render(template: Template, variables: str, /) -> str:
    """`variables` is a JSON object, which holds the messages too."""
