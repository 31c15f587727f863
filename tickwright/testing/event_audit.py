"""Checks that a client's events come once and in order, and that only a snapshot skips any."""

from tickwright.testing.audit import CommandApplied, TickRun, commands_applied
from tickwright.testing.client import FakeClient
from tickwright_proto.epochs import was_rewound
from tickwright_simulation.state.snapshot import Snapshot


class EventAudit:
    """The audited rules emit a numbered event for each tick and each command, so the next of each kind is known."""

    def __init__(self, client: FakeClient) -> None:
        self._client = client
        self._last: dict[type, int] = {TickRun: 0, CommandApplied: 0}
        self._epoch: object = None
        self._dropped = 0
        self._failure: str | None = None
        restore = client.simulation.restore

        def read_and_restore(snapshot: Snapshot, **options: bool) -> None:
            self._read()
            restore(snapshot, **options)
            self._note_snapshot()

        vars(client.simulation)["restore"] = read_and_restore

    def check(self) -> None:
        self._read()
        if self._failure:
            raise AssertionError(f"{self._client.name} {self._failure}.")

    def check_complete(self) -> None:
        """For a client that has caught up."""
        self.check()
        for kind, number in self._in_replica().items():
            if self._last[kind] < number:
                raise AssertionError(f"{self._client.name} never got the event {kind(number)}.")

    def _in_replica(self) -> dict[type, int]:
        simulation = self._client.simulation
        return {TickRun: simulation.state.tick, CommandApplied: commands_applied(simulation)}

    def _read(self) -> None:
        events = [event for event in self._client.events() if type(event) in self._last]
        # The rules' own events may have filled the queue, which drops the oldest.
        may_skip = set(self._last) if self._client.events_dropped > self._dropped else set()
        self._dropped = self._client.events_dropped
        for event in events:
            kind = type(event)
            expected = self._last[kind] + 1
            if event.number < expected or (event.number > expected and kind not in may_skip):
                self._failure = self._failure or f"got the event {event} when {kind(expected)} was next"
            self._last[kind] = event.number
            may_skip.discard(kind)
        for kind in may_skip:
            self._last[kind] = max(self._last[kind], self._in_replica()[kind])

    def _note_snapshot(self) -> None:
        if (epoch := self._client.epoch) != self._epoch:
            if was_rewound(str(self._epoch), str(epoch)):
                self._last[TickRun] = 0
            # A command that a power cut undid emits again.
            self._epoch, self._last[CommandApplied] = epoch, 0
        for kind, number in self._in_replica().items():
            self._last[kind] = max(self._last[kind], number)
