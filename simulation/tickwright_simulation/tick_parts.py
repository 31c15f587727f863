"""The parts of a tick, numbered alike on every machine with the same rules, and their times as a table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tickwright_proto.record import TIME_PREFIX

if TYPE_CHECKING:
    from tickwright_simulation.simulation import Simulation

ENGINE_PARTS = ("commands", "hash", "unattributed")


def tick_parts(simulation: "Simulation") -> list[str]:
    return [*ENGINE_PARTS, *simulation.systems]


def part_times_ms(records: Sequence[Mapping[str, int]], parts: Sequence[str]) -> NDArray[np.float64]:
    """A row for each record, and a column for each part."""
    keys = [TIME_PREFIX + part for part in parts]
    times_ns = np.array([[record[key] for key in keys] for record in records], np.float64)
    return times_ns.reshape(len(records), len(parts)) / 1e6
