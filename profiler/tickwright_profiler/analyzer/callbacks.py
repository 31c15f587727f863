"""Finds the mods' functions that the rules hold outside any roster, such as a job's `finish` or a command's `validate`.

Untimed, their cost would pass for the core's.
"""

from functools import partial
from types import FunctionType, MethodType

from tickwright_profiler.analyzer.origins import Origins
from tickwright_profiler.analyzer.references import held_by, reachable
from tickwright_profiler.analyzer.targets import Timeable, is_kernel, timeable
from tickwright_simulation.mods import CORE
from tickwright_simulation.simulation import Simulation


def mod_callbacks(simulation: Simulation, origins: Origins) -> list[Timeable]:
    things = reachable([simulation], lambda thing: [] if _is_callback(thing) else held_by(thing))
    functions = dict.fromkeys(timeable(thing) for thing in things if _is_callback(thing))
    return [function for function in functions if function and origins.of_function(function).mod != CORE]


def _is_callback(thing: object) -> bool:
    return type(thing) in (FunctionType, MethodType, partial) or is_kernel(thing)
