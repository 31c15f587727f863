"""Turns the names that users write into functions. It only reads what is loaded: no import, no attribute access."""

import difflib
import functools
import gc
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Literal, TypeAlias, get_args

import msgspec

from tickwright_profiler.analyzer.references import held_by, reachable
from tickwright_profiler.analyzer.trampolines import original_code
from tickwright_proto.errors import TickwrightError
from tickwright_simulation.simulation import Simulation, sources_of

Mode: TypeAlias = Literal["functions", "subclasses", "nested", "mod", "hooks", "inside", "callers"]
MODES: tuple[Mode, ...] = get_args(Mode)
MAX_NAME_LENGTH = 300

Timeable: TypeAlias = Any
"""A Python function or a compiled kernel."""

_MAX_WRAPPERS = 10
_MAX_SUGGESTIONS_COMPARED = 20
_LINE = re.compile(r"\s*@\s*(\d{1,9})\s*$")


class TargetError(TickwrightError):
    """A name matches nothing that is loaded, or what it matches can't be timed."""


class Target(msgspec.Struct, frozen=True):
    name: str
    mode: Mode = "functions"

    @classmethod
    def parse(cls, text: str) -> "Target":
        """Read `MODE=NAME`. Anything else is a name, which `Names.find` judges."""
        mode, equals, name = text.partition("=")
        for known in MODES:
            if equals and known == mode.strip().lower():
                return cls(name.strip(), known)
        return cls(text.strip())

    def __str__(self) -> str:
        return self.name if self.mode == "functions" else f"{self.mode}={self.name}"


class Namesakes(tuple[Timeable, ...]):
    """The live functions of one name that no path leads to: a `def`'s closures, or the lambdas of one scope."""

    __slots__ = ()


def is_kernel(thing: object) -> bool:
    return any(kind.__module__ == "numba.core.dispatcher" for kind in type(thing).__mro__)


def timeable(thing: Any) -> Timeable | None:
    """The function or kernel that does the work when `thing` is called or, if it is a property, read."""
    for _ in range(_MAX_WRAPPERS):
        kind = type(thing)
        if kind is FunctionType:
            # Callers reach a decorated function through its wrapper, but the user means the code that they wrote.
            if type(wrapped := vars(thing).get("__wrapped__")) is not FunctionType:
                return thing
            thing = wrapped
        elif is_kernel(thing):
            return thing
        elif kind in (MethodType, staticmethod, classmethod):
            thing = thing.__func__
        elif kind in (functools.partial, functools.partialmethod, functools.cached_property):
            thing = thing.func
        elif kind is property:
            thing = thing.fget
        elif issubclass(kind, type):
            thing = _members(thing).get("__init__")
        elif kind.__module__ == "functools" and "__wrapped__" in _members(thing):
            thing = _members(thing)["__wrapped__"]
        elif type(call := _members(kind).get("__call__")) is FunctionType:
            thing = call
        else:
            break
    return None


def python_function(function: Timeable) -> FunctionType:
    found: FunctionType = function.py_func if is_kernel(function) else function
    return found


def written_code(function: Timeable) -> CodeType:
    """Its code as it was written, whether or not it is being timed."""
    return original_code(python_function(function).__code__)


def written_name(function: Timeable) -> str:
    return f"{python_function(function).__module__}:{written_code(function).co_qualname}"


def nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from nested_code(constant)


def is_container(thing: object) -> bool:
    return issubclass(type(thing), type | ModuleType)


def functions_in(thing: Any, name: str) -> dict[Timeable, str]:
    """The function called `name`, a class's own methods, or all that a module defines, each with its name.

    That is the name that it is kept under, since lambdas and a decorator's wrappers all call themselves the same.
    """
    if type(thing) is Namesakes:
        return dict.fromkeys(thing, name)
    if not is_container(thing):
        parts = {name: thing}
        if type(thing) is property:
            parts |= {f"{name} (setter)": thing.fset, f"{name} (deleter)": thing.fdel}
        return {function: label for label, part in parts.items() if (function := timeable(part))}
    is_module = issubclass(type(thing), ModuleType)
    functions: dict[Timeable, str] = {}
    for path, member in _defined_in(thing, deep=is_module):
        if not is_container(member):
            for function, label in functions_in(member, _prefix(thing) + path).items():
                functions.setdefault(function, label)
    return functions


def subclasses_of(kind: type) -> list[type]:
    children: list[type] = type.__subclasses__(kind)
    return list(dict.fromkeys(found for child in children for found in (child, *subclasses_of(child))))


def classes_in(kind: type) -> list[type]:
    return [member for _, member in _defined_in(kind, deep=True) if is_container(member)]


def modules_under(sources: Iterable[Path]) -> dict[str, ModuleType]:
    prefixes = tuple({str(path) for source in sources for path in (source, source.resolve())})
    files = ((name, module, _members(module).get("__file__")) for name, module in sys.modules.copy().items())
    return {
        name: module
        for name, module, file in files
        if type(file) is str and file.startswith(prefixes) and any(map(Path(file).is_relative_to, prefixes))
    }


