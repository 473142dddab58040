"""A stranger's template is stopped at each limit, and an honest one stays far from them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import runnel

SMALL_STACK = 256 * 1024
DEEP = 5000


def render(tmp_path, source, messages=()):
    (tmp_path / "chat.jinja").write_text(source)
    return runnel.ChatTemplate(tmp_path / "chat.jinja").render(messages)


def repeated(start, step, count, use="ns.x"):
    return (
        f"{{% set ns = namespace(x={start}) %}}{{% for i in range({count}) %}}"
        f"{{% set ns.x = {step} %}}{{% endfor %}}{{{{ {use} }}}}"
    )


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        pytest.param("x" * (2**20 + 1), "1 MiB", id="source"),
        (repeated("'ab'", "ns.x ~ ns.x", 99), "32 MiB"),
        (repeated("[1]", "ns.x + ns.x", 99), "256 MiB"),
        (repeated("'a' * 10**7", "ns.x if 'b' not in ns.x", 10**5), "steps"),
        ("{{ range(10**6) | length }}", "100000 numbers"),
    ],
)
def test_work_past_a_limit_is_refused(tmp_path, source, limit):
    with pytest.raises(runnel.LimitError, match=limit):
        render(tmp_path, source)


NESTS = {
    "brackets": "{{ " + "(" * DEEP + "1" + ")" * DEEP + " }}",
    "calls": "{{ " + "f(" * DEEP + ")" * DEEP + " }}",
    "signs": "{{ " + "-" * DEEP + "1 }}",
    "nots": "{{ " + "not " * DEEP + "1 }}",
    "filters": "{{ 1" + "|d" * DEEP + " }}",
    "maps": "{{ 'a'|map(" + "'map', " * DEEP + "'d') }}",
    "blocks": "{% if 1 %}" * DEEP,
    "targets": "{% set " + "(" * DEEP,
    "macros": "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
    "defaults": "{% macro f(a=f()) %}{% endmacro %}{{ f() }}",
    "conditions": "{% macro f() %}{% for a in [1] if f() %}{% endfor %}{% endmacro %}{{ f() }}",
    "printing": repeated("[]", "[ns.x]", DEEP),
    "json": repeated("{}", "{'a': ns.x}", DEEP, "ns.x | tojson"),
    "equality": repeated("{}", "{'a': ns.x}", DEEP, "ns.x == ns.x"),
    "keys": repeated("()", "(ns.x,)", DEEP, "{ns.x: 1}"),
}


@pytest.mark.parametrize("name", NESTS)
def test_deep_nesting_is_refused_within_a_small_stack(tmp_path, name):
    usual = threading.stack_size(SMALL_STACK)
    try:
        with ThreadPoolExecutor(1) as pool, pytest.raises(runnel.LimitError, match="200 levels"):
            pool.submit(render, tmp_path, NESTS[name]).result()
    finally:
        threading.stack_size(usual)


def test_gathering_a_long_conversation_takes_linear_work(tmp_path):
    """Copying what was gathered at each turn would pass the limits many times over."""
    source = """
        {%- set ns = namespace(text='', seen=[]) %}
        {%- for message in messages %}
            {%- set ns.text = ns.text + message.content %}
            {%- set ns.seen = ns.seen + [messages[loop.index0:] | length] %}
        {%- endfor %}
        {{- ns.text | length }} {{ ns.seen | unique | sort | last }}"""
    messages = [{"role": "user", "content": "x" * 100}] * 30000
    assert render(tmp_path, source, messages) == "3000000 30000"
