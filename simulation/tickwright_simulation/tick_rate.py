"""Reads and checks the `tick_rate` that a simulation declares."""

import inspect
import reprlib
from typing import TYPE_CHECKING, Any

import numpy as np

from tickwright_proto.errors import SimulationError
from tickwright_proto.pacing import DEFAULT_TICK_RATE, MAX_TICK_RATE

if TYPE_CHECKING:
    from tickwright_simulation.simulation import Simulation


def tick_rate_of(simulation: "Simulation") -> int:
    """Read once, so that it can't change in a running game. Raises SimulationError."""
    if simulation._engine_tick_rate is None:
        simulation._engine_tick_rate = _declared_tick_rate(simulation)
    return simulation._engine_tick_rate


def class_tick_rate(rules: type["Simulation"]) -> int | None:
    """None unless the class has a plain value that is a valid rate."""
    rate: Any = inspect.getattr_static(rules, "tick_rate", None)
    is_whole = isinstance(rate, int | np.integer) and not isinstance(rate, bool)
    return int(rate) if is_whole and 1 <= rate <= MAX_TICK_RATE else None


def _declared_tick_rate(simulation: "Simulation") -> int:
    name, rate = f"{type(simulation).__name__}.tick_rate", inspect.getattr_static(type(simulation), "tick_rate")
    # Version 0.1 left this name to games, so only a plain value on the class is a declaration.
    if "tick_rate" in vars(simulation) or hasattr(rate, "__get__"):
        simulation.probe_sink.warn_once(
            "tick_rate",
            f"{name} is not a plain class attribute, so it doesn't set the tick rate, which stays {DEFAULT_TICK_RATE}.",
        )
        return DEFAULT_TICK_RATE
    if (valid_rate := class_tick_rate(type(simulation))) is None:
        raise SimulationError(
            f"{name} is the ticks a second at speed 1, so it must be a whole number from 1 to {MAX_TICK_RATE}, "
            f"not {reprlib.repr(rate)}."
        )
    return valid_rate
