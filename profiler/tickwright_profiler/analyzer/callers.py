"""Counts the distinct stacks from which a function is called."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeAlias

import msgspec

from tickwright_profiler.analyzer.meters import CallTree, CountMeter
from tickwright_profiler.analyzer.origins import Origins, is_analyzer_file

MAX_STACKS = 64
MAX_DEPTH = 10

_Stack: TypeAlias = tuple[tuple[str, str, int, str], ...]


class StackLine(msgspec.Struct):
    function: str
    mod: str
    file: str
    line: int
    package: str = ""


class Caller(msgspec.Struct):
    calls: int
    stack: list[StackLine]
    """The direct caller first. Empty for all the stacks that came after the first `MAX_STACKS`."""


class CallerLog:
    """The stacks that one tab has seen. Their calls are counted in the periods, so they share the row's window."""

    def __init__(self, origins: Origins) -> None:
        self.stacks: dict[int, list[StackLine]] = {}
        """By the slot that counts their calls."""
        self._origins = origins
        self._meters: dict[_Stack, CountMeter] = {}

    def meter_of(self, stack: _Stack) -> CountMeter:
        if stack not in self._meters and len(self._meters) >= MAX_STACKS:
            stack = ()
        if stack not in self._meters:
            meter = self._meters[stack] = CountMeter()
            self.stacks[meter.slot] = [
                StackLine(function, self._origins.mod_of(file), file, line, package)
                for function, file, line, package in stack
            ]
        return self._meters[stack]

    def restart(self) -> None:
        self._meters, self.stacks = {}, {}


def noting_callers(body: Callable[..., Any], tree: CallTree, logs: list[CallerLog]) -> Callable[..., Any]:
    def noting_caller(*arguments: Any, **keywords: Any) -> Any:
        started_ns = tree.clock_ns()
        running = tree.threads.current.running
        if logs and running is not tree.ignored:
            stack = _stack_from(sys._getframe(1))
            for log in logs:
                tree.node(running, log.meter_of(stack)).add(1, 0)
        tree.take_out(started_ns, "wrapper")
        return body(*arguments, **keywords)

    return noting_caller


def _stack_from(frame: FrameType | None) -> _Stack:
    lines: list[tuple[str, str, int, str]] = []
    while frame and len(lines) < MAX_DEPTH:
        code = frame.f_code
        if not is_analyzer_file(code.co_filename):
            lines.append((code.co_qualname, code.co_filename, frame.f_lineno, str(frame.f_globals.get("__name__", ""))))
        frame = frame.f_back
    return tuple(lines)
