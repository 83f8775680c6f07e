"""Every primitive on both back ends: values against numpy, and slopes against finite differences."""

import itertools
import math

import numpy as np
import pytest
import torch

from shaderfit.backends import native, pytorch
from shaderfit.ir import derivatives, numeric
from shaderfit.ir.graph import X, input, make
from shaderfit.ir.program import Program

VALUES = {
    "float": [
        0.0,
        0.5,
        -0.5,
        1.0,
        -1.0,
        2.75,
        -7.25,
        1e-20,
        100.1,
        3e9,
        -3e9,
        5e9,
        math.inf,
        -math.inf,
        math.nan,
    ],
    "int": [0, 1, -1, 2, 7, -7, 31, 32, 33, 123456789, 2**31 - 1, -(2**31)],
    "bool": [0, 1],
}
SIGNATURES = {
    ("float",): "neg abs floor sqrt sin cos exp2 log2 ftoi ftou bits detach nudge",
    ("float", "float"): "add sub mul div min max lt le eq atan2",
    ("float", "float", "float"): "ramp",
    ("bool", "float", "float"): "select",
    ("int",): "neg abs not itof utof from_bits",
    ("int", "int"): "add sub mul min max lt le eq and or xor idiv irem udiv urem ult shl shr ushr",
    ("bool",): "not",
    ("bool", "bool"): "and or xor eq",
}
CASES = [(op, types) for types, ops in SIGNATURES.items() for op in ops.split()]
BACKENDS = {
    "torch": lambda program, inputs: pytorch.run(pytorch.prepare(program), inputs),
    "native": native.run,
}


def points(values, dtype=torch.float32):
    return torch.as_tensor(values, dtype=dtype).reshape(1, 1, 1, 1, -1)


def test_the_table_covers_every_primitive():
    assert {op for op, _ in CASES} == set(numeric.RULES) - {"chain"}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("op", "types"), CASES, ids=[f"{op}-{types[-1]}" for op, types in CASES])
def test_values_equal_the_definition(op, types, backend):
    columns = zip(*itertools.product(*(VALUES[type] for type in types)), strict=True)
    arrays = [
        np.array(column).astype(numeric.DTYPES[type]) for column, type in zip(columns, types, strict=True)
    ]
    inputs = {"x": points(np.zeros(len(arrays[0]))), "y": points([0.0])}
    args = []
    for index, (array, type) in enumerate(zip(arrays, types, strict=True)):
        inputs[f"arg {index}"] = points(array, torch.float32 if type == "float" else torch.int32)
        given = input(f"arg {index}", 0, "float" if type == "float" else "int")
        args.append(given > 0 if type == "bool" else given)
    node = make(op, *args)
    expected = numeric.evaluate(op, node.type, *arrays)
    # The square root of a negative makes the torch back end take its careful path, as any NaN would.
    program = Program(
        out=[make("select", node, 1, 0) if node.type == "bool" else node], nan=[make("sqrt", X - 1.0)]
    )
    found = BACKENDS[backend](program, inputs)["out"].flatten().numpy()
    # GLSL leaves the sine of a huge angle undefined.
    kept = ~(np.isfinite(arrays[0]) & (abs(arrays[0]) > 1e6)) if op in ("sin", "cos") else slice(None)
    if node.type == "float":
        np.testing.assert_allclose(found[kept], expected[kept], rtol=4e-7, atol=1e-37)
    else:
        np.testing.assert_array_equal(found, expected.astype(np.int32))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("op", sorted(set(derivatives.RULES) - {"nudge", "select"}))
def test_slopes_equal_finite_differences(op, backend):
    arity = {"chain": 2, **{name: len(types) for name, types in CASES}}[op]
    program = Program(out=[make(op, *(input("floats", index) * (X + index) for index in range(arity)))])
    x = points(np.linspace(0.1, 2.0, 19), torch.float64)

    def function(floats):
        return BACKENDS[backend](program, {"x": x, "y": x, "floats": floats})["out"]

    floats = torch.tensor([1.3, 0.37, 0.9][:arity], dtype=torch.float64).view(1, 1, -1, 1, 1)
    assert torch.autograd.gradcheck(function, floats.requires_grad_(), fast_mode=True)


@pytest.mark.parametrize(
    ("op", "x", "absolute", "relative"),
    [
        ("sin", np.linspace(-2000, 2000, 40_001), 1.2e-7, 0),
        ("cos", np.linspace(-2000, 2000, 40_001), 1.2e-7, 0),
        ("sin", np.geomspace(1e-30, 1, 1001), 0, 1.5e-7),
        ("exp2", np.linspace(-125, 127, 40_001), 0, 2e-7),
        ("log2", np.geomspace(1e-37, 1e38, 40_001), 0, 3e-7),
        ("log2", np.linspace(0.5, 2, 40_001), 0, 3e-7),
        ("atan2", np.sinh(np.linspace(-9, 9, 40_001)), 0, 3e-7),
    ],
)
def test_native_polynomials_are_right_to_a_few_ulps(op, x, absolute, relative):
    x, more = x.astype(np.float32), [0.75] * (op == "atan2")
    found = native.run(Program(out=[make(op, X, *more)]), {"x": points(x), "y": points([0.0])})["out"]
    expected = numeric.RULES[op](x.astype(np.float64), *more)
    np.testing.assert_allclose(found.flatten(), expected, rtol=relative, atol=absolute)


def test_native_powers_of_two_are_exact():
    powers = torch.arange(-100.0, 100.0)
    program = Program(out=[make("exp2", X), make("log2", make("exp2", X))])
    found = native.run(program, {"x": points(powers), "y": points([0.0])})["out"][0, :, 0]
    assert found[0].tolist() == [2.0**power for power in powers.tolist()]
    assert torch.equal(found[1], powers)
