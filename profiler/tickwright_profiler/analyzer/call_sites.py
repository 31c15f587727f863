"""Recompiles a function with each of its calls timed, so that a callee counts only when it is called from there."""

import ast
import functools
import inspect
import tokenize
import types
from collections.abc import Callable
from typing import Any, TypeVar

from tickwright_profiler.analyzer.meters import CallTree, Meter, SiteMeter
from tickwright_profiler.analyzer.targets import TargetError, nested_code
from tickwright_profiler.analyzer.trampolines import site_timer, step_timer, timed_resumes, with_constants

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# These read their caller's frame, so they have to be called directly.
_UNTIMED = frozenset({"super", "locals", "globals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"})
_MAX_NAME_LENGTH = 80
_TIMERS = "\0timers"

_Loop = TypeVar("_Loop", ast.For, ast.comprehension)


class CallSite:
    """The calls in one function whose callee is written the same way, or its loops over one thing."""

    def __init__(self, name: str, line: int, tree: CallTree, meter: Meter) -> None:
        self.name = name
        self.line = line
        self.meter = meter
        self.callee: object = None
        """What was called last, so that the user can go on into it."""
        self.is_shown = False
        self._tree = tree

    def resumed(self, callee: Callable[..., Any], suspended: Any) -> Any:
        """Go on timing a generator or coroutine that a call has made."""
        started_ns = self._tree.clock_ns()
        # One that the callee merely passes along is left alone: dropping our wrapper would close it.
        if inspect.isgeneratorfunction(callee):
            suspended = timed_resumes(self._tree, self.meter, suspended, calls=0)
        elif inspect.iscoroutinefunction(callee):
            suspended = self._awaited(suspended)
        self._tree.take_out(started_ns, "loop")
        return suspended

    def iterate(self, iterable: Any) -> Any:
        """A loop calls nothing that is written down, but its `__iter__` may be a generator that does real work."""
        tree = self._tree
        started_ns = tree.clock_ns()
        start = getattr(type(iterable), "__iter__", None)
        if type(start) is types.FunctionType and start.__code__.co_flags & inspect.CO_GENERATOR:
            self.callee, self.is_shown = start, True
            iterable = self._steps(start(iterable))
        tree.take_out(started_ns, "loop")
        return iterable

    @functools.cached_property
    def _steps(self) -> Callable[..., Any]:
        return step_timer(self._tree, self.meter)

    async def _awaited(self, coroutine: object) -> Any:
        return await timed_resumes(self._tree, self.meter, coroutine, calls=0)


def with_timed_calls(code: types.CodeType, tree: CallTree, owner: Meter) -> tuple[types.CodeType, list[CallSite]]:
    """Code that does just what `code` does, and the call sites in it."""
    module = _source_around(code)
    # An edited file would change the rules of a running game.
    if _compiled_from(module, code) != code:
        raise TargetError(f"The source of {code.co_qualname} has changed since it was loaded, so it can't be opened.")
    wrapper = _CallWrapper(tree, owner)
    definitions = [node for node in ast.walk(module) if _defines(node, code)]
    if len(definitions) != 1:
        raise TargetError(f"{code.co_qualname} shares its line with another lambda, so it can't be opened.")
    wrapper.wrap_body(definitions[0])
    timed = _compiled_from(ast.fix_missing_locations(module), code)
    assert timed is not None
    return with_constants(timed, {_TIMERS: wrapper.timers}), sorted(wrapper.sites.values(), key=lambda site: site.line)


class _Timers:
    """Holds what the rewritten code calls. Not the sites themselves: a cycle through code is never collected."""


class _CallWrapper(ast.NodeTransformer):
    def __init__(self, tree: CallTree, owner: Meter) -> None:
        self.sites: dict[str, CallSite] = {}
        self.timers = _Timers()
        self._tree = tree
        self._owner = owner

    def wrap_body(self, definition: Any) -> None:
        body = definition.body
        definition.body = [self.visit(statement) for statement in body] if isinstance(body, list) else self.visit(body)

    def visit(self, node: ast.AST) -> Any:
        # A function defined in here may outlive the hook, and its calls are its own.
        return node if isinstance(node, _DEFINITIONS) else super().visit(node)

    def visit_Call(self, node: ast.Call) -> ast.Call:
        name = ast.unparse(node.func)
        self.generic_visit(node)
        if name.rpartition(".")[2] in _UNTIMED:
            return node
        site = self._site(name, node)
        site.is_shown = True
        keywords = [keyword.arg for keyword in node.keywords if keyword.arg]
        unpacks = len(keywords) < len(node.keywords) or any(isinstance(each, ast.Starred) for each in node.args)
        timed = self._reference_to(
            site_timer(self._tree, site.meter, site, None if unpacks else (len(node.args), keywords))
        )
        return ast.copy_location(ast.Call(timed, [node.func, *node.args], node.keywords), node)

    def visit_For(self, node: ast.For) -> ast.For:
        return self._time_loop(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        return self._time_loop(node)

    def _time_loop(self, loop: _Loop) -> _Loop:
        name = f"for … in {ast.unparse(loop.iter)}"
        self.generic_visit(loop)
        if not getattr(loop, "is_async", False):
            iterate = self._reference_to(self._site(name, loop.iter).iterate)
            loop.iter = ast.copy_location(ast.Call(iterate, [loop.iter], []), loop.iter)
        return loop

    def _site(self, name: str, node: ast.expr) -> CallSite:
        if name not in self.sites:
            self.sites[name] = CallSite(name[:_MAX_NAME_LENGTH], node.lineno, self._tree, SiteMeter(self._owner))
        return self.sites[name]

    def _reference_to(self, function: Callable[..., Any]) -> ast.Attribute:
        name = f"timer_{len(vars(self.timers))}"
        setattr(self.timers, name, function)
        return ast.Attribute(ast.Constant(_TIMERS), name, ast.Load())


def _source_around(code: types.CodeType) -> ast.Module:
    """The function's module, less the other definitions. Its imports and class affect how it compiles."""
    try:
        with tokenize.open(code.co_filename) as file:
            module = ast.parse(file.read())
    except (OSError, SyntaxError, ValueError) as error:
        raise TargetError(f"The source of {code.co_qualname} can't be read: {error}.") from error
    module.body = [
        node
        for node in module.body
        if not isinstance(node, _DEFINITIONS) or _first_line(node) <= code.co_firstlineno <= (node.end_lineno or 0)
    ]
    return module


def _compiled_from(module: ast.Module, like: types.CodeType) -> types.CodeType | None:
    try:
        compiled = compile(module, like.co_filename, "exec", dont_inherit=True)
    except SyntaxError:
        return None
    wanted = (like.co_qualname, like.co_firstlineno)
    return next((code for code in nested_code(compiled) if (code.co_qualname, code.co_firstlineno) == wanted), None)


def _defines(node: ast.AST, code: types.CodeType) -> bool:
    if isinstance(node, ast.Lambda):
        return code.co_name == "<lambda>" and node.lineno == code.co_firstlineno
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    return is_function and (getattr(node, "name", ""), _first_line(node)) == (code.co_name, code.co_firstlineno)


def _first_line(definition: Any) -> int:
    return int(min(node.lineno for node in (definition, *definition.decorator_list)))
