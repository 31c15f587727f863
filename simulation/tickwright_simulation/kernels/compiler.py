"""Compiles a kernel with Numba: once, for the types that its arguments are annotated with."""

# Numba has no type annotations.
# mypy: allow-subclassing-any

import itertools
import logging
import re
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, NoReturn
from weakref import WeakKeyDictionary, WeakSet

import numba
from numba.core import entrypoints
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from tickwright_proto.errors import SimulationError
from tickwright_simulation.dice import Dice
from tickwright_simulation.kernels import numba_dice, numba_integers, numba_shifts  # noqa: F401
from tickwright_simulation.kernels.cache import KernelCache, cache_key
from tickwright_simulation.kernels.declarations import argument_types, helpers, name_of, unprepared, wrong_arguments
from tickwright_simulation.kernels.dependencies import Dependencies
from tickwright_simulation.kernels.direct_call import Pipeline, install_direct_call
from tickwright_simulation.kernels.helper_pipeline import HelperPipeline
from tickwright_simulation.kernels.numba_types import OPTIONS, type_of

_PLAIN_CAUSES = {
    "NRT required|Only accept returning of array": (
        "it makes a list, a dictionary or an array, which a kernel can't; pass it working space"
    ),
    r"Untyped global name '(\w+)'.*'function'": r"it calls \1, which must be marked with @helper",
    r"Cannot cast (Uni)?Tuple.* to int64": "it gives two indexes to a column that has no width",
}

_kernel_functions: WeakSet[FunctionType] = WeakSet()
_registered: WeakSet[FunctionType] = WeakSet()
_first_values: WeakKeyDictionary[FunctionType | ModuleType, dict[str, str]] = WeakKeyDictionary()


def make_kernel(function: FunctionType) -> Callable[..., Any]:
    return function if numba.config.DISABLE_JIT else Kernel(function)


def key_of(dependencies: Dependencies) -> str:
    # A kernel that this one calls is compiled for its own annotations, so those count too.
    called = [argument_types(function) for function in dependencies.functions if function in _kernel_functions]
    return cache_key(dependencies.digest(), [[str(type_of(kind)) for kind in kinds] for kinds in called])


class Kernel(CPUDispatcher):
    """An unusual call goes to Numba's C code, which comes to the methods here only if it finds nothing compiled."""

    dispatch = CPUDispatcher.__call__

    def __init__(self, function: FunctionType) -> None:
        super().__init__(function, targetoptions={**OPTIONS, "nopython": True}, pipeline_class=Pipeline)
        # Python looks `__call__` up on the class, and each kernel gets its own.
        self.__class__ = self._own_class = type(type(self).__name__, (type(self),), {"__module__": __name__})
        unprepared[self] = function
        _kernel_functions.add(function)

    def prepare(self, on_compile: Callable[[], None] = lambda: None) -> None:
        with global_compiler_lock:
            if self not in unprepared or self.is_compiling:
                return
            arguments = argument_types(self.py_func)
            try:
                self._load_or_compile(tuple(map(type_of, arguments)), on_compile)
            except Exception as error:
                why = _why(error, self.py_func)
                raise SimulationError(f"The kernel {name_of(self.py_func)} can't be compiled: {why}") from error
            self.disable_compile()
            if Dice not in arguments:
                install_direct_call(self._own_class, *self.overloads.values())
            del unprepared[self]

    def _load_or_compile(self, signature: tuple[Any, ...], on_compile: Callable[[], None]) -> None:
        dependencies = Dependencies(self.py_func)
        key = key_of(dependencies)

        def before_compiling() -> None:
            on_compile()
            _load_extensions()
            _register_helpers(dependencies.functions)
            # Numba tells symbols apart by a counter. Started from 1 in each process, it could give two versions of a
            # helper the same symbol, and a process that loaded both would link every call to the first.
            FunctionIdentity._unique_ids = itertools.count(int(key[:15], 16))

        self._cache = KernelCache(self.py_func, key, before_compiling)
        if not self.may_cache(dependencies):
            self._cache.disable()
        # This may run inside the compile of a kernel that calls it, whose further helpers need that one's counter.
        counter = FunctionIdentity._unique_ids
        try:
            self.compile(signature)
        finally:
            FunctionIdentity._unique_ids = counter

    def may_cache(self, dependencies: Dependencies) -> bool:
        return not has_changed(dependencies)

    def _compile_for_args(self, *arguments: Any) -> "Kernel":
        """Python has called it before any warm-up. Numba repeats the call on what this returns."""
        self.prepare()
        return self

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Another kernel that calls this one is being compiled."""
        self.prepare()
        return super().get_call_template(arguments, keywords)

    def _reduce_class(self) -> Any:
        """For pickles and copies, which can't hold this kernel's own class."""
        return self._own_class.__base__

    def _explain_matching_error(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise wrong_arguments(self.py_func, arguments)


def _load_extensions() -> None:
    """Numba does this once, in its first compile, and would blame that kernel for any package's broken metadata."""
    try:
        entrypoints.init_all()
    except (OSError, TypeError, ValueError):
        logging.getLogger("tickwright.rules").warning(
            "No extension of Numba is loaded, since an installed package's entry points can't be read."
        )


def _register_helpers(functions: list[FunctionType]) -> None:
    for function in functions:
        if function in helpers and function not in _registered:
            options = {**OPTIONS, "no_cpython_wrapper": True, "forceinline": helpers[function]}
            register_jitable(**options, pipeline_class=HelperPipeline)(function)
            _registered.add(function)


def has_changed(dependencies: Dependencies) -> bool:
    """Whether a constant was reassigned since an earlier kernel used it.

    Numba compiles a helper once in a process, so this kernel may get the old value, and must stay out of the cache.
    """
    values = dependencies.values.items()
    changed = [_first_values.setdefault(owner, {}).setdefault(name, text) != text for (owner, name), text in values]
    return any(changed)


def _why(error: Exception, function: FunctionType) -> str:
    """The innermost cause and its place, out of Numba's page-long report."""
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    innermost = re.split(r"Failed in nopython mode pipeline.*", report)[-1].strip()
    cause = innermost.partition("\n")[0].rstrip(".:") or type(error).__name__
    for jargon, plain in _PLAIN_CAUSES.items():
        if found := re.match(jargon, cause):
            cause = found.expand(plain)
    code = function.__code__
    places = [*re.findall(r'File "(.+)", line (\d+)', innermost), (code.co_filename, code.co_firstlineno)]
    place = next((f" ({file}, line {line})" for file, line in places if not re.search(r"numba[/\\]", file)), "")
    return f"{cause}{place}."
