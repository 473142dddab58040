"""Templates render as they do in jinja2, set up as transformers sets it up."""

import functools
import json
import os
import random
import struct
import sys
import unicodedata
from datetime import datetime

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment
from random_templates import VARIABLES, expression, layout

import runnel

COUNT = int(os.environ.get("RUNNEL_TEMPLATE_COUNT", "600"))


def to_json(value, ensure_ascii=False, indent=None, separators=None, sort_keys=False):
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


JINJA = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
)
JINJA.filters["tojson"] = to_json


def eagerly(lazy_filter):
    """Runnel computes all of a generator at once, so it also fails for an item that goes unread."""

    @functools.wraps(lazy_filter)
    def eager_filter(*arguments, **keywords):
        return (item for item in list(lazy_filter(*arguments, **keywords)))

    return eager_filter


for name in "items", "map", "reject", "rejectattr", "select", "selectattr", "unique":
    JINJA.filters[name] = eagerly(JINJA.filters[name])


@pytest.fixture
def render(tmp_path):
    def render_source(source, **variables):
        path = tmp_path / "chat.jinja"
        path.write_bytes(source.encode())
        return runnel.ChatTemplate(path).render([], **variables)

    return render_source


def count_equal(render, sources):
    """Runnel may say that it lacks something, but may never give another text."""
    equal = 0
    for source in sources:
        try:
            expected = JINJA.from_string(source).render(VARIABLES)
        except Exception:
            expected = None

        try:
            got = render(source, **VARIABLES)
        except (runnel.UnsupportedError, runnel.LimitError):
            continue
        except runnel.RunnelError:
            got = None

        assert got == expected, source
        equal += got is not None
    return equal


@pytest.mark.filterwarnings("ignore:invalid escape sequence", "ignore::SyntaxWarning")
def test_random_expressions(render):
    sources = (f"{{{{ {expression(random.Random(seed))} }}}}" for seed in range(COUNT))
    assert count_equal(render, sources) > COUNT / 2


def test_random_blocks_and_white_space(render):
    start = "{% set ns = namespace(n=0) %}{% set a, b = 0, 1 %}"
    sources = [start + layout(random.Random(seed)) for seed in range(COUNT // 6)]
    assert count_equal(render, sources) == len(sources)


@pytest.mark.parametrize(
    "source",
    [
        "",
        "text\n\n",
        "  {% if true %}\n  a\n  {% endif %}\n",
        "{% for k, (a, b) in [(1, 'xy')] %}{{ k, b, a }}{% endfor %}",
        "{% macro f(n) %}{{ n }}{{ f(n - 1) if n }}{% endmacro %}{{ f(5) }}",
        "{% macro f(a, b=2) %}{{ a is defined }}{{ b }}{{ late }}{% endmacro %}"
        "{% set late = 1 %}{{ f() }}{{ f(b=3, a=1) }}",
        "{% set base = word ~ '' %}{% set a = base + 'a' %}{{ base + 'b' }}{{ a }}{{ base }}",
        "{% set base = [1] + [2] %}{% set a = base + [3] %}{{ base + [4] }}{{ a }}{{ base }}",
        "{% set g = names | select %}{{ g | list }}{{ g | list }}{{ 'true' if g }}",
        "{{ '<a>' + table | tojson | safe }}{{ '<a>' ~ table | tojson | safe }}",
        "{{ rows[1].items is callable }}{{ rows[1]['items'] }}{{ table.pop is defined }}",
        "{% if false %}{{ word | no_such_filter }}{% endif %}",
        "{{ " + " + ".join(["'a'"] * 150) + " }}",
    ],
)
def test_corners(render, source):
    assert render(source, **VARIABLES) == JINJA.from_string(source).render(VARIABLES)


def test_floats_print_as_in_python(render):
    rng = random.Random(0)
    numbers = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(1000)]
    numbers += [2.0**power for power in range(-1074, 1024)]
    numbers += [round(rng.random(), rng.randrange(18)) * 10**power for power in range(-6, 18)]
    numbers = [number for number in numbers if abs(number) < float("inf")]
    assert render("{{ numbers }}", numbers=numbers) == str(numbers)


@pytest.mark.parametrize("method", ["upper", "lower", "capitalize", "strip"])
def test_every_letter_changes_as_in_python(render, method):
    """Only long-standing characters are tried, since the two may know different Unicodes."""
    letters = [chr(code) for code in range(1, sys.maxunicode // 16)]
    kinds = ("Lu", "Ll", "Lt", "Zs", "Zl", "Zp", "Cc", "Nl")
    letters = [c for c in letters if unicodedata.ucd_3_2_0.category(c) in kinds]

    text = render(f"[{{% for c in s %}}{{{{ c.{method}() | tojson }}}},{{% endfor %}}0]", s=letters)
    assert json.loads(text)[:-1] == [getattr(letter, method)() for letter in letters]


def test_the_generation_tag_renders_its_body_in_a_scope(render):
    source = "{% set a = 1 %}{% generation %}\n{% set a = 2 %}{{ a }}{% endgeneration %}{{ a }}"
    assert render(source) == "21"


def test_strftime_now_gives_the_local_date(render):
    form = "%d %b %Y, %A %-d %B %%"
    before = datetime.now().strftime(form)
    assert render("{{ strftime_now(form) }}", form=form) in (before, datetime.now().strftime(form))


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("{{ raise_exception('Roles ' ~ 2) }}", runnel.InputError, "conversation: Roles 2$"),
        ("\n{{ missing.role }}", runnel.InputError, 'line 2: "missing" is undefined'),
        ("{{ 'a' + none }}", runnel.InputError, "needs a string here, but has none"),
        ("{{ messages.append(1) }}", runnel.InputError, "may not change a list"),
        ("{{ '\\0' }}", runnel.InputError, "NUL"),
        ("a\n\n{% if x %}", runnel.InvalidModelError, 'line 3: .* "endif"'),
        ("{% endfor %}", runnel.InvalidModelError, "no block to end"),
        ("{{ 'a }}", runnel.InvalidModelError, "never closed"),
        ("{% break %}", runnel.InvalidModelError, "belong in a loop"),
        ("{% include 'x' %}", runnel.UnsupportedError, 'the tag "include"'),
        ("{{ 'a' | wordwrap }}", runnel.UnsupportedError, 'the filter "wordwrap"'),
        ("{{ 'a'.zfill(2) }}", runnel.UnsupportedError, '"zfill"'),
        ("{{ 2 ** 64 }}", runnel.UnsupportedError, "64 bits"),
        ("{{ namespace() }}", runnel.UnsupportedError, "print a namespace"),
    ],
)
def test_a_failure_names_its_cause(render, source, error, message):
    with pytest.raises(error, match=message):
        render(source)
