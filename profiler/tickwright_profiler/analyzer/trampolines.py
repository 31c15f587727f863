"""Code that stands in for a function's own: it takes the same arguments, and times a call that passes them on.

It runs with the function's globals, so whatever it needs travels in its constants.
"""

import inspect
import textwrap
import types
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from tickwright_profiler.analyzer.meters import CallTree, Instrument, Meter, Span

FILENAME = "<analyzer>"
SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_UNPACKS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS

# Each "@name" is replaced by an object. The nonlocal line is there because a function accepts only code that has as
# many free variables as its own.
_FRAME = """
def enclosing({cells}):
    {keyword} trampoline({parameters}):
        {nonlocals}
        _tw_body = "@body"
{work}
"""
_PASS_ON = """
        return _tw_body({arguments})
"""
# The game's clock stands still from the first reading of each pair to the second.
_TIMING = """
        _tw_clock = "@clock"
        _tw_started_ns = _tw_clock()
        _tw_thread = "@threads".current
        _tw_started_ns -= _tw_thread.cost_ns + "@overhead".outer_ns
        _tw_parent = _tw_thread.running
        try:
            _tw_node = _tw_parent.inner["@meter"]
        except KeyError:
            _tw_node = "@tree".grow(_tw_parent, "@meter")
        _tw_thread.running = _tw_node
        %(before)s
        _tw_thread.cost_ns = _tw_clock() - _tw_started_ns
        try:
            %(call)s
        finally:
            _tw_ended_ns = _tw_clock() - _tw_thread.cost_ns - "@overhead".inner_ns
            _tw_thread.running = _tw_parent
            _tw_node.calls += 1
            _tw_node.time_ns += _tw_ended_ns - _tw_started_ns
            if not _tw_node.is_listed:
                _tw_node.is_listed = True
                _tw_node.listing.append(_tw_node)
            _tw_thread.cost_ns = _tw_clock() - _tw_ended_ns
"""
_TIMED = _TIMING % {"before": "", "call": "return _tw_body({arguments})"}
_TIMED_SITE = _TIMING % {
    "before": '"@site".callee, _tw_type = _tw_callee, "@type"',
    "call": """_tw_result = _tw_callee({arguments})
            return "@site".resumed(_tw_callee, _tw_result) if _tw_type(_tw_result) in "@kinds" else _tw_result""",
}
_TIMED_STEP = _TIMING % {"before": "", "call": "_tw_value = next(_tw_generator, _tw_node)"}
_TIMED_STEPS = f"""
        while True:
{textwrap.indent(_TIMED_STEP, "    ")}
            if _tw_value is _tw_node:
                return
            yield _tw_value
"""
_SUSPENDING = {
    inspect.CO_GENERATOR: """
        return (yield from "@resumes".__call__(_tw_body({arguments})))
""",
    inspect.CO_COROUTINE: """
        return await "@resumes".__call__(_tw_body({arguments}))
""",
    inspect.CO_ASYNC_GENERATOR: """
        _tw_inner = _tw_body({arguments})
        _tw_step, _tw_calls = _tw_inner.asend(None), 1
        while True:
            try:
                _tw_value = await "@resumes".__call__(_tw_step, _tw_calls)
            except StopAsyncIteration:
                return
            try:
                _tw_step, _tw_calls = _tw_inner.asend((yield _tw_value)), 0
            except BaseException as _tw_error:
                _tw_step, _tw_calls = _tw_inner.athrow(_tw_error), 0
""",
}


class _Replaced(NamedTuple):
    """A trampoline's last constant."""

    code: types.CodeType


def original_code(code: types.CodeType) -> types.CodeType:
    """The code that a trampoline stands in for; any other code is its own."""
    return code.co_consts[-1].code if code.co_consts and type(code.co_consts[-1]) is _Replaced else code


def timing_code(like: types.CodeType, body: Callable[..., Any], tree: CallTree, meter: Meter) -> types.CodeType:
    """Code that can replace `like`, and times `body` into `meter`."""
    code = _shaped_like(like, _SUSPENDING.get(like.co_flags & SUSPENDS, _TIMED))
    instrument: Instrument = "unpacking call" if like.co_flags & _UNPACKS else "call"
    return with_constants(code, {"@body": body, **_instruments(tree, meter, instrument)})


def passing_code(like: types.CodeType, body: Callable[..., Any]) -> types.CodeType:
    """Code that can replace that of a plain function, and calls `body` untimed."""
    return with_constants(_shaped_like(like, _PASS_ON), {"@body": body})


def timer(body: Callable[..., Any], tree: CallTree, meter: Meter) -> Callable[..., Any]:
    """A function that times `body`, for calls whose code can't be replaced."""
    code = _compiled("def", "*a, **k", "*a, **k", 0, _TIMED)
    return types.FunctionType(with_constants(code, {"@body": body, **_instruments(tree, meter, "unpacking call")}), {})


