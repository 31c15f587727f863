"""One game served through several transports at once."""

import asyncio
from collections.abc import Mapping

from tickwright_proto.record import Figures, ITransportProfilerData, KeyKind, KeyUnit, ProfilerConstants, key_spec
from tickwright_proto.transport import ServerTransport, TransportListener


class MultiplexTransport:
    """Clients of all `transports` play together. Those that have figures get them merged."""

    def __init__(self, *transports: ServerTransport) -> None:
        self.transports = transports
        self._profiled = [member for member in transports if isinstance(member, ITransportProfilerData)]
        self._profiler_enabled = True

    @property
    def profiler_enabled(self) -> bool:
        """Setting it switches every member that has a switch."""
        return self._profiler_enabled

    @profiler_enabled.setter
    def profiler_enabled(self, enabled: bool) -> None:
        self._profiler_enabled = enabled
        for member in self.transports:
            if hasattr(member, "profiler_enabled"):
                member.profiler_enabled = enabled

    async def start(self, listener: TransportListener) -> None:
        """Start all members or none."""
        for index, member in enumerate(self.transports):
            try:
                await member.start(listener)
            except BaseException:
                await _stop_all(self.transports[:index])
                raise

    async def stop(self) -> None:
        await _stop_all(self.transports)

    def get_transport_profiler_data(self) -> Mapping[str, int]:
        """Counts add and maxima don't. A level of time, such as latency, is the mean over the members' connections."""
        merged, weights = Figures(), Figures()
        for member in self._profiled:
            figures = member.get_transport_profiler_data()
            connections = max(1, figures.get(ProfilerConstants.NUMBER_OF_CONNECTIONS, 1))
            for key, value in figures.items():
                kind, unit, _ = key_spec(key)
                if kind is KeyKind.MAXIMUM:
                    merged[key] = max(merged[key], value)
                elif kind is KeyKind.GAUGE and unit is KeyUnit.NANOSECONDS and value:  # 0 means not measured
                    merged[key] += value * connections
                    weights[key] += connections
                else:
                    merged[key] += value
        for key, weight in weights.items():
            merged[key] //= weight
        return merged


async def _stop_all(transports: tuple[ServerTransport, ...]) -> None:
    """One that fails doesn't cut the others short."""
    for outcome in await asyncio.gather(*(member.stop() for member in transports), return_exceptions=True):
        if outcome is not None:
            raise outcome