class Names:
    """Finds anything loaded by its full name, and the rules' and mods' own things by the end of theirs."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._live: tuple[int, dict[str, list[Timeable]]] | None = None
        self._sources = [*sources_of(simulation), *(mod.source for mod in simulation.mods)]

    def find(self, name: str) -> tuple[Any, str]:
        """The thing, and its whole name as `module:Class.method`."""
        line = _LINE.search(name[:MAX_NAME_LENGTH])
        parts = _parts(name[: line.start()] if line else name) if len(name) <= MAX_NAME_LENGTH else []
        if not parts:
            raise TargetError(f"{name[:MAX_NAME_LENGTH]!r} isn't a name such as package.module:Class.method.")
        if mode := re.match(r"(\w+)\s*=", name):
            raise TargetError(f"{mode[1]!r} is no way to profile something; there are {', '.join(MODES)}.")
        thing, in_module, found = _follow(parts)
        if line:
            return self._at_line(name, parts, int(line[1]))
        if found == len(parts):
            return thing, _whole_name(parts, in_module)
        if whole := _only_ending(name, parts, self._catalogue):
            return self._catalogue[whole], whole
        live = self._live_functions()
        if whole := _only_ending(name, parts, live):
            return Namesakes(live[whole]), whole
        # A closure or comprehension that lasts no longer than a call is timed as part of the function that makes it.
        makers = {**_makers({_whole_name(parts[:found], in_module): thing}), **self._makers}
        if whole := _only_ending(name, parts, makers):
            return makers[whole]
        beside = [_whole_name([*parts[:found], member], in_module) for member in _members(thing)] if found else []
        nearest = _nearest(parts, [*self._catalogue, *beside, *self._closure_names()])
        raise TargetError(f"Nothing loaded is named {name!r}" + (f"; the nearest is {nearest}." if nearest else "."))

    def completions(self, text: str, limit: int) -> list[str]:
        words = [word.lower() for word in _parts(text[:MAX_NAME_LENGTH])]
        names = dict.fromkeys((*self._catalogue, *self._closure_names()))
        return sorted((name for name in names if all(word in name.lower() for word in words)), key=len)[:limit]

    def functions_in(self, thing: Any, name: str) -> dict[Timeable, str]:
        """Like `functions_in`, with the live closures and lambdas that were written in a module or class."""
        functions = functions_in(thing, name)
        if is_container(thing):
            prefix = _prefix(thing)
            live = self._live_functions() if self.is_of_rules(prefix) else self._find_functions(thing)
            for written, namesakes in live.items():
                # A class has the closures of its own methods, and not the classes inside it.
                if re.match(re.escape(prefix) + ("" if prefix.endswith(":") else r"\w+\.<locals>"), written):
                    functions.update((function, written) for function in namesakes if function not in functions)
        return functions

    def is_of_rules(self, whole_name: str) -> bool:
        return whole_name.partition(":")[0] in self._catalogue

    def _at_line(self, name: str, parts: list[str], line: int) -> tuple[Any, str]:
        live = {
            written: there
            for written, namesakes in self._live_functions().items()
            if (there := [function for function in namesakes if written_code(function).co_firstlineno == line])
        }
        if whole := _only_ending(name, parts, live):
            return Namesakes(live[whole]), whole
        raise TargetError(f"Nothing loaded is named {name!r}: no function of that name starts at line {line}.")

    def _closure_names(self) -> list[str]:
        """From the last search, since another for each typed letter would hold the game up."""
        live = self._live[1] if self._live else self._live_functions()
        return [name for name in live if "<" in name and self.is_of_rules(name)]

    def _live_functions(self) -> dict[str, list[Timeable]]:
        """What the rules and mods hold just now, by the names that it was written under."""
        tick = self._simulation.state.tick
        if not self._live or self._live[0] != tick:
            self._live = (
                tick,
                self._find_functions(*(self._catalogue[name] for name in self._catalogue if ":" not in name)),
            )
        return self._live[1]

    def _find_functions(self, *containers: Any) -> dict[str, list[Timeable]]:
        homes = {_prefix(container).partition(":")[0] for container in containers}

        def members_of(thing: Any) -> Iterable[object]:
            if type(thing) is FunctionType:
                return (*(thing.__closure__ or ()), thing.__defaults__, thing.__kwdefaults__)
            if is_container(thing):
                members = _own_members(thing)
                home = members.get("__name__" if issubclass(type(thing), ModuleType) else "__module__")
                is_home = type(home) is str and home in homes
                return [value for key, value in members.items() if key != "__builtins__"] if is_home else []
            return [] if is_kernel(thing) else held_by(thing)

        found: dict[str, dict[Timeable, None]] = {}
        for thing in reachable([self._simulation, *containers], members_of):
            function = timeable(thing) if type(thing) is FunctionType or is_kernel(thing) else None
            if function and written_code(function).co_filename != "<string>":
                found.setdefault(written_name(function), {})[function] = None
        return {name: list(functions) for name, functions in found.items()}

    @functools.cached_property
    def _makers(self) -> dict[str, tuple[Any, str]]:
        return _makers(self._catalogue)

    @functools.cached_property
    def _catalogue(self) -> dict[str, Any]:
        things: dict[str, Any] = {}
        for name, module in modules_under(self._sources).items():
            things[name] = module
            things.update((f"{name}:{path}", member) for path, member in _defined_in(module, deep=True))
        return things


@functools.lru_cache(maxsize=4096)
def _parts(name: str) -> list[str]:
    """Split at whichever separators were used, dropping a list of parameters and a file's extension."""
    bare = re.sub(r"\.py\b(?!\.)", "", re.sub(r"\([^()]*\)?\s*$", "", name))
    return re.findall(r"[^\s.:+/\\#\"'`<>]+", re.sub("<(locals|module)>", "", bare).replace("-", "_"))


