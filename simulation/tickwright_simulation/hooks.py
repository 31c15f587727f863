"""Mods' functions that run around those of the rules."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tickwright_proto.errors import SimulationError
from tickwright_simulation.mods import CORE
from tickwright_simulation.switches import HOOK_SWITCH, TABLE_PREFIX, Switch, has_engine_switch

if TYPE_CHECKING:
    from tickwright_simulation.simulation import Simulation

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Hook:
    """A function that runs, with the same arguments, before or after `target`."""

    target: Callable[..., Any]
    function: Callable[..., Any]
    runs_before: bool
    mod: str
    instance: object = None
    """The one object whose method is hooked; None if it was named through its class, which hooks them all."""

    def is_on(self, function: Callable[..., Any]) -> bool:
        return self.target is underlying(function) and (self.instance is None or self.instance is instance_of(function))


def unhooked(function: Function) -> Function:
    """What `with_hooks` wrapped, so that a function can be hooked again."""
    return cast(Function, getattr(function, "_without_hooks", function) if inspect.isfunction(function) else function)


def underlying(function: Callable[..., Any]) -> Callable[..., Any]:
    """The plain function behind a bound method."""
    return cast("Callable[..., Any]", getattr(function, "__func__", function))


def instance_of(function: Callable[..., Any]) -> object:
    return function.__self__ if inspect.ismethod(function) else None


def with_hooks(function: Function, hooks: list[Hook]) -> Function:
    """Wrap `function` in those of `hooks` that are on it. Without any it is returned as it is, at no cost."""
    own = [hook for hook in hooks if hook.is_on(function)]
    if not own:
        return function
    before = [hook.function for hook in own if hook.runs_before]
    after = [hook.function for hook in own if not hook.runs_before]

    def hooked(*arguments: Any, **keywords: Any) -> Any:
        for hook in before:
            hook(*arguments, **keywords)
        result = function(*arguments, **keywords)
        for hook in after:
            hook(*arguments, **keywords)
        return result

    vars(hooked).update(_without_hooks=function, _hooks=(own, before, after))
    return cast(Function, hooked)


def wrap_hooks(function: object, wrap: Callable[[Callable[..., Any], str], Callable[..., Any]]) -> None:
    """If `with_hooks` made this, have it call `wrap(the hook's function, its mod)` in place of each hook."""
    if inspect.isfunction(function) and "_hooks" in vars(function) and "_without_hooks" in vars(function):
        own, before, after = vars(function)["_hooks"]
        before[:] = [wrap(hook.function, hook.mod) for hook in own if hook.runs_before]
        after[:] = [wrap(hook.function, hook.mod) for hook in own if not hook.runs_before]


def add_hooks(
    simulation: "Simulation",
    target: Callable[..., Any],
    before: Callable[..., Any] | None,
    after: Callable[..., Any] | None,
) -> None:
    target = unhooked(target)
    place = Hook(underlying(target), target, True, simulation._engine_mods.installing, instance_of(target))
    methods = {name: method for name, method in _methods_of(simulation).items() if place.is_on(method)}
    if not methods and not any(map(place.is_on, _listed_functions(simulation))):
        name = getattr(target, "__name__", repr(target))
        raise SimulationError(f"{name} can't be hooked: it is neither in a roster nor a method of the rules.")
    for function, runs_before in ((before, True), (after, False)):
        if function is not None:
            simulation.hooks.append(replace(place, function=function, runs_before=runs_before))
    for name, method in methods.items():
        # On the instance, so that another game in this process is untouched.
        setattr(simulation, name, with_hooks(method, simulation.hooks))
    for roster in simulation.rosters:
        roster.attach_hooks()


def keep_old_reach_of_hooks(simulation: "Simulation") -> None:
    """Version 0.1 ran a hook on one object's method for every object. A game in which that matters gets a switch."""
    listed, hooks = _listed_functions(simulation), simulation.hooks
    if has_engine_switch(simulation):
        return
    if not (owners := [hook.mod for hook in hooks if _siblings_of(hook, listed)]):
        return
    switch = Switch(simulation, HOOK_SWITCH)
    if CORE not in owners:
        simulation._engine_mods.table_owners[TABLE_PREFIX + HOOK_SWITCH] = owners[0]
    hooks[:] = [
        each
        for hook in hooks
        for each in (hook, *(_on_sibling(hook, other, lambda: switch.is_on) for other in _siblings_of(hook, listed)))
    ]
    for roster in simulation.rosters:
        roster.attach_hooks()


def _listed_functions(simulation: "Simulation") -> list[Callable[..., Any]]:
    return [function for roster in simulation.rosters for function in roster.functions.values()]


def _methods_of(owner: object) -> dict[str, Callable[..., Any]]:
    """An object's methods by name, as its class defines them. No property is read."""
    members = {name: inspect.getattr_static(type(owner), name) for name in dir(type(owner))}
    return {
        name: member.__get__(owner, type(owner))
        for name, member in members.items()
        if inspect.isfunction(member) or isinstance(member, staticmethod | classmethod)
    }


def _siblings_of(hook: Hook, listed: Iterable[Callable[..., Any]]) -> list[object]:
    """The other objects whose same method is listed."""
    others = (
        instance_of(function) for function in listed if underlying(function) is hook.target and not hook.is_on(function)
    )
    return list({id(other): other for other in others if other is not None}.values())


def _on_sibling(hook: Hook, sibling: object, until: Callable[[], bool]) -> Hook:
    """The hook as version 0.1 ran it, on every object of the class, which the history of that time needs."""

    def in_old_history(*arguments: Any, **keywords: Any) -> None:
        if not until():
            hook.function(*arguments, **keywords)

    return replace(hook, function=in_old_history, instance=sibling)
