"""`fixed` keeps to the errors in its manual, gives the same bits in every form, and never changes a result."""

import decimal
import enum
import itertools
import os
import re
import shutil
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from math import floor, isqrt
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tickwright_simulation
from tests.support import fixed_forms as forms
from tests.support.fixed_forms import EDGES, FORMS, NAMES, arity, outcome
from tickwright import fixed
from tickwright.fixed import HALF, MAX, MIN, ONE
from tickwright.kernels import kernel

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/fixed-point.md").read_text(encoding="utf-8")
PI = Decimal("3.14159265358979323846264338327950288")
DTYPES = (np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64)
# Saves and other versions' clients depend on these. A function that needs another result needs another name.
PINNED = {
    "from_int": "faac6aca3ee241c4",
    "from_ratio": "1b5861699afc51da",
    "to_int": "a306b78d4f3e2226",
    "round_to_int": "18122feb5fd34843",
    "to_float": "7a7b9d197c8e15b0",
    "mul": "808046e24f7e93d4",
    "div": "6e75e6999a3a399a",
    "lerp": "bb1b539cd098b0b0",
    "sqrt": "cdff4e61525b4524",
    "length": "f9b1b937fef2c131",
    "with_length": "2641ded33812d36f",
    "clamp_length": "4a89bb5be3a03a64",
    "sin": "5c38f829aa48c207",
    "cos": "e93c905678ce9d0f",
    "atan2": "696a1a68cfd42ef5",
}

numbers = st.sampled_from(EDGES) | st.builds(
    lambda value, shift: value >> shift, st.integers(MIN, MAX), st.integers(0, 31)
)


def python(script, folder=ROOT, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=folder, env={**os.environ, **environment}, text=True).strip()


def nearest(exact):
    size = floor(abs(exact) + Fraction(1, 2))
    return -size if exact < 0 else size


def nearest_root(square):
    return (isqrt(4 * square) + 1) // 2


EXACT = {
    "from_int": lambda whole: whole * ONE,
    "from_ratio": lambda a, b: nearest(Fraction(a, b) * ONE),
    "to_int": lambda value: floor(Fraction(value, ONE)),
    "round_to_int": lambda value: nearest(Fraction(value, ONE)),
    "to_float": lambda value: Fraction(value, ONE),
    "mul": lambda a, b: nearest(Fraction(a * b, ONE)),
    "div": lambda a, b: nearest(Fraction(a, b) * ONE),
    "lerp": lambda a, b, t: a + nearest(Fraction((b - a) * t, ONE)),
    "sqrt": lambda value: nearest_root(value * ONE),
    "length": lambda x, y: nearest_root(x * x + y * y),
}


def sine(radians):
    """By Taylor's series, to some 20 places."""
    total = term = reduced = radians.remainder_near(2 * PI)
    for power in range(3, 45, 2):
        term *= -reduced * reduced / (power * (power - 1))
        total += term
    return total


def require_stated_result(name, row):
    found = outcome(forms.on_ints, name, row)
    if name in EXACT:
        try:
            expected = EXACT[name](*row)
        except (ZeroDivisionError, ValueError) as error:
            assert found[0] is type(error)
        else:
            assert found == expected if MIN <= expected <= MAX else found[0] is OverflowError
    elif name in ("sin", "cos"):
        assert abs(found - sine(Decimal(row[0]) / ONE + PI / 2 * (name == "cos")) * ONE) <= Decimal("0.501")
    elif name == "atan2":
        require_angle(*row, found)
    else:
        require_scaled(name, *row, found)


def require_angle(y, x, found):
    assert abs(found) <= fixed.PI and (found >= 0 if y >= 0 else found <= 0)
    if x == y == 0:
        assert found == 0
        return
    # The vector lies to the left of the lowest angle that the error allows, and to the right of the highest.
    low, high = ((found + error) / ONE for error in (Decimal("-0.52"), Decimal("0.52")))
    assert y * sine(low + PI / 2) - x * sine(low) >= 0 >= y * sine(high + PI / 2) - x * sine(high)


def require_scaled(name, x, y, length, found):
    if length < 0:
        assert found[0] is ValueError
    elif x == y == 0 or (name == "clamp_length" and x * x + y * y <= length * length):
        assert found == (x, y)
    else:
        assert found == fixed.with_length(x, y, length)
        for before, after in zip((x, y), found, strict=True):
            exact = before * length / Decimal(x * x + y * y).sqrt()
            assert abs(after - exact) <= Decimal("0.5") + Decimal(length) / 2**31 and abs(after) <= length


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@settings(deadline=None, max_examples=150)
@given(row=st.tuples(numbers, numbers, numbers))
def test_every_form_gives_the_stated_result_or_the_same_error(name, row):
    row = row[: arity(name)]
    require_stated_result(name, row)
    assert len({outcome(form, name, row) for form in FORMS}) == 1


