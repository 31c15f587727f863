"""Puts timing around parts of a game for a while, so that the game has no code for it the rest of the time."""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Protocol

from tickwright_simulation.mods import CORE
from tickwright_simulation.stepper import Stepper


class Label(NamedTuple):
    name: str
    category: str
    mod: str = CORE


class Around(Protocol):
    """Calls `function` with the arguments, and returns its result."""

    def __call__(self, label: Label, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any: ...


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    own = vars(owner).get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, own) if own is not None else delattr(owner, name)


@contextmanager
def wrapped(owner: object, method: str, label: Label, around: Around) -> Iterator[None]:
    """Only for that one object, since another game may share the process."""
    with replaced(owner, method, functools.partial(around, label, getattr(owner, method))):
        yield


@contextmanager
def wrapped_parts(stepper: Stepper, around: Around) -> Iterator[None]:
    """Every part of a tick, under the name that the record has for it."""
    simulation, systems = stepper.simulation, stepper.simulation.systems
    calls = {
        name: functools.partial(around, Label(name, "system", systems.owners[name]), system)
        for name, system in systems.calls.items()
    }
    with ExitStack() as stack:
        stack.enter_context(replaced(systems, "calls", calls))
        stack.enter_context(wrapped(stepper, "submit", Label("commands", "part"), around))
        stack.enter_context(wrapped(simulation, "make_room", Label("unattributed", "part"), around))
        stack.enter_context(wrapped(simulation.state, "tick_hash", Label("hash", "part"), around))
        yield
