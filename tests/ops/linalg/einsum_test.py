"""Einsum against NumPy, both by its own loops and as the optimizer takes it apart."""

import numpy as np
import pytest
from graphs import Graph

CASES = [
    ("ij->ji", (2, 3)),
    ("ij", (2, 3)),
    ("bA", (2, 3)),
    ("ii", (3, 3)),
    ("...ii -> ...i", (2, 3, 3)),
    ("ij->", (2, 3)),
    ("->", ()),
    ("i,i", (5,), (5,)),
    ("i,j", (5,), (3,)),
    (",ij->ji", (), (2, 3)),
    ("bij, bjk -> bik", (2, 3, 4), (2, 4, 5)),
    ("bij,bjk->bik", (1, 3, 4), (2, 4, 5)),
    ("ij,jk->ik", (3, 1), (4, 5)),
    ("ij,jk->ik", (3, 0), (0, 5)),
    ("ijl,jk->kil", (0, 2, 3), (2, 5)),
    ("...ij,...jk", (2, 1, 3, 4), (5, 4, 2)),
    ("i...j,j...->...i", (2, 3, 4), (4, 3)),
    ("bqhd,bkhd->bhqk", (2, 3, 4, 5), (2, 6, 4, 5)),
    ("ij,jk,kl,l->i", (2, 3), (3, 4), (4, 5), (5,)),
]


def queue(check, equation, shapes, dtype=np.float32):
    g = Graph()
    arrays = [g.random(*shape, dtype=dtype) for shape in shapes]
    g.output(g.Einsum(*map(g.input, arrays), equation=equation))
    check.add(g, expected=[np.einsum(equation, *arrays)], atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.int8, np.uint32])
def test_each_form_of_equation(check, dtype):
    for equation, *shapes in CASES:
        queue(check, equation, shapes, dtype)
    check.run()


def test_random_equations(check):
    rng = np.random.default_rng(0)
    sizes = dict(zip("abcdeF", [2, 3, 4, 1, 3, 2], strict=True))

    for _ in range(200):
        terms = [
            "".join(rng.choice(list(sizes), rng.integers(0, 5))) for _ in range(rng.integers(1, 4))
        ]
        used = rng.permutation(sorted(set("".join(terms))))
        output = "".join(used[: rng.integers(0, len(used) + 1)])
        queue(
            check,
            f"{','.join(terms)}->{output}",
            [[sizes[label] for label in term] for term in terms],
        )
    check.run()


@pytest.mark.parametrize(
    "equation, fragment",
    [
        ("ij", "a term for each of the 2 operands"),
        ("ij,jk,kl", "a term for each of the 2 operands"),
        ("ij,j", "has rank 2"),
        ("ij,j1", "only letters"),
        ("...i...,jk", "only letters"),
        ("ij,jk->ii", "distinct letters"),
        ("ij,jk->z", "distinct letters"),
        ("ij,kj", "differs in size"),
    ],
)
def test_a_faulty_equation_is_refused(check, equation, fragment):
    g = Graph()
    g.output(g.Einsum(g.input(g.random(2, 3)), g.random(3, 4), equation=equation))
    check.refuses(g, fragment)