@pytest.mark.parametrize("name", NAMES)
def test_edges_give_the_stated_result(name):
    for row in itertools.product(EDGES, repeat=arity(name)):
        require_stated_result(name, row)


@pytest.mark.parametrize("name", NAMES)
def test_results_never_change(name):
    rows = forms.pinned_rows(name)
    assert len(rows) > 10_000
    assert {forms.digest(form(name, rows)) for form in (forms.on_ints, forms.on_arrays, forms.in_a_kernel)} == {
        PINNED[name]
    }


@pytest.mark.slow
def test_interpreted_kernels_give_the_pinned_results():
    script = "from tests.support.fixed_forms import *\nprint(type(call_each).__name__)\n"
    script += "for name in NAMES: print(digest(in_a_kernel(name, pinned_rows(name))))"
    assert python(script, NUMBA_DISABLE_JIT="1").split() == ["function", *(PINNED[name] for name in NAMES)]


def test_the_constants_are_the_nearest_numbers():
    assert [nearest(Fraction(PI) * ONE * halves / 2) for halves in (1, 2, 4)] == [fixed.HALF_PI, fixed.PI, fixed.TAU]
    assert (ONE, HALF, MIN, MAX) == (2**16, 2**15, -(2**31), 2**31 - 1)


def test_sines_keep_their_error_and_symmetry_at_every_angle_of_a_turn_and_across_the_range():
    angles = np.concatenate([np.arange(fixed.TAU + 1, dtype=np.int64), np.arange(0, MAX, 4099, dtype=np.int64)])
    sines, cosines = fixed.sin(angles), fixed.cos(angles)
    # Floats are good to a billionth of a step here.
    assert abs(sines - np.sin(angles / ONE) * ONE).max() <= 0.501
    assert abs(cosines - np.cos(angles / ONE) * ONE).max() <= 0.501
    assert (fixed.sin(-angles) == -sines).all() and (fixed.cos(-angles) == cosines).all()
    quarters = np.array([0, fixed.HALF_PI, fixed.PI, fixed.TAU])
    assert (fixed.sin(quarters).tolist(), fixed.cos(quarters).tolist()) == ([0, ONE, 0, 0], [ONE, 0, -ONE, ONE])


def test_angles_keep_their_error_at_a_million_slopes():
    rising = np.arange(MIN + 1, MAX, 16411, dtype=np.int64)
    for y, x in ((rising, MAX), (rising, MIN), (MAX, rising), (MIN, rising)):
        assert abs(fixed.atan2(y, x) - np.arctan2(y / ONE, x / ONE) * ONE).max() <= 0.52


def test_long_vectors_round_rightly_where_floats_cannot_tell():
    # x * x + x is the last square whose nearest root is x.
    rows = [(y * y + more, y) for y in range(40_000, 46_340) for more in (-1, 0, 1)] + [
        (MAX - y, y) for y in range(999)
    ]
    for form in FORMS:
        assert form("length", rows) == [nearest_root(x * x + y * y) for x, y in rows]


@pytest.mark.parametrize("dtype", DTYPES)
def test_no_type_of_integer_wraps(dtype):
    limits = np.iinfo(dtype)
    for name in NAMES:
        for row in itertools.product({limits.min, 0, 100, min(limits.max, MAX), limits.max}, repeat=arity(name)):
            expected = outcome(forms.on_ints, name, row)
            assert outcome(forms.on_arrays, name, row, dtype) == expected
            assert repr(outcome(forms.on_scalars, name, row, dtype)) == repr(expected)


@pytest.mark.parametrize("name", NAMES)
def test_arrays_and_single_values_mix(name):
    function, row = getattr(fixed, name), (-300, 2 * ONE, ONE)[: arity(name)] if name != "sqrt" else (300,)
    for place, shape in itertools.product(range(len(row)), [(), (0,), (2, 3)]):
        found = function(*row[:place], np.full(shape, row[place], np.int32), *row[place + 1 :])
        expected = np.multiply.outer(function(*row), np.ones(shape, np.int64))
        assert np.array_equal(found, expected)


@pytest.mark.parametrize("name", NAMES)
def test_each_argument_must_be_an_integer_of_32_bits(name):
    for place in range(arity(name)):
        before, after = [1] * place, [1] * (arity(name) - place - 1)
        for value in (MAX + 1, MIN - 1, 2**63 - 1, -(2**63)):
            ((kind, text),) = {outcome(form, name, (*before, value, *after)) for form in FORMS}
            assert kind is OverflowError and f"an argument of fixed.{name} " in text
        for value in (1.0, np.float32(1), np.ones(2), "1", None, [1], Fraction(1)):
            with pytest.raises(TypeError, match=f"fixed.{name} takes integers"):
                getattr(fixed, name)(*before, value, *after)


