"""Calls a simulation's optional methods. None of them decides a result, so a wrong one stops nothing.

A wrong result or an exception is logged once for each simulation, with what is used instead.
"""

import math
import reprlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tickwright_proto.codec import pack_command
from tickwright_proto.commands import Command
from tickwright_proto.errors import RULES_ERRORS, ProtocolError, describe_error
from tickwright_proto.pacing import SPEED_MULTIPLES
from tickwright_proto.record import LARGEST_FIGURE
from tickwright_simulation.commands import Description
from tickwright_simulation.probe import whole_number
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.tick_rate import tick_rate_of

MAX_SPEED_FACTOR = 100
_MAX_STATS_LINES = 100
_MAX_DESCRIPTION_LENGTH = 200


def speed_factor_of(simulation: Simulation) -> int:
    return _number_from(simulation, "speed_factor", 1, MAX_SPEED_FACTOR)


def ticks_per_second(simulation: Simulation, speed: int) -> int:
    """What a world runs at just now, at a speed from 0 to 4, unless it is slowed."""
    return tick_rate_of(simulation) * SPEED_MULTIPLES[speed] * speed_factor_of(simulation)


def entity_count_of(simulation: Simulation) -> int:
    return _number_from(simulation, "entity_count", 0, LARGEST_FIGURE)


def overload_command_of(simulation: Simulation, overloaded: bool) -> Command | None:
    try:
        command = simulation.overload_command(overloaded)
    except RULES_ERRORS as error:
        problem = f"raised {describe_error(error)}"
    else:
        try:
            if command is not None:
                pack_command(command)
            return command
        except ProtocolError as error:
            problem = f"returned {reprlib.repr(command)} ({str(error).rstrip('.')})"
    _warn(simulation, "overload_command", problem, "no command is issued")
    return None


def description_of(simulation: Simulation, command: Command, player: int) -> Description | None:
    if command["type"].startswith("tickwright."):
        return None
    try:
        words = simulation.commands.describe(command, player)
        match Description(words) if isinstance(words, str) else words:
            case None:
                return None
            case Description(str(text), None):
                return Description(text[:_MAX_DESCRIPTION_LENGTH])
            case Description(str(text), (x, y)) if math.isfinite(x) and math.isfinite(y):
                return Description(text[:_MAX_DESCRIPTION_LENGTH], (float(x), float(y)))
        problem = f"must return a text, a Description with a place (x, y), or None, but returned {reprlib.repr(words)}"
    except RULES_ERRORS as error:
        problem = f"raised {describe_error(error)}"
    _warn(simulation, "describe", problem, "the command is left out of the feed")
    return None


def picture_of(simulation: Simulation) -> NDArray[np.uint8] | None:
    """Shaped (height, width, 3), with at least one pixel."""
    try:
        picture = simulation.picture()
        if picture is None:
            return None
        pixels = np.asarray(picture)
        if pixels.ndim == 3 and pixels.shape[2] >= 3 and pixels.size and pixels.dtype.kind in "iuf":
            if pixels.dtype != np.uint8 and (pixels.dtype.kind == "f" or pixels.min() < 0 or pixels.max() > 255):
                _warn(simulation, "picture", f"returned {pixels.dtype} values", "they are cut to whole numbers to 255")
                pixels = np.nan_to_num(pixels).clip(0, 255)
            return pixels[:, :, :3].astype(np.uint8, copy=False)
        problem = f"must return numbers shaped (height, width, 3), but returned {pixels.dtype} shaped {pixels.shape}"
    except RULES_ERRORS as error:
        problem = f"raised {describe_error(error)}"
    _warn(simulation, "picture", problem, "no picture is shown")
    return None


def small_picture_of(simulation: Simulation, longest_side: int) -> NDArray[np.uint8] | None:
    """With as many pixels skipped as it takes to fit."""
    if (pixels := picture_of(simulation)) is None:
        return None
    step = -(-max(pixels.shape[:2]) // longest_side)
    return pixels[::step, ::step]


def stats_lines_of(simulation: Simulation, totals: Mapping[str, int]) -> list[str]:
    try:
        lines = simulation.stats_lines(totals)
        if isinstance(lines, str):
            _warn(simulation, "stats_lines", "must return a list of lines, but returned a string", "it is split")
            lines = lines.splitlines()
        if lines is not None:
            kept = [str(line) for _, line in zip(range(_MAX_STATS_LINES + 1), lines, strict=False)]
            if len(kept) > _MAX_STATS_LINES:
                _warn(simulation, "stats_lines", f"returned over {_MAX_STATS_LINES} lines", "the rest are left out")
            return kept[:_MAX_STATS_LINES]
        problem = "must return a list of lines, but returned None"
    except RULES_ERRORS as error:
        problem = f"raised {describe_error(error)}"
    _warn(simulation, "stats_lines", problem, "no lines are shown")
    return []


def _number_from(simulation: Simulation, method: str, lowest: int, highest: int) -> int:
    try:
        result = getattr(simulation, method)()
    except RULES_ERRORS as error:
        _warn(simulation, method, f"raised {describe_error(error)}", f"{lowest} is used instead")
        return lowest
    if type(result) is int and lowest <= result <= highest:
        return result
    number, is_exact = whole_number(result, lowest, highest, otherwise=lowest)
    if not is_exact:
        problem = f"must return a whole number from {lowest} to {highest}, but returned {reprlib.repr(result)}"
        _warn(simulation, method, problem, f"{number} is used instead")
    return number


def _warn(simulation: Simulation, method: str, problem: str, remedy: str) -> None:
    simulation.probe_sink.warn_once(method, f"The simulation's {method}() {problem}; {remedy}.")
