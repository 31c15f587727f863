"""Follows references as the garbage collector does, so no code of the rules runs."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import FrameType, ModuleType

from tickwright_simulation.mods import Mod
from tickwright_simulation.probe import ProbeSink

_MAX_OBJECTS = 20_000
_MAX_MEMBERS = 1000
"""A larger collection is data or a cache."""


def reachable(roots: Iterable[object], members_of: Callable[[object], Iterable[object]]) -> Iterator[object]:
    """The roots and what they lead to, the nearest first."""
    seen = {id(root): root for root in roots}
    waiting = deque(seen.values())
    while waiting:
        thing = waiting.popleft()
        yield thing
        for member in filter(gc.is_tracked, members_of(thing)):
            if id(member) not in seen and len(seen) < _MAX_OBJECTS:
                seen[id(member)] = member
                waiting.append(member)


def held_by(thing: object) -> list[object]:
    """What an object or a collection holds. Classes, modules and the like lead away from the rules: they hold none."""
    if issubclass(type(thing), (type, ModuleType, FrameType, Mod, ProbeSink)):
        return []
    members = gc.get_referents(thing)
    return members if len(members) <= _MAX_MEMBERS else []
