"""Colonists inspect every building once a day. It is slow on purpose: docs/finding-lag.md catches it."""

from tickwright.colony import URGENT, Colony, JobKind

from .rounds import Rounds

VERSION = "1.0"


def setup(colony: Colony) -> None:
    rounds = Rounds(colony)
    colony.add_job(JobKind("inspect", "Inspecting"))
    colony.add_work_giver("inspect", rounds.give_inspection, label="Inspecting", priority=URGENT)
    colony.hook(colony.make_room, after=rounds.grow_table)