def _prefix(container: Any) -> str:
    """What the names of a module's or class's functions start with."""
    if issubclass(type(container), ModuleType):
        return f"{_own_members(container).get('__name__')}:"
    return f"{container.__module__}:{container.__qualname__}."


def _only_ending(name: str, parts: list[str], whole_names: Iterable[str]) -> str | None:
    ending = [known for known in whole_names if _parts(known)[-len(parts) :] == parts]
    ending = [known for known in ending if known == name] or ending
    if len(ending) > 1:
        raise TargetError(f"{name!r} could be {' or '.join(ending[:3])}; give its whole name.")
    return next(iter(ending), None)


def _makers(things: Mapping[str, Any]) -> dict[str, tuple[Any, str]]:
    """For the name of each function that is written inside one of these, that one and its name."""
    functions = ((timeable(thing), name) for name, thing in things.items() if not is_container(thing))
    return {
        f"{python_function(function).__module__}:{code.co_qualname}": (function, name)
        for function, name in functions
        if function
        for code in nested_code(written_code(function))
    }


def _whole_name(parts: list[str], in_module: int) -> str:
    return f"{'.'.join(parts[:in_module])}:{'.'.join(parts[in_module:])}".removesuffix(":")


def _follow(parts: list[str]) -> tuple[Any, int, int]:
    """The last thing that exists along a path, how many parts name its module, and how many led to it."""
    for in_module in range(len(parts), 0, -1):
        if (thing := sys.modules.get(".".join(parts[:in_module]))) is not None:
            found = in_module
            while found < len(parts) and is_container(thing) and parts[found] in (members := _members(thing)):
                thing, found = members[parts[found]], found + 1
            return thing, in_module, found
    return None, 0, 0


def _nearest(parts: list[str], candidates: list[str]) -> str | None:
    wanted = ".".join(parts).lower()
    endings = {".".join(_parts(name)[-len(parts) :]).lower(): name for name in reversed(candidates)}
    # Comparing in earnest is slow, and the game waits meanwhile: shared pairs of letters pick those worth it.
    pairs = {wanted[index : index + 2] for index in range(len(wanted) - 1)}
    likely = sorted(endings, key=lambda ending: abs(len(ending) - len(wanted)) / 2 - sum(p in ending for p in pairs))
    matches = difflib.get_close_matches(wanted, likely[:_MAX_SUGGESTIONS_COMPARED], n=1, cutoff=0.4)
    return endings[matches[0]] if matches else None


def _members(thing: object) -> Mapping[str, Any]:
    """What a thing holds, read past any `__getattr__`, property or lazy loader."""
    if issubclass(type(thing), type):
        lineage = type.__getattribute__(thing, "__mro__")
        return {name: value for kind in reversed(lineage) for name, value in _own_members(kind).items()}
    return _own_members(thing)


def _own_members(thing: object) -> Mapping[str, Any]:
    if issubclass(type(thing), type):
        # Python keeps `__private` as `_Class__private`.
        mangled = f"_{type.__getattribute__(thing, '__name__').lstrip('_')}__"
        stored = type.__getattribute__(thing, "__dict__").items()
        return {f"__{name[len(mangled) :]}" if name.startswith(mangled) else name: value for name, value in stored}
    try:
        members: Mapping[str, Any] = object.__getattribute__(thing, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return members


def _defined_in(container: Any, *, deep: bool) -> Iterator[tuple[str, Any]]:
    """The functions and classes written in a module or class, rather than imported, inherited or generated."""
    members = _own_members(container)
    is_module = issubclass(type(container), ModuleType)
    module = members.get("__name__" if is_module else "__module__")
    for name, member in list(members.items()):
        if issubclass(type(member), type):
            path = name if is_module else f"{container.__qualname__}.{name}"
            if (member.__module__, member.__qualname__) == (module, path):
                yield name, member
                if deep:
                    yield from ((f"{name}.{inner}", thing) for inner, thing in _defined_in(member, deep=True))
        elif function := timeable(member):
            written = python_function(function)
            # The wrapper of another module's decorator holds the function that was written here.
            held = gc.get_referents(*written.__closure__ or ())
            homes = [each.__module__ for each in (written, *held) if type(each) is FunctionType]
            if module in homes and written_code(function).co_filename != "<string>":
                yield name, member
