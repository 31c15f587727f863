"""Tells whether a kernel in a browser is the one that the server compiled: the same function, with the same constants.

Its name alone can't, since a factory makes many kernels of one name. Nor can its bytecode, since the two ends run
different versions of Python. So the server lists the names that the kernel reads, and both ends look those up.
"""

import dis
import enum
import functools
from collections.abc import Iterable
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

from tickwright_simulation.kernels.bundle import describe_type
from tickwright_simulation.kernels.declarations import argument_types, name_of
from tickwright_simulation.kernels.dependencies import Dependencies


def list_reads(dependencies: Dependencies) -> list[tuple[int, str]]:
    """Each read is a name and the number of its owner: 0 for the kernel, and n for the value of the nth read."""
    reads: list[tuple[int, str]] = []
    numbers: dict[Any, int] = {dependencies.functions[0]: 0}
    for owner, name in dependencies.values:
        if owner in numbers and (isinstance(owner, ModuleType) or name in _variables_of(owner.__code__)):
            reads.append((numbers[owner], name))
            if isinstance(value := _read(owner, name), FunctionType | ModuleType):
                numbers.setdefault(value, len(reads))
    return reads


def digest_of(kernel: FunctionType, reads: Iterable[tuple[int, str]]) -> str:
    values: list[Any] = [kernel]
    for owner, name in reads:
        values.append(_read(values[owner], name))
    described = [*map(describe_type, argument_types(kernel)), *map(_describe, values)]
    return xxhash.xxh3_64_hexdigest(ascii(described).encode())


@functools.cache
def _variables_of(code: CodeType) -> set[str]:
    """Not its attributes, such as a column that happens to have the name of a global."""
    inner = (_variables_of(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    loaded = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return loaded.union(code.co_freevars, *inner)


def _read(owner: Any, name: str) -> Any:
    if not isinstance(owner, FunctionType):
        value = getattr(owner, name, None)
    elif name in (variables := owner.__code__.co_freevars) and owner.__closure__:
        value = owner.__closure__[variables.index(name)].cell_contents
    else:
        value = owner.__globals__.get(name)
    kernel = value.__self__ if isinstance(value, BuiltinFunctionType) else value
    return getattr(kernel, "py_func", value)


def _describe(value: Any) -> Any:
    # Without NumPy's types, whose default integer is narrower in a browser.
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, tuple):
        return [*map(_describe, value)]
    if isinstance(value, enum.Enum):
        return _describe(value.value)
    if isinstance(value, enum.EnumType):
        return _describe(tuple(value.__members__.items()))
    if isinstance(value, FunctionType) and not str(value.__module__).startswith("numpy"):
        defaults = (value.__defaults__, tuple((value.__kwdefaults__ or {}).items()))
        return name_of(value), value.__code__.co_firstlineno, _describe(defaults)
    return value if isinstance(value, int | float | complex | str | bytes | range) else None
