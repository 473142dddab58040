"""Each operator's gradient agrees with finite differences in float64.

The difference is taken along a random direction, and weighted by a random seed, so a wrong element
anywhere in the Jacobian shows. All the draws of one operator share a model.
"""

import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from gradient_cases import CASES
from seeded import SeededGraph

OPSET = 29
STEP = 1e-6
MANY_ATTRIBUTES = ("Conv", "ConvTranspose", "AveragePool", "Slice", "Pad", "MatMul", "Resize")


def is_real(operand):
    return operand is not None and operand.dtype == np.float64


def apply(g, op, call, operands):
    outputs = g.node(op, *operands, outputs=call.outputs, **call.attrs)
    return outputs if call.outputs == 1 else outputs[call.output]


def run(shell, g, *flags):
    np.savez(shell.folder / "inputs.npz", **g.feeds)
    return shell.outputs(shell.save_model(g), *(["-i", "inputs.npz"] if g.feeds else []), *flags)


def differences(shell, op, calls, rng):
    """For each call and real operand: a direction, and the output's slope along it."""
    g = SeededGraph(OPSET)
    probes = {}
    for number, call in enumerate(calls):
        constants = [None if x is None else g.constant(x) for x in call.operands]
        for index, operand in enumerate(call.operands):
            if is_real(operand):
                direction = rng.standard_normal(operand.shape)
                ends = [
                    apply(g, op, call, [*constants[:index], moved, *constants[index + 1 :]])
                    for moved in (operand + STEP * direction, operand - STEP * direction)
                ]
                probes[number, index] = direction, ends
                g.output(*ends)

    results = run(shell, g, "--no-optimize")
    return {
        key: (direction, (results[ahead] - results[behind]) / (2 * STEP))
        for key, (direction, (ahead, behind)) in probes.items()
    }


def differentiated(op, calls, seeds, dtype):
    """A model of the calls, whose reals are constants or inputs, and its gradients' flags."""
    g = SeededGraph(OPSET)
    flags = []
    for number, call in enumerate(calls):
        operands = [g.operand(x.astype(dtype)) if is_real(x) else x for x in call.operands]
        y = apply(g, op, call, operands)
        g.output(y)

        g.feeds[f"seed_{number}"] = seeds[number].astype(dtype)
        for index, operand in enumerate(call.operands):
            if is_real(operand):
                flags += ["--gradient", f"{number}_{index}={y},{operands[index]},seed_{number}"]
    return g, flags


@pytest.mark.parametrize("op", CASES)
def test_the_gradient_agrees_with_finite_differences(shell, op):
    draws = SeededGraph(seed=zlib.crc32(op.encode()))
    calls = [CASES[op](draws) for _ in range(20 if op in MANY_ATTRIBUTES else 6)]
    slopes = differences(shell, op, calls, draws.rng)
    seeds = {n: draws.random(*slope.shape, dtype=float) for (n, _), (_, slope) in slopes.items()}

    doubles, flags = differentiated(op, calls, seeds, np.float64)
    plain = run(shell, doubles, *flags, "--no-optimize")
    optimized = run(shell, doubles, *flags)

    # Most fusions and kernels are for float32 alone.
    singles, flags = differentiated(op, calls, seeds, np.float32)
    single = run(shell, singles, *flags)

    for (number, index), (direction, slope) in slopes.items():
        name, call = f"{number}_{index}", calls[number]
        shapes = [np.shape(operand) for operand in call.operands]
        place = f"input {index} of {shapes} {call.attrs}"
        terms = seeds[number] * slope

        assert plain[name].shape == direction.shape, place
        error = np.sum(plain[name] * direction) - terms.sum()
        assert abs(error) < 1e-7 * (1 + np.abs(terms).sum()), place

        scale = 1 + np.abs(plain[name]).max(initial=0)
        for results, dtype, tolerance in ((optimized, float, 1e-12), (single, np.float32, 2e-5)):
            expected = plain[name].astype(dtype)
            np.testing.assert_allclose(
                results[name], expected, rtol=0, atol=tolerance * scale, err_msg=place, strict=True
            )


def test_every_rule_has_a_case():
    """A cast to float32 is too coarse for differences, and the others read only a shape."""
    sources = (Path(__file__).parents[3] / "compiler/gradient").glob("*.c")
    pattern = r"RN_GRADIENT\((\w+),|\{\.op = RN_ID\((\w+)\),"
    found = [match for source in sources for match in re.findall(pattern, source.read_text())]
    rules = {"".join(match).replace("_", "") for match in found}

    tested_elsewhere = {"cast", "eyelike", "randomnormallike", "randomuniformlike"}
    assert rules - tested_elsewhere == {op.lower() for op in CASES}
