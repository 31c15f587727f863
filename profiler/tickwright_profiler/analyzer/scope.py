"""Works out what each recorded node means to one viewer, to whom only its own meters exist.

A call that only another viewer times is passed over, so its time stays with the nearest caller that this viewer times.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from tickwright_profiler.analyzer.meters import IN_TICK, CountMeter, Meter, Node, SiteMeter, SpanMeter
from tickwright_simulation.mods import CORE

Slot: TypeAlias = int | tuple[int, str]
"""A meter's slot, or that with the name of a table whose rows its calls visit."""


class Share(NamedTuple):
    """How often a node's calls and time count in a slot's figures: 1, 0, or -1 to take them out."""

    slot: Slot
    calls: int = 0
    total: int = 0
    self: int = 0
    callers: frozenset[int] = frozenset()
    """A sum of slots that includes one of these holds this time already."""


@dataclass(frozen=True, eq=False)
class Scope:
    """What a viewer timed during some periods."""

    meters: frozenset[Meter]
    nodes: Mapping[int, Node]
    per_tick: bool
    mods: Mapping[str, Meter]
    tick: Meter
    _known: dict[int, list[Share]] = field(default_factory=dict, init=False)

    def shares(self, slot: int) -> list[Share]:
        """Of a recorded slot, which is a node's or a record key's."""
        if slot not in self._known:
            node = self.nodes.get(slot)
            self._known[slot] = list(self._of_node(node) if node else self._of_key(slot))
        return self._known[slot]

    def _of_key(self, slot: int) -> Iterator[Share]:
        yield Share(slot, 1, 1, 1)
        if slot == self.tick.slot:
            # The tick is the core's, until the mods' functions take their part of it.
            for name, mod in self.mods.items():
                yield Share(mod.slot, 1, name == CORE, name == CORE)

    def _of_node(self, node: Node) -> Iterator[Share]:
        meter, callers = node.meter, node.callers
        if self.per_tick and IN_TICK in callers:
            callers = callers[callers.index(IN_TICK) + 1 :]
        seen = [caller for caller in callers if self._sees(caller)]
        if isinstance(meter, CountMeter):
            yield Share(meter.slot, calls=1)
            if meter.table is not None:
                yield from (Share((caller.slot, meter.table), total=1) for caller in seen)
        elif self._sees(meter):
            yield Share(meter.slot, 1, 1, 1, frozenset(caller.slot for caller in seen))
            if seen and isinstance(seen[-1], SiteMeter):
                yield Share(seen[-1].slot, self=-1)
            if isinstance(meter, SiteMeter):
                yield from _of_site(meter, seen)
            else:
                yield from self._of_function(meter, seen, IN_TICK in node.callers)

    def _of_function(self, meter: Meter, callers: list[Meter], in_tick: bool) -> Iterator[Share]:
        # Call sites take nothing from a function's self time, so looking inside one doesn't move the blame.
        caller = _last(each for each in callers if not isinstance(each, SiteMeter))
        yield Share(meter.own_slot, 1, 1, 1)
        if caller:
            yield Share(caller.slot, self=-1)
        if in_tick and meter.mod != (outer_mod := caller.mod if caller else CORE):
            yield Share(self.mods[meter.mod].slot, 0, 1, 1)
            yield Share(self.mods[outer_mod].slot, 0, -1, -1)

    def _sees(self, meter: Meter) -> bool:
        return meter in self.meters or isinstance(meter, SpanMeter)


def _of_site(site: SiteMeter, callers: list[Meter]) -> Iterator[Share]:
    """A site's time isn't its function's own code. One inside another of that function has been taken out already."""
    owner = site.owner
    if _last(each for each in callers if each is owner or getattr(each, "owner", None) is owner) is owner:
        yield Share(owner.own_slot, 0, -1, -1)


def _last(meters: Iterable[Meter]) -> Meter | None:
    return next(reversed(list(meters)), None)
