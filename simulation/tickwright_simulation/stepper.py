"""Runs a simulation's commands and ticks, and times them. Server, replica, replay and bench all step here."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tickwright_proto.commands import SERVER, Command
from tickwright_proto.errors import ExitCalledError
from tickwright_proto.record import TIME_PREFIX, Figures
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.players import JOIN_COMMAND, LEAVE_COMMAND, apply_player_command
from tickwright_simulation.probe import TickObserver
from tickwright_simulation.queries import entity_count_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.switches import SWITCH_COMMAND, apply_switch_command

_ENGINE_COMMANDS = {
    SWITCH_COMMAND: apply_switch_command,
    JOIN_COMMAND: apply_player_command,
    LEAVE_COMMAND: apply_player_command,
}


class Stepper:
    def __init__(self, simulation: Simulation, clock_ns: Callable[[], int] = time.perf_counter_ns) -> None:
        self.simulation = simulation
        self.clock_ns = clock_ns
        self.recording = True
        """While this is on, call `take_figures` after each tick."""
        self.is_half_applied = False
        """Whether the last command raised in `apply`, so that it may have changed the state."""
        self.before_apply: Callable[[Command, int], None] | None = None
        """Gets each command that the rules have accepted, and its player, while the world is still without it."""
        self._sink = simulation.probe_sink
        self._sink.clock_ns = clock_ns
        self._stale_arrays = simulation.state.stale_arrays
        self._time_keys: dict[str, str] = {}

    def observe(self, observer: TickObserver | None) -> None:
        self._sink.observer = observer

    def submit(self, command: Command, player: int) -> str | None:
        """Apply a command if it is valid; otherwise return the reason why not."""
        started_ns = self.clock_ns()
        self.is_half_applied = False
        try:
            # Before the simulation sees it, since one with its own `validate` would refuse it.
            if player == SERVER and (apply_own := _ENGINE_COMMANDS.get(str(command.get("type")))):
                self.is_half_applied = True
                reason = apply_own(self.simulation, command)
            elif (reason := self.simulation.validate(command, player)) is None:
                if self.before_apply:
                    self.before_apply(command, player)
                self.is_half_applied = True
                self.simulation.apply(command, player)
            elif not isinstance(reason, str):
                raise TypeError(f"validate must return None to accept or a reason to refuse, not {reason!r}")
            self._stale_arrays.require_unwritten()
            self.is_half_applied = False
            return reason
        except ValueError as error:
            self._stale_arrays.explain(error)
            raise
        except SystemExit as error:
            raise ExitCalledError.replacing(error) from None
        finally:
            if self.recording:
                self._sink.figures[Key.TIME_COMMANDS] += self.clock_ns() - started_ns

    def step(self) -> int:
        """Run one tick and return its short hash."""
        try:
            return self._step_timed() if self.recording else self._step_untimed()
        except ValueError as error:
            self._stale_arrays.explain(error)
            raise
        except SystemExit as error:
            raise ExitCalledError.replacing(error) from None

    @contextmanager
    def redoing(self) -> Iterator[None]:
        """Work that repeats what was already recorded counts only as time spent on commands."""
        sink, was_recording, started_ns = self._sink, self.recording, self.clock_ns()
        figures, sink.figures, self.recording = sink.figures, Figures(), False
        try:
            yield
        finally:
            figures[Key.TIME_COMMANDS] += self.clock_ns() - started_ns
            sink.figures, self.recording = figures, was_recording

    def take_figures(self) -> Figures:
        """Close the record of the last tick and the commands before it; without a tick, of commands alone."""
        sink = self._sink
        figures, sink.figures = sink.figures, Figures()
        if Key.TIME_COMMANDS in figures:
            figures[Key.TICK_DURATION] += figures[Key.TIME_COMMANDS]
        figures[Key.SIMULATION_TICK] = self.simulation.state.tick
        figures[Key.NUMBER_OF_NETWORKED_OBJECTS] = entity_count_of(self.simulation)
        if sink.observer and figures[Key.TICKS]:
            sink.observer.tick_finished(figures)
        return figures

    def _step_untimed(self) -> int:
        simulation, state = self.simulation, self.simulation.state
        simulation.make_room()
        state.ticking = True
        try:
            for system in simulation.systems.calls.values():
                system()
        finally:
            state.ticking = False
        self._stale_arrays.require_unwritten()
        state.tick += 1
        self._sink.figures.clear()
        return state.tick_hash()

    def _step_timed(self) -> int:
        simulation, state, clock_ns = self.simulation, self.simulation.state, self.clock_ns
        figures, time_keys = self._sink.figures, self._time_keys
        started_ns = clock_ns()
        simulation.make_room()
        state.ticking = True
        mark_ns = clock_ns()
        figures[Key.TIME_UNATTRIBUTED] = mark_ns - started_ns
        try:
            for name, system in simulation.systems.calls.items():
                system()
                now_ns = clock_ns()
                figures[time_keys.get(name) or time_keys.setdefault(name, TIME_PREFIX + name)] = now_ns - mark_ns
                mark_ns = now_ns
        finally:
            state.ticking = False
        self._stale_arrays.require_unwritten()
        state.tick += 1
        tick_hash = state.tick_hash()
        now_ns = clock_ns()
        figures[Key.TIME_HASH] = now_ns - mark_ns
        figures[Key.TICK_DURATION] = now_ns - started_ns
        figures[Key.TICKS] = 1
        return tick_hash
