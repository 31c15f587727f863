"""Counting what a transport carries."""

from collections.abc import Collection, Mapping

from tickwright_proto.codec import is_buffered
from tickwright_proto.record import ProfilerConstants

_ROUND_TRIPS_PER_CALL = 16


class TrafficCounter:
    """Inherit from this to give a transport `ITransportProfilerData` and `profiler_enabled`.

    Call `count_sent` and `count_received` once for each payload, and override `round_trips_ns`.
    """

    def __init__(self) -> None:
        self.profiler_enabled = True
        self._latency_ns = self._latency_max_ns = self._round_trips_due = 0
        self._reset_counts()

    def count_sent(self, payload: bytes, receivers: int = 1) -> None:
        if self.profiler_enabled:
            self._bytes_sent += len(payload) * receivers
            if is_buffered(payload):
                self._buffered_sent += receivers
            else:
                self._unbuffered_sent += receivers

    def count_received(self, payload: bytes) -> None:
        if self.profiler_enabled:
            self._bytes_received += len(payload)
            if is_buffered(payload):
                self._buffered_received += 1
            else:
                self._unbuffered_received += 1

    def round_trips_ns(self) -> Collection[int]:
        """One for each open connection: its latest round trip, or 0 if that isn't known."""
        return ()

    def get_transport_profiler_data(self) -> Mapping[str, int]:
        """The figures since the last call."""
        round_trips = self.round_trips_ns() if self.profiler_enabled else ()
        # In a crowd, going through them all on each call would cost as much as the rest of the record.
        self._round_trips_due += _ROUND_TRIPS_PER_CALL
        if self._round_trips_due >= len(round_trips):
            known = list(filter(None, round_trips))
            self._latency_ns = sum(known) // len(known) if known else 0
            self._latency_max_ns = max(known, default=0)
            self._round_trips_due = 0
        figures = {
            ProfilerConstants.NUMBER_BYTES_SENT: self._bytes_sent,
            ProfilerConstants.NUMBER_BYTES_RECEIVED: self._bytes_received,
            ProfilerConstants.NUMBER_OF_BUFF_MESSAGES_OUT: self._buffered_sent,
            ProfilerConstants.NUMBER_OF_BUFF_MESSAGES_IN: self._buffered_received,
            ProfilerConstants.NUMBER_OF_UNBUFF_MESSAGES_OUT: self._unbuffered_sent,
            ProfilerConstants.NUMBER_OF_UNBUFF_MESSAGES_IN: self._unbuffered_received,
            ProfilerConstants.NUMBER_OF_CONNECTIONS: len(round_trips),
            ProfilerConstants.LATENCY: self._latency_ns,
            ProfilerConstants.LATENCY_MAX: self._latency_max_ns,
        }
        self._reset_counts()
        return figures

    def _reset_counts(self) -> None:
        self._bytes_sent = self._buffered_sent = self._unbuffered_sent = 0
        self._bytes_received = self._buffered_received = self._unbuffered_received = 0
