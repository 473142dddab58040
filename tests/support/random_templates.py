"""Seeded random Jinja: expressions of every kind of value, and layouts of tags and white space."""

import random

VARIABLES = {
    "word": " Straße, ΟΔΟΣ it's\ta-b\n",
    "empty": "",
    "lines": 'one\r\n\n  "two"\u2028<three>\x1f\u00a0',
    "count": 3,
    "half": 0.5,
    "whole": 2.0,
    "nothing": None,
    "numbers": [3, -1, 2.5, True, 10**15],
    "names": ["b", "A", "a", "é", ""],
    "rows": [{"role": "user", "n": 2, "f": {"g": 1}}, {"role": "Tool", "n": 1, "items": [1]}],
    "table": {"b": 1, "A": [None, 1e-7, {}], "pop": "x", "title": "🙂"},
}
STRINGS = [
    *["word", "empty", "lines", "'a'", "' '", "', '", "'a,b,,c'", "'12'", "' -3.5e2 '", "'role'"],
    *['"it\'s"', r"'\n'", r"'\x41\u00e9\101\q\\'", "'a' 'b'", "'<&>'", "'ﬁn ǆ İ'"],
]
NUMBERS = [
    "count",
    "half",
    "whole",
    "0",
    "1",
    "2",
    "(-1)",
    "(-7)",
    "1_000",
    "0x1f",
    "1e16",
    "2.675",
]
LISTS = ["numbers", "names", "rows", "[]", "[1, 'a']", "(1,)", "('a', 'b')", "range(4)", "table"]
OTHERS = ["nothing", "missing", "true", "False", "table", "{'a': 1, 2: none, 1.5: true}", "()"]

# In a form, S stands for a string, N for a number, L for something with items, and X for anything.
FORMS = {
    "S": """
        S + S; X ~ X; S * N; S[N]; S[N:]; S[:N]; S[N:N:N]; S[::-1]; X|string; X|trim; S|trim(S);
        X|upper; X|lower; X|title; X|capitalize; S|replace(S, X); S|replace(S, S, N); X|e; X|safe;
        L|join; L|join(S); rows|join(S, attribute='role'); X|tojson; L|tojson(indent=N); S|reverse;
        X|tojson(true, separators=(',', ':'), sort_keys=X); S|indent; S|indent(N, X, blank=X);
        S.strip(); S.lstrip(S); S.rstrip(); S.upper(); S.lower(); S.title(); S.capitalize();
        S.replace(S, S); S.replace(S, S, N); S.join(L); S.removeprefix(S); S.removesuffix(S);
        '%s and %r%%' % (X, X); '%05.1f'|format(N); '%3d' % count; '{} {{{}}}'.format(X, X);
        '{1}{k}{0}'.format(X, X, k=X); S if X else S""",
    "N": """
        N + N; N - N; N * N; N / N; N // N; N % N; N ** 2; 2 ** N; -N; +N; N|abs; N|round;
        N|round(2); X|int; X|int(N); X|float; X|length; L|sum; L|min; L|max; S.find(S);
        S.rfind(S); S.find(S, N, N); S.index(S); S.count(S); L.count(X); L.index(X);
        N + N * N - N; rows|sum(attribute='n', start=N)""",
    "L": """
        L + L; L * N; L[N:N]; L[::N]; [X, X]; (X, X); X|list; L|sort; L|sort(not X, X); L|reverse;
        rows|sort(attribute='role'); L|unique; L|unique(true); L|select; L|reject('string');
        L|select('in', L); L|select('>', N); L|map('upper'); L|map('default', X, true);
        L|map(attribute='n'); rows|map(attribute='f.g', default=X); L|selectattr('role');
        L|rejectattr('role', 'equalto', S); X|items; table|dictsort;
        table|dictsort(X, reverse=not X);
        table.items(); table.keys(); table.values(); S.split(); S.split(S); S.split(S, N);
        S.rsplit(none, N); S.rsplit(S, N); S.split(maxsplit=N); S.splitlines(); S.splitlines(not X);
        S.partition(S); S.rpartition(S); range(N, N); range(N, N, N); {S: X, N: X}; dict(a=X);
        dict(table, **{S: X}); range(*[N, N])""",
    "X": """
        X == X; X != X; N < N; S <= S; L > L; N < N <= N; X in L; S in S; X not in X; not X;
        X and X; X or X; X if X; X|default(X); X|d(X, true); L|first; L|last; L[N]; X[X]; L.0;
        X.role; X.pop; X.items is defined; X['title'] is string; table.get(X); table.get(S, X);
        X is defined; X is not none; X is string; X is number; X is integer; X is float;
        X is boolean; X is mapping; X is iterable; X is sequence; X is callable; X is true;
        X is false; X is sameas false; N is odd; N is even; N is divisibleby N; X is eq X;
        S.startswith(S); S.endswith((S, S)); S.isspace(); S.isdigit(); namespace(a=X).a""",
}
ATOMS = {"S": STRINGS, "N": NUMBERS, "L": LISTS, "X": OTHERS}
CHOICES = {kind: [form.strip() for form in forms.split(";")] for kind, forms in FORMS.items()}