def site_timer(
    tree: CallTree, meter: Meter, site: object, shape: tuple[int, Sequence[str]] | None
) -> Callable[..., Any]:
    """Make `timed(callee, ...)` for a call site. It is quicker if it knows the count of arguments and the keywords."""
    parameters, arguments = ["*a", "**k"], ["*a", "**k"]
    if shape:
        positional = [f"_tw_{index}" for index in range(shape[0])]
        parameters, arguments = [*positional, *shape[1]], [*positional, *(f"{name}={name}" for name in shape[1])]
    code = _compiled("def", ", ".join(["_tw_callee, /", *parameters]), ", ".join(arguments), 0, _TIMED_SITE)
    objects = {"@site": site, "@type": type, "@kinds": frozenset({types.GeneratorType, types.CoroutineType})}
    instruments = _instruments(tree, meter, "site" if shape else "unpacking site")
    return types.FunctionType(with_constants(code, {**objects, **instruments}), {})


def step_timer(tree: CallTree, meter: Meter) -> Callable[[Iterator[Any]], Iterator[Any]]:
    """Make `timed(generator)` for a loop, which counts each step as a call."""
    code = _compiled("def", "_tw_generator", "", 0, _TIMED_STEPS)
    return types.FunctionType(with_constants(code, _instruments(tree, meter, "step")), {})


@types.coroutine
def timed_resumes(tree: CallTree, meter: Meter, suspended: Any, calls: int = 1) -> Generator[Any, Any, Any]:
    """Drive a generator or coroutine, timing it only while it runs."""
    resume, value, overhead = suspended.send, None, tree.overheads["generator" if calls else "resume"]
    while True:
        with Span(tree, meter, overhead, calls):
            try:
                yielded = resume(value)
            except StopIteration as stop:
                return stop.value
        calls, overhead = 0, tree.overheads["resume"]
        try:
            resume, value = suspended.send, (yield yielded)
        except GeneratorExit:
            with Span(tree, meter, overhead, calls):
                suspended.close()
            raise
        except BaseException as error:
            resume, value = suspended.throw, error


def with_constants(code: types.CodeType, objects: Mapping[str, object]) -> types.CodeType:
    """Put objects in the place of the string constants that name them, in nested code too."""

    def replaced(constant: object) -> object:
        if isinstance(constant, types.CodeType):
            return with_constants(constant, objects)
        return objects.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(replaced, code.co_consts)))


def _instruments(tree: CallTree, meter: Meter, instrument: Instrument) -> dict[str, object]:
    return {
        "@clock": tree.clock_ns,
        "@tree": tree,
        "@threads": tree.threads,
        "@meter": meter,
        "@overhead": tree.overheads[instrument],
        "@resumes": partial(timed_resumes, tree, meter),
    }


def _shaped_like(like: types.CodeType, work: str) -> types.CodeType:
    # Compiled with stand-in names and renamed afterwards, so that functions of one shape share one compilation.
    count = like.co_argcount
    positional = [f"_tw_{index}" for index in range(count)]
    named = like.co_varnames[count : count + like.co_kwonlyargcount]
    rest = ["*_tw_rest"] if like.co_flags & inspect.CO_VARARGS else []
    more = ["**_tw_more"] if like.co_flags & inspect.CO_VARKEYWORDS else []
    parameters = [*positional, *(rest or (["*"] if named else [])), *named, *more]
    if like.co_posonlyargcount:
        parameters.insert(like.co_posonlyargcount, "/")
    arguments = [*positional, *rest, *(f"{name}={name}" for name in named), *more]
    keyword = "async def" if like.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR) else "def"
    code = _compiled(keyword, ", ".join(parameters), ", ".join(arguments), len(like.co_freevars), work)
    return code.replace(
        co_varnames=like.co_varnames[: len(arguments)] + code.co_varnames[len(arguments) :],
        co_consts=(*code.co_consts, _Replaced(like)),
        co_freevars=like.co_freevars,
        co_flags=code.co_flags | like.co_flags & inspect.CO_ITERABLE_COROUTINE,
        co_name=like.co_name,
        co_qualname=like.co_qualname,
    )


@lru_cache(maxsize=256)
def _compiled(keyword: str, parameters: str, arguments: str, cell_count: int, work: str) -> types.CodeType:
    cells = ", ".join(f"_tw_cell{index}" for index in range(cell_count))
    source = _FRAME.format(
        cells=cells,
        keyword=keyword,
        parameters=parameters,
        nonlocals=f"nonlocal {cells}" if cells else "",
        work=work.format(arguments=arguments),
    )
    code = compile(source, FILENAME, "exec")
    for _ in ("enclosing", "trampoline"):
        code = next(constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return code
