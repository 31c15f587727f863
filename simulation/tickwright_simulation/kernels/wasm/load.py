"""Runs kernels in Pyodide. Each is a built-in function whose C function is the WebAssembly that the server built."""

import ctypes
import functools
import importlib
import inspect
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any, NoReturn, cast

import numpy as np

from tickwright_proto.errors import SimulationError
from tickwright_simulation.dice import Dice
from tickwright_simulation.kernels.bundle import describe_type, is_bundle_class
from tickwright_simulation.kernels.declarations import argument_types, name_of, wrong_arguments
from tickwright_simulation.kernels.method_definition import MethodDefinition
from tickwright_simulation.kernels.wasm.constants import digest_of
from tickwright_simulation.kernels.wasm.module import ENTRY, FIRST_TYPE, BuiltKernel, Code, unpack

_DATA_ALIGNMENT = 64
_NUMBERS = (int, float, np.integer, np.floating, np.bool_)

_built: list[BuiltKernel] = []


def install_module(data: bytes) -> None:
    """Take what `build_module` made. Do so before importing the rules, which may call a kernel at once."""
    _built[:] = unpack(bytes(data)) if data else []


def make_kernel(function: FunctionType) -> Callable[..., Any]:
    builtin = _Kernel(function).builtin
    scope = function.__qualname__.rpartition(".")[0]
    if not scope or scope.endswith("<locals>"):
        return builtin
    # It is a method, and a built-in function alone wouldn't be given the instance.
    as_method = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(("PyInstanceMethod_New", ctypes.pythonapi))
    return cast(Callable[..., Any], as_method(builtin))


class _Kernel(list[Any]):
    """The `self` of a built-in function, as `module.ENTRY` describes it. Python runs only for an unusual call."""

    def __init__(self, function: FunctionType) -> None:
        self.py_func = function
        # This C function passes its arguments on to `self`, so the first call arrives in `__call__`.
        forward = ctypes.cast(ctypes.pythonapi.PyObject_Vectorcall, ctypes.c_void_p)
        self._definition = MethodDefinition(function.__name__, forward)
        prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.py_object)
        make = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
        self.builtin: Callable[..., Any] = make(ctypes.addressof(self._definition), self, function.__module__)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if not self:
            self._link()
        if keywords or len(arguments) != len(self._wanted):
            arguments = inspect.signature(self.py_func).bind(*arguments, **keywords).args
        converted = [*map(_convert, arguments, self._wanted)]
        for place, value in enumerate(converted, FIRST_TYPE):
            if value is None:
                raise wrong_arguments(self.py_func, arguments)
            self[place] = type(value)
        return self.builtin(*converted)

    def _link(self) -> None:
        code, self._wanted = _find_code(self.py_func), argument_types(self.py_func)
        self._data, address = _place_data(code)
        self._definition.function = _instantiate(code, address)
        unchecked_types = [None] * len(self._wanted)
        self[:] = ["_address", functools.partial(_raise, code), *unchecked_types, *map(pickle.loads, code.makers)]


def _find_code(function: FunctionType) -> Code:
    name = name_of(function)
    namesakes = [kernel for kernel in _built if kernel.name == name]
    for kernel in namesakes:
        if digest_of(function, kernel.reads) == kernel.digest:
            return kernel.code
    if namesakes:
        raise SimulationError(
            f"The kernel {name} was built for browsers with other constants than it has here. "
            "Pass it whatever varies as an argument."
        )
    raise SimulationError(
        f"The kernel {name} wasn't built for browsers. Declare it at the top level of a module of the rules."
    )


def _place_data(code: Code) -> tuple[object, int]:
    """The constants in memory that lasts as long as the first value, and their address."""
    memory = ctypes.create_string_buffer(len(code.data) + _DATA_ALIGNMENT)
    address = ctypes.addressof(memory) + -ctypes.addressof(memory) % _DATA_ALIGNMENT
    ctypes.memmove(address, code.data, len(code.data))
    for offset in code.pointers:
        ctypes.c_uint32.from_address(address + offset).value += address
    return memory, address


def _instantiate(code: Code, data_address: int) -> int:
    """A C pointer to the entry. Its imports are Pyodide's own WebAssembly, so no call passes through JavaScript."""
    js, ffi, pyodide = map(importlib.import_module, ("js", "pyodide.ffi", "pyodide_js"))
    main, wasm = pyodide._module, js.WebAssembly
    imports = {name: getattr(main, f"_{own}") for name, own in code.functions.items()} | {
        "__linear_memory": main.memory,
        "__stack_pointer": getattr(main, "___stack_pointer"),
        "__memory_base": data_address,
    }
    environment = ffi.to_js({"env": imports}, dict_converter=js.Object.fromEntries)
    instance = wasm.Instance.new(wasm.Module.new(ffi.to_js(code.wasm)), environment)
    return int(main.addFunction(getattr(instance.exports, ENTRY)))


def _convert(value: Any, wanted: type) -> Any:
    """The argument as Numba would take it, or None if Numba wouldn't."""
    if wanted is int or wanted is bool:
        if not isinstance(value, _NUMBERS):
            return None
        if not -(2**63) <= (number := wanted(value)) < 2**63:
            raise OverflowError("int too big to convert")
        return number
    if isinstance(value, Dice):
        value._require_plain_roll()
        return value if wanted is Dice else None
    is_alike = type(value) is wanted or (
        is_bundle_class(type(value)) and describe_type(type(value)) == describe_type(wanted)
    )
    return value if is_alike else None


def _raise(code: Code, number: int) -> NoReturn:
    kind, arguments = pickle.loads(code.exceptions[number])
    if kind is None:
        raise
    raise kind(*arguments)