class Size(enum.IntEnum):
    LARGE = 3


def call_with_other_types(case: int, value: int) -> int:
    if case == 0:
        return fixed.mul(np.int32(value), np.int16(value))
    if case == 1:
        return fixed.to_int(np.uint64(value) * np.uint64(value))
    if case == 2:
        return fixed.to_int(~np.uint64(value))
    if case == 3:
        return fixed.mul(value, 0.5)
    if case == 4:
        return fixed.from_int(value > 0) + fixed.from_int(Size.LARGE)
    return fixed.from_int(np.int8(-3)) + fixed.from_int(np.uint8(200))


def test_a_kernel_treats_other_types_as_python_does():
    def results(function):
        return [outcome(lambda name, rows: [function(*rows[0])], "", (case, 30_000)) for case in range(6)]

    compiled = results(kernel(call_with_other_types))
    assert compiled == results(call_with_other_types)
    assert (compiled[2][0], compiled[3][0], compiled[4]) == (OverflowError, TypeError, 4 * ONE)


@given(st.decimals(-32768, 32767, places=9))
def test_a_decimal_gives_the_nearest_number_however_it_was_read(number):
    with decimal.localcontext(prec=2):
        found = {fixed.from_decimal(each) for each in (number, str(number), float(number), np.float64(number))}
    assert found == {nearest(Fraction(number) * ONE)}


def test_decimals_at_the_edges():
    half_step = "0.00000762939453125"
    cases = {half_step: 1, f"-{half_step}": -1, half_step[:-1] + "4" + "9" * 60: 0, "1e-999": 0, "-32768": MIN}
    cases |= {"32767.99999": MAX, " +.5\n": HALF, "2.": 2 * ONE, "25E-2": ONE // 4, 3: 3 * ONE, np.int8(4): 4 * ONE}
    assert {text: fixed.from_decimal(text) for text in cases} == cases
    refused = {
        ValueError: [
            "",
            "1,5",
            "1/2",
            "1_0",
            "\N{ARABIC-INDIC DIGIT ONE}",
            "1e999999999",
            "0" * 101,
            float("nan"),
            True,
        ],
        OverflowError: ["32767.999995", "-32768.00001", 1e300],
        TypeError: [None, [1], np.float32(0.1)],
    }
    for error, values in refused.items():
        for value in values:
            with pytest.raises(error, match=r"fixed\.from_decimal"):
                fixed.from_decimal(value)


def test_without_kernels_numba_is_never_loaded():
    script = """import sys
from tickwright import Dice, Simulation, fixed
fixed.sin(Dice(Simulation()).roll_many(6, 10))
print("numba" in sys.modules)"""
    assert python(script) == "False"


@pytest.mark.slow
def test_kernels_are_cached_until_what_they_call_changes(tmp_path):
    engine = shutil.copytree(Path(tickwright_simulation.__file__).parent, tmp_path / "tickwright_simulation")
    script = """from tickwright import Dice, Simulation, fixed
from tickwright.kernels import kernel
@kernel
def both(dice: Dice): return fixed.sqrt(4 * fixed.ONE), dice.roll(2**40)
print(*both(Dice(Simulation())), bool(both.stats.cache_hits))"""

    def run_after(file="fixed.py", old="", new=""):
        source = (engine / file).read_text()
        assert old in source
        (engine / file).write_text(source.replace(old, new))
        return python(script, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "compiled")).split()

    root, rolled, _ = run_after()
    assert run_after() == [root, rolled, "True"]
    assert run_after("fixed.py", "_root(square * ONE)", "_root(square)") == ["512", rolled, "False"]
    assert run_after("kernels/numba_integers.py", "llvm.sqrt", "llvm.fabs")[0] != "512"
    assert run_after("kernels/dice_stream.py", "uint64(37)", "uint64(36)")[1] != rolled


def test_the_manual_lists_every_name():
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", MANUAL.partition("## Misuse")[0], re.M))
    assert set(fixed.__all__) <= set(re.findall(r"`(\w+)", first_cells))
    assert {name for name in fixed.__all__ if name.islower()} == {*NAMES, "from_decimal"}


@pytest.mark.slow
def test_the_examples_in_the_manual_agree_compiled_and_interpreted():
    script = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.S))
    script += """
game = Swarm()
game.generate()
bees = game.state["bees"]
game.fly()
scatter(Bees.over(bees), game.dice)
print(bees["x"].tolist(), bees["y"].tolist())"""
    assert python(script) == python(script, NUMBA_DISABLE_JIT="1")