def expression(rng: random.Random, kind="X", depth=3):
    """Now and then an operand is of the wrong kind, so that failures are compared too."""
    if kind == "X" or rng.random() < 0.03:
        kind = rng.choice("SNLX")
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS[kind])

    letters = rng.choice(CHOICES[kind])
    return f"({''.join(expression(rng, c, depth - 1) if c in FORMS else c for c in letters)})"


SPACES = ["", "", " ", "\n", "  \n", "\n\t ", "\r\n", "\n\n", "x", " y \n ", "\u00a0", "}", "{ "]


def layout(rng: random.Random, depth=2, is_in_loop=False):
    def tag(inside, opening="{%", closing="%}"):
        left = rng.choice(["", "", "-", "+"])
        right = rng.choice(["", "", "-"] + ["+"] * (closing != "}}"))
        return f"{rng.choice(SPACES)}{opening}{left} {inside} {right}{closing}{rng.choice(SPACES)}"

    def show(value):
        return tag(value, "{{", "}}")

    def body(is_loop=is_in_loop):
        return layout(rng, depth - 1, is_loop)

    def condition():
        return rng.choice(["true", "false", "a", "ns.n % 2", "ns.n < 3"])

    def loop():
        head = f"for a in {rng.choice(['[]', 'range(3)', 'names'])}"
        head += rng.choice(["", "", " if a", " if ns.n < 4"])
        return tag(head) + body(True) + tag("else") + body() + tag("endfor")

    simple = [
        lambda: show(rng.choice(["a", "b", "ns.n", "{'k': {'j': 1}}", "'%} }}'"])),
        lambda: tag("a {{ #", "{#", "#}"),
        lambda: tag(rng.choice(["set a = ns.n", "set b = a", "set a, b = b, 7"])),
        lambda: tag("set ns.n = ns.n + 1"),
        lambda: tag("raw").replace("+%}", "%}") + "{{ a }}{% if %}" + tag("endraw"),
    ]
    in_loops = [
        lambda: tag(f"if {condition()}") + tag(rng.choice(["break", "continue"])) + tag("endif"),
        lambda: show("loop." + rng.choice(["index", "index0", "first", "last", "length"])),
        lambda: show("loop." + rng.choice(["revindex", "previtem", "nextitem", "cycle(1, 2)"])),
        lambda: show("loop.changed(b)"),
    ]
    blocks = [
        loop,
        lambda: tag(f"if {condition()}") + body() + tag("elif b") + body() + tag("endif"),
        lambda: tag(f"if {condition()}") + body() + tag("else") + body() + tag("endif"),
        lambda: tag("set b | trim") + body() + tag("endset"),
        lambda: tag("filter upper") + body() + tag("endfilter"),
        lambda: tag("with a = b, b = a") + body() + tag("endwith"),
        lambda: tag("macro m(b, c=b)") + body(False) + show("c") + tag("endmacro") + show("m(a)"),
    ]
    parts = simple + in_loops * is_in_loop + blocks * (depth > 0)
    return "".join(rng.choice(parts)() for _ in range(rng.randint(1, 3)))
