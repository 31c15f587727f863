"""Puts timing on live functions and takes it off again. A function has one hook, however many want it."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from types import CodeType, FunctionType
from typing import Any, Literal, TypeAlias

from tickwright_profiler.analyzer.call_sites import CallSite, with_timed_calls
from tickwright_profiler.analyzer.callers import CallerLog, noting_callers
from tickwright_profiler.analyzer.meters import CallTree, Meter
from tickwright_profiler.analyzer.origins import Origin, Origins, is_analyzer_file
from tickwright_profiler.analyzer.targets import TargetError, Timeable, is_kernel, python_function
from tickwright_profiler.analyzer.trampolines import passing_code, timer, timing_code

MAX_HOOKS = 1000

Use: TypeAlias = Literal["time", "inside", "callers", "gate"]
Gate: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

# A hooked call takes up to this many frames, and recursion that fitted before must still fit.
_FRAMES_PER_CALL = 5


class Hook:
    """Replaces a function's code rather than the function, so every alias and bound method is covered."""

    def __init__(self, function: Timeable, origin: Origin, tree: CallTree) -> None:
        self.function = function
        self.code: CodeType = python_function(function).__code__
        self.origin = origin
        self.meter = Meter(origin.mod)
        self.sites: list[CallSite] = []
        self.caller_logs: list[CallerLog] = []
        self.gate: Gate | None = None
        self.uses: Counter[Use] = Counter()
        self._tree = tree
        self._kind = type(function)
        self._opened_code: CodeType | None = None

    def prepare(self, use: Use) -> None:
        if use == "inside" and self._opened_code is None:
            if is_kernel(self.function):
                raise TargetError(f"{self.origin.target} is a compiled kernel, which is timed as one call.")
            self._opened_code, self.sites = with_timed_calls(self.code, self._tree, self.meter)

    def apply(self) -> None:
        """Make the function do what its uses ask for; with none, it is exactly as it was."""
        if is_kernel(self.function):
            self.function.__class__ = self._timed_kernel_class() if +self.uses else self._kind
        else:
            self.function.__code__ = self._trampoline() if +self.uses else self.code

    def _trampoline(self) -> CodeType:
        function = self.function
        code = (self.uses["inside"] and self._opened_code) or self.code
        body = self._noting_callers(FunctionType(code, function.__globals__, closure=function.__closure__))
        if self.gate is None:
            return timing_code(self.code, body, self._tree, self.meter)
        if self.uses.total() > self.uses["gate"]:
            timed = timing_code(self.code, body, self._tree, self.meter)
            body = FunctionType(timed, function.__globals__, closure=function.__closure__)
        return passing_code(self.code, self.gate(body))

    def _timed_kernel_class(self) -> type:
        # A kernel has no Python code to replace, but Python looks its `__call__` up on its class.
        call = timer(self._noting_callers(self._kind.__call__), self._tree, self.meter)
        return type(self._kind.__name__, (self._kind,), {"__call__": call, "__slots__": ()})

    def _noting_callers(self, body: Callable[..., Any]) -> Callable[..., Any]:
        return noting_callers(body, self._tree, self.caller_logs) if self.uses["callers"] else body


class Hooks:
    def __init__(self, tree: CallTree, origins: Origins, released: Callable[[], None]) -> None:
        self._tree = tree
        self.origins = origins
        self._released = released
        self._hooks: dict[Timeable, Hook] = {}
        self._recursion_limit = 0

    def __len__(self) -> int:
        return len(self._hooks)

    def origin_of(self, function: Timeable) -> Origin:
        hook = self._hooks.get(function)
        return hook.origin if hook else self.origins.of_function(function)

    def hold(self, function: Timeable, until: ExitStack, use: Use = "time", gate: Gate | None = None) -> Hook:
        """Keep a function hooked until the stack is closed. A gate runs around it, outside its timing."""
        hook = self._hooks.get(function) or self._new_hook(function)
        hook.prepare(use)
        if not self._hooks:
            self._recursion_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(self._recursion_limit * _FRAMES_PER_CALL)
        self._hooks[function] = hook
        hook.gate = gate or hook.gate
        until.callback(self._release, hook, use)
        hook.uses[use] += 1
        if hook.uses[use] == 1:
            hook.apply()
        return hook

    def _new_hook(self, function: Timeable) -> Hook:
        origin = self.origin_of(function)
        if is_analyzer_file(origin.file):
            raise TargetError(f"{origin.target} is part of the analyzer, whose cost has a row of its own.")
        if len(self._hooks) >= MAX_HOOKS:
            raise TargetError(f"At most {MAX_HOOKS} functions can be timed at once; close a tab or name fewer.")
        return Hook(function, origin, self._tree)

    def _release(self, hook: Hook, use: Use) -> None:
        hook.uses[use] -= 1
        if not hook.uses[use]:
            hook.apply()
        if not +hook.uses:
            del self._hooks[hook.function]
            self._released()
            if not self._hooks:
                sys.setrecursionlimit(self._recursion_limit)
