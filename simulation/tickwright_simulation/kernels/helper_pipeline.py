"""Compiles a helper only as far as LLVM's IR.

Numba would optimise each helper and make machine code of it, together with all that it calls, although only kernels
are ever run. In a deep chain of helpers the innermost was compiled once for every link.
"""

# Numba has no type annotations.
# mypy: allow-subclassing-any

import copy
from typing import Any

from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler


class HelperPipeline(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *arguments: Any) -> None:
        super().__init__(typing, target, library or _LinkOnlyLibrary(target.codegen(), "helper"), *arguments)


class _LinkOnlyLibrary(JITCodeLibrary):
    _codegen: Any

    def _needs_machine_code(self) -> bool:
        """Numba fills in variables there for kernels that call each other, and for calls to Python, as in `print`."""
        values = (*self._final_module.global_variables, *self._final_module.functions)
        return any(value.name.startswith((RuntimeLinker.PREFIX, "Py")) for value in values)

    def _optimize_final_module(self) -> None:
        if self._needs_machine_code():
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._needs_machine_code():
            super()._finalize_final_module()
            return
        self._finalize_dynamic_globals()
        self._finalized = True
        # Numba goes on to store the function's Python environment in its machine code, where nothing would read it.
        self._codegen = copy.copy(self._codegen)
        self._codegen.set_env = lambda name, environment: None
