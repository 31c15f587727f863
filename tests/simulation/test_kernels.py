"""Kernels as a game's author meets them: columns, errors, warming up and the cache."""

import copy
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import tickwright_simulation
from tickwright import Mod, SimulationError, State, kernels
from tickwright.importing import import_path
from tickwright.kernels import Bundle, Int8, Int32, Width, kernel
from tickwright_simulation.state.tables import INTEGER_TYPES

EXAMPLE = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/kernels.md").read_text(), re.S)[1]
HEADER = """from __future__ import annotations
from tickwright import Simulation
from tickwright.kernels import *
class Game(Simulation): pass
"""
PACKAGE = {
    "__init__.py": HEADER
    + """from . import steps
@kernel
def score(cells: steps.Cells) -> int:
    return steps.scaled(cells.second[0])
""",
    "steps.py": """from tickwright.kernels import *
from . import numbers
class Cells(Bundle):
    first: Int8
    second: Int8
@helper
def scaled(value):
    return value * numbers.FACTORS[1]
""",
    "numbers.py": "FACTORS = (1, 2)\nUNUSED = 1\n",
}
SCORE = """
import numpy, game
steps = []
game.Game().warm_up(lambda done, total: steps.append(done))
cells = game.steps.Cells(first=numpy.int8([3]), second=numpy.int8([5]))
print("compiled" if steps else "loaded", game.score(cells))
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "compiled"))
    return tmp_path / "compiled"


@pytest.fixture
def load(tmp_path):
    def load(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        return import_path(tmp_path / f"{name}.py")

    return load


def python(script, folder, **environment):
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=folder, env={**os.environ, **environment}, text=True).strip()


def write_package(folder):
    (folder / "game").mkdir(parents=True)
    for name, source in PACKAGE.items():
        (folder / "game" / name).write_text(source)
    return folder


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def progress_of(simulation):
    steps = []
    simulation.warm_up(lambda done, total: steps.append((done, total)))
    return steps


@pytest.mark.slow
def test_the_example_in_the_docs_gives_one_hash_compiled_and_interpreted(tmp_path):
    (tmp_path / "bouncing.py").write_text(EXAMPLE)
    command = [sys.executable, "-m", "tickwright", "bench", "--simulation", "bouncing.py:Bouncing", "--json"]

    def bench(**environment):
        output = subprocess.check_output(
            [*command, "--ticks=50"], cwd=tmp_path, env={**os.environ, **environment}, text=True
        )
        return re.search(r'"hash": "(\w+)"', output)[1]

    assert bench() == bench(NUMBA_DISABLE_JIT="1")


@pytest.mark.slow
def test_copies_share_compiled_code_until_something_in_it_changes(tmp_path):
    first, copy = write_package(tmp_path / "first"), write_package(tmp_path / "copy")
    assert python(SCORE, first) == "compiled 10"
    edit(copy / "game/numbers.py", "UNUSED = 1", "UNUSED = 2")
    edit(copy / "game/steps.py", "@helper", "# A comment.\n@helper")
    assert python(SCORE, copy) == "loaded 10"
    engine = shutil.copytree(Path(tickwright_simulation.__file__).parent, copy / "tickwright_simulation")
    assert python(SCORE, copy) == "loaded 10"
    edit(engine / "kernels/numba_types.py", "is outside its column", "is out of range")
    assert python(SCORE, copy) == "compiled 10"


@pytest.mark.parametrize(
    ("file", "old", "new", "score"),
    [
        ("numbers.py", "(1, 2)", "(1, 30)", 150),
        ("steps.py", "value * numbers", "value - 0 - numbers", 3),
        ("steps.py", "    first: Int8\n    second: Int8", "    second: Int8\n    first: Int8 ", 10),
    ],
)
def test_a_change_in_another_file_compiles_again(tmp_path, file, old, new, score):
    def start():
        for name in [name for name in sys.modules if name.partition(".")[0] == "edited_game"]:
            del sys.modules[name]
        game = import_path(folder)
        cells = game.steps.Cells(first=np.int8([3]), second=np.int8([5]))
        return bool(progress_of(game.Game())), game.score(cells)

    folder = (write_package(tmp_path) / "game").rename(tmp_path / "edited_game")
    assert [start(), start()] == [(True, 10), (False, 10)]
    edit(folder / file, old, new)
    assert start() == (True, score)


def adding(amount):
    @kernel
    def add(value: int) -> int:
        return value + amount

    return add


def test_kernels_from_one_factory_keep_their_own_values():
    assert [adding(amount)(1) for amount in (1, 2, 1, 2)] == [2, 3, 2, 3]


def test_a_constant_that_is_reassigned_leaves_nothing_stale_in_the_cache(load):
    source = HEADER + "STEP = 1\n@helper\ndef step(): return STEP\n"
    source += "@kernel\ndef early(): return step()\n@kernel\ndef late(): return step()\n"
    game = load("reassigned", source)
    assert game.early() == 1
    game.STEP = 20
    game.late()
    del sys.modules["reassigned"]
    assert load("reassigned", source.replace("STEP = 1", "STEP = 20")).late() == 20


def test_a_damaged_or_unwritable_cache_costs_only_a_compile(cache, monkeypatch, caplog):
    assert adding(7)(1) == 8
    for pattern in ("*.nbc", "*.nbi"):
        (file,) = cache.rglob(pattern)
        file.write_bytes(file.read_bytes()[:40])
        assert adding(7)(1) == 8
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(file / "below a file"))
    assert adding(7)(1) == 8
    assert "can't be written" in caplog.text


def test_the_cache_keeps_the_kernels_that_were_used_last(cache, monkeypatch):
    monkeypatch.setattr("tickwright_simulation.kernels.cache.KERNELS_KEPT", 2)
    for amount in (1, 2, 1, 3):
        adding(amount)(0)
    assert len(list(cache.glob("*/*"))) == 2
    assert (kept := adding(1))(0) == 1 and kept.stats.cache_hits


def test_every_type_of_column_reads_and_writes_its_whole_range():
    names = {name.lower(): getattr(kernels, name) for name in kernels.__all__}
    for dtype in INTEGER_TYPES:
        annotations = {"single": names[dtype], "wide": Annotated[names[dtype], Width(2)]}
        cells = type("Cells", (Bundle,), {"__annotations__": annotations})

        @kernel
        def copy(cells: cells, backwards: bool):
            for row in range(len(cells.single)):
                cells.wide[0, 1 - row if backwards else row] = cells.single[row]
            return cells.wide[0, 1], cells.wide[0, 0]

        table, limits = State().add_table("cells", 2, cells.columns()), np.iinfo(dtype)
        table["single"] = limits.min, limits.max
        assert copy(cells.over(table), True) == copy.py_func(cells.over(table), True) == (limits.min, limits.max)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(count): pass", "needs 'count' annotated as int, bool, Dice or a subclass of Bundle."),
        ("def broken(count: float): pass", "a subclass of Bundle, not float."),
        ("def broken(count: int = 1): pass", "with no default"),
        ("def broken(count: Missing): pass", "can't be resolved: name 'Missing' is not defined."),
        ("def broken(cells: Cells): pass\nclass Cells(Bundle):\n    x: float", "Cells.x is annotated float"),
        ("def broken(count: int): return open(count)", "Untyped global name 'open'"),
        ("def broken(count: int): return inner()\n@helper\ndef inner(): return open()", "broken_game.py, line 8)."),
        ("def broken(count: int): return len([count])", "can't be compiled"),
    ],
)
def test_a_broken_kernel_is_named_and_stops_only_its_own_game(load, source, cause):
    broken = load("broken_game", f"{HEADER}@kernel\n{source}\n")
    with pytest.raises(SimulationError, match=r"^The kernel broken_game\.broken .*\.$") as raised:
        progress_of(broken.Game())
    assert cause in str(raised.value)
    sound = load("sound_game", f"{HEADER}@kernel\ndef one(): return 1\n")
    assert progress_of(sound.Game()) == [(0, 1), (1, 1)]


def test_warming_up_compiles_the_kernels_of_a_mod_and_those_that_they_call(load, tmp_path):
    source = HEADER + "@kernel\ndef outer(n: int): return inner(n) + 1\n"
    mod = load("kernel_mod", source + "@kernel\ndef inner(n: int): return 1 if n < 2 else n * inner(n - 1)\n")
    game = load("plain_game", HEADER).Game()
    game.install(Mod("kernel_mod", "1", lambda game: None, tmp_path / "kernel_mod.py"))
    assert progress_of(game)[-1] == (2, 2)
    assert len(mod.outer.signatures) == len(mod.inner.signatures) == 1
    assert mod.outer(np.int16(4)) == 25


class Narrow(Bundle):
    x: Int8


class Broad(Bundle):
    x: Int32


class Outer(Bundle):
    inner: Narrow


class Forgiving:
    def __getattr__(self, name):
        if name.startswith("_numba"):
            raise AttributeError(name)


def test_a_kernel_that_has_run_can_be_copied_and_pickled():
    @kernel
    def double(number: int):
        return 2 * number

    assert double(2) == 4
    assert copy.deepcopy(double) is pickle.loads(pickle.dumps(double)) is double


def test_memory_of_another_shape_never_reaches_a_kernel():
    @kernel
    def first(cells: Broad):
        return cells.x[0]

    with pytest.raises(TypeError, match=r"first takes \(Broad\), not \(Narrow\)"):
        first(Narrow.scratch(1))
    with pytest.raises(TypeError, match=r"not \(Forgiving\)"):
        first(Forgiving())
    with pytest.raises(IndexError):
        first(Broad.scratch(0))
    with pytest.raises(AttributeError, match="can't be replaced"):
        Broad.scratch(1).x = np.zeros(2, np.int32)
    for make, cause in [
        (lambda: Outer(inner=Broad.scratch(1)), "must be a Narrow, not Broad"),
        (lambda: Broad(x=np.zeros(1, np.int8)), "array of int32, not a 1-dimensional one of int8"),
        (lambda: Broad(x=np.zeros(4, np.int32)[::2]), "contiguous"),
        (lambda: Broad(), "was given no value"),
        (lambda: Broad.over(State().add_table("other", 1, {"y": "int32"})), "no column of the table 'other'"),
    ]:
        with pytest.raises(SimulationError, match=cause):
            make()


def test_bundles_and_helpers_alone_never_load_numba(tmp_path):
    script = HEADER + "class Cells(Bundle):\n    x: Int8\n@helper\ndef first(cells): return cells.x[0]\n"
    script += "import sys\nGame().warm_up(print)\nprint(first(Cells.scratch(1)), 'numba' in sys.modules)"
    assert python(script, tmp_path) == "0 False"


def test_a_vectorized_function_counts_in_the_cache(load):
    source = (
        HEADER + "import numba\n@numba.vectorize\ndef add(n): return n + {}\n@kernel\ndef run(n: int): return add(n)\n"
    )
    assert load("vectorized", source.format(1)).run(0) == 1
    del sys.modules["vectorized"]
    assert load("vectorized", source.format(200)).run(0) == 200


def test_a_kernel_keeps_its_own_symbols_after_compiling_one_that_it_calls(load):
    from numba.core.bytecode import FunctionIdentity

    counter = FunctionIdentity._unique_ids
    assert load("inner_only", HEADER + "@kernel\ndef run(n: int): return n + 41\n").run(1) == 42
    assert FunctionIdentity._unique_ids is counter


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("len([n, n])", "it makes a list"),
        ("plain(n)", "it calls plain, which must be marked with @helper"),
        ("cells.x[n, n]", "two indexes to a column that has no width"),
    ],
)
def test_the_commonest_mistakes_are_told_in_plain_words(load, body, cause):
    source = (
        "class Cells(Bundle):\n    x: Int8\ndef plain(n): return n\n@kernel\ndef run(cells: Cells, n: int): return "
    )
    with pytest.raises(SimulationError, match=rf"{cause}.*mistaken\.py, line"):
        load("mistaken", f"{HEADER}{source}{body}\n").Game().warm_up(lambda done, total: None)


def test_shifts_mean_what_they_do_in_python_for_every_count():
    @kernel
    def shifts(value: int, count: int):
        return value << count, value >> count, np.uint64(value) >> count

    for value in (1, -5, 2**63 - 1):
        for count in (0, 1, 63, 64, 65, 200):
            wrapped = ((value << count) + 2**63) % 2**64 - 2**63
            assert shifts(value, count) == (wrapped, value >> count, value % 2**64 >> count)
    with pytest.raises(ValueError, match="negative shift count"):
        shifts(1, -1)


@pytest.mark.slow
def test_a_helper_prints_on_a_first_and_a_second_start(tmp_path):
    source = "@helper\ndef say(n): print('n is', n)\n@helper\ndef tell(n): say(n)\n@kernel\ndef talk(n: int): tell(n)\n"
    (tmp_path / "talk.py").write_text(HEADER + source)
    assert [python("from talk import *; talk(12)", tmp_path) for _ in range(2)] == ["n is 12"] * 2


@pytest.mark.slow
def test_kernels_that_call_each_other_survive_a_second_start(tmp_path):
    source = "@kernel\ndef {}(n: int):\n    if n == 0: return {}\n    return {}(n - 1)\n"
    (tmp_path / "parity.py").write_text(HEADER + source.format("even", 1, "odd") + source.format("odd", 0, "even"))
    assert [python("from parity import *; print(even(10), odd(10))", tmp_path) for _ in range(2)] == ["1 0"] * 2
