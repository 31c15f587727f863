"""The base class of everything that Tickwright can serve."""

import dataclasses
import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import FrameType
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from tickwright_proto.commands import Command
from tickwright_proto.errors import (
    RULES_ERRORS,
    ExitCalledError,
    SettingsError,
    SimulationError,
    SnapshotError,
    describe_error,
    is_explained,
)
from tickwright_proto.pacing import DEFAULT_TICK_RATE
from tickwright_proto.rules import ModVersion, Rules
from tickwright_simulation.commands import CommandSet
from tickwright_simulation.events import EventQueue
from tickwright_simulation.hooks import Hook, add_hooks, keep_old_reach_of_hooks, underlying
from tickwright_simulation.kernels.preparing import prepare_kernels
from tickwright_simulation.mods import CORE, Mod, ModRegistry
from tickwright_simulation.players import Players
from tickwright_simulation.probe import Probe, ProbeSink
from tickwright_simulation.roster import Roster
from tickwright_simulation.rule_files import reads
from tickwright_simulation.rule_files.fingerprint import fingerprint
from tickwright_simulation.rule_files.listing import Owner, RuleFiles
from tickwright_simulation.settings import SimulationSettings
from tickwright_simulation.state.buffers import SnapshotBuffer
from tickwright_simulation.state.migration import load_and_mend, require_fit
from tickwright_simulation.state.snapshot import Snapshot, require_savable, whole_hash
from tickwright_simulation.state.state import State
from tickwright_simulation.state.tables import Table
from tickwright_simulation.switches import Switch
from tickwright_simulation.tick_parts import ENGINE_PARTS
from tickwright_simulation.tick_rate import tick_rate_of

_ENGINE_ATTRIBUTES = {"state": State, "systems": Roster, "commands": CommandSet, "settings": SimulationSettings}


class Chooser(Protocol):
    """A source of choices from outside the world, such as `random.Random`."""

    def randrange(self, stop: int, /) -> int: ...


class Simulation:
    """Declare tables, systems and commands in `__init__`; fill a new world in `generate`.

    Whatever can influence a later tick must be in a table. Every other method is optional.
    """

    name: ClassVar[str] = ""
    """What saves and handshakes call these rules; the class's name if left empty."""
    version: ClassVar[int] = 1
    """Raise it when tables or their meaning change, and handle the older ones in `migrate`."""
    tick_rate: ClassVar[int] = DEFAULT_TICK_RATE
    """Ticks a second at speed 1, from 1 to 240. Speeds 2 to 4 are 3, 6 and 15 times that."""
    settings_type: ClassVar[type[SimulationSettings]] = SimulationSettings
    ignored_files: ClassVar[Sequence[str]] = ()
    """Patterns, such as "keys.toml" or "art/*", of files that are read while setting up but change no result."""
    host_defaults: ClassVar[Mapping[str, Any]] = {}
    """This game's own defaults for `GameSettings`, such as `{"players_set_speed": False}`. A host can override them."""

    def __init__(self, settings: SimulationSettings | None = None) -> None:
        if "__dataclass_fields__" not in vars(self.settings_type):
            raise SimulationError(f"{self.settings_type.__name__} needs @dataclass(frozen=True, kw_only=True).")
        self.settings = settings or self.settings_type()
        self._rules: Rules | None = None
        self._engine_files: RuleFiles | None = None
        self.state = State(lambda: self.bind())
        self.probe_sink = ProbeSink()
        self.probe = Probe(self.probe_sink)
        self.mods: list[Mod] = []
        self._engine_mods = ModRegistry()
        self.hooks: list[Hook] = []
        self.rosters: list[Roster[Any]] = []
        self.systems: Roster[Callable[[], None]] = self.add_roster("systems")
        self.commands = CommandSet(self.add_roster("commands"))
        self._engine_buffer: SnapshotBuffer | None = None
        self._engine_switches: dict[str, Switch] = {}
        self._engine_players: list[Players] = []
        self._engine_events = EventQueue()
        self._engine_tick_rate: int | None = None

    # What a simulation overrides.

    def generate(self) -> None:
        """Fill the tables of a new world from `self.settings`. Clients never call this: they get a snapshot."""

    def bind(self) -> None:
        """Take fresh views of the tables and drop caches. Runs after every resize and restore."""

    def make_room(self) -> None:
        """Runs before each tick: the place to `state.resize` tables that the tick might fill."""

    def validate(self, command: Command, player: int) -> str | None:
        """Return the reason to refuse a command, or None. It must change nothing."""
        return self.commands.validate(command, player)

    def apply(self, command: Command, player: int) -> None:
        """Carry out a command that `validate` has just accepted."""
        self.commands.apply(command, player)

    def entity_count(self) -> int:
        return 0

    def speed_factor(self) -> int:
        """How many times faster than the chosen speed the game should run just now."""
        return 1

    def overload_command(self, overloaded: bool) -> Command | None:
        """The command that sheds load, or that ends the shedding. The server decides when."""
        return None

    def random_command(self, chooser: Chooser, *args: Any, **kwargs: Any) -> Command | None:
        """Any command that a player or the server might send, valid or not, for `check` and for bots.

        Override it as `(self, chooser, player)`, or as `(self, chooser)` if it doesn't matter who sends it.
        """
        return None

    def picture(self) -> NDArray[np.uint8] | None:
        """A small RGB picture of the world, shaped (height, width, 3)."""
        return None

    def stats_lines(self, totals: Mapping[str, int]) -> Sequence[str]:
        """Lines for the server's periodic stats, from the records since the last ones, merged."""
        return ()

    def profile_entries(self) -> Mapping[str, Mapping[str, Callable[..., Any]]]:
        """Functions for the analyzer to time besides those of the rosters, as entry, then row."""
        return {}

    def warm_up(self, progress: Callable[[int, int], None]) -> None:
        """Compile or load whatever must not happen inside a frame. Call `progress(done, total)` if it is slow.

        This one compiles the kernels of the rules and their mods.
        """
        prepare_kernels(self.list_rule_files, progress)

    def migrate(self, old: Snapshot) -> None:
        """Mend the tables of a world from a lower `version`, which is `old.rules.version`. Runs before `bind`.

        Columns were copied by name, and new ones are zero.
        """

    def rules_changed(self, old: Snapshot) -> None:
        """Runs after `migrate`, and also when only the code or the mods differ, so it must be safe to repeat."""

    def around_rules_change(self, old: Snapshot) -> AbstractContextManager[None]:
        """A context around `migrate`, `rules_changed`, the mods' hooks on those and the `bind` that follows.

        Its end is the place to check what they have left, and to refuse the world with SnapshotError.
        """
        return nullcontext()

    def lost_with_mods(self) -> Sequence[str]:
        """What the last change of rules took out of the world besides tables, such as "3 kilns", for the host's log."""
        return ()

    def rule_sources(self) -> Sequence[Path | str]:
        """Files and folders that both ends must share: by default, each class's package or module.

        The game's own modules that these import, and the files that they read while setting up, count as well.
        """
        modules = _modules_of(self)
        return list(dict.fromkeys(file.parent if file.with_name("__init__.py").exists() else file for file in modules))

    # What systems and commands call.

    def emit(self, event: object) -> None:
        """Tell whatever draws the game that something happened. An event is an instance of a dataclass."""
        self._engine_events.emit(event)

    # What a simulation or a mod calls while it is being set up.

    def add_roster(self, title: str) -> Roster[Any]:
        """Start an ordered list of functions that mods can extend and the analyzer shows as an entry."""
        self.rosters.append(Roster(title, self.hooks, lambda: self._engine_mods.installing))
        return self.rosters[-1]

    def name_of_installing_mod(self) -> str | None:
        """The mod whose `setup` is running, if any, for rules that record who added what."""
        return None if self._engine_mods.installing == CORE else self._engine_mods.installing

    def hook(
        self,
        target: Callable[..., Any],
        *,
        before: Callable[..., Any] | None = None,
        after: Callable[..., Any] | None = None,
    ) -> None:
        """Run functions around a member of a roster or a method of this simulation, with the same arguments."""
        add_hooks(self, target, before, after)

    # What the engine calls.

    def install(self, mod: Mod) -> None:
        """Add a mod. Do it before the world is generated or restored, in the same order on every machine."""
        self._engine_mods.set_up(mod, self)
        self.mods.append(mod)
        self._rules = self._engine_files = None

    @property
    def rules(self) -> Rules:
        """Worked out once, so that editing the files of a running game changes nothing."""
        if self._rules is None:
            mods = tuple(ModVersion(mod.name, mod.version, fingerprint([mod.source])) for mod in self.mods)
            self._rules = Rules(self.name or type(self).__name__, self.version, fingerprint(sources_of(self)), mods)
        return self._rules

    def list_rule_files(self) -> RuleFiles:
        """Every file that decides results. Like `rules`, it is worked out once."""
        if self._engine_files is None:
            ignored = [self.ignored_files] if isinstance(self.ignored_files, str) else self.ignored_files
            owners = [Owner("", sources_of(self), _modules_of(self), type(self), ignored)]
            owners += [
                Owner(mod.name, [mod.source], [mod.main_file], mod.source, (*ignored, *mod.ignored_files))
                for mod in self.mods
            ]
            self._engine_files = RuleFiles(owners)
        return self._engine_files

    def new_world(self, *, switched_on: bool = True) -> None:
        """Without `switched_on`, the world is as it would have been before any `Switch`, which is for tests."""
        self._close_declarations()
        if not switched_on:
            self.state.leave_out_switched()
        try:
            self.bind()
            with self.state.stale_arrays.explaining():
                self.generate()
            self.state.stale_arrays.require_unwritten()
        except RULES_ERRORS as error:
            if is_explained(error):
                raise
            raise SimulationError(f"Generating the world raised {describe_error(error)}.") from error
        require_savable(_snapshot_of(self, self.state))

    def hash(self) -> str:
        """The hash of the whole state, in hex."""
        return whole_hash(self.state.tick, self.settings.world_values(), self.state)

    def prepare_snapshot(self) -> bool:
        """Spend a moment on making the next snapshot quick. Returns whether there is nothing left to do."""
        self._engine_buffer = self._engine_buffer or SnapshotBuffer()
        return self._engine_buffer.prepare(self.state.size_bytes)

    def snapshot(self) -> Snapshot:
        buffer, self._engine_buffer = self._engine_buffer, None
        return _snapshot_of(self, buffer.copy(self.state) if buffer else (table.copy() for table in self.state))

    def restore(self, snapshot: Snapshot, *, files_differ: bool = False, without: Collection[str] = ()) -> None:
        """Become a copy of the snapshot's world, also one of older rules or fewer mods. It may lose the mods `without`.

        With `files_differ` the rules count as changed even if their fingerprint is the same.
        """
        self._close_declarations()
        rules_differ = files_differ or snapshot.rules != self.rules
        require_fit(snapshot, self.rules, self.state, rules_differ=rules_differ, without=without)
        world = self.settings_type().world_values()
        world.update({key: value for key, value in snapshot.settings.items() if key in world})
        try:
            self.settings = dataclasses.replace(self.settings, **world)
        except SettingsError as error:
            raise SnapshotError(f"The world has a setting that these rules refuse: {error}") from error
        try:
            if rules_differ:
                with self.around_rules_change(snapshot):
                    load_and_mend(snapshot, self.state, lambda old: _adapt_world(self, old))
                    require_savable(_snapshot_of(self, self.state))
                    self.bind()
            else:
                self.state.load(snapshot.tick, snapshot.tables)
                self.bind()
        except SystemExit as error:
            raise ExitCalledError.replacing(error) from None

    def _close_declarations(self) -> None:
        for name, kind in _ENGINE_ATTRIBUTES.items():
            if not isinstance(getattr(self, name, None), kind):
                raise SimulationError(
                    f"{type(self).__name__}.{name} is the engine's: call super().__init__(), and leave that name to it."
                )
        if taken := [name for name in ENGINE_PARTS if name in self.systems]:
            raise SimulationError(f"A system can't be called {taken[0]!r}: time.{taken[0]} is the engine's own figure.")
        if any(underlying(apply) is type(self).apply for apply in self.commands.appliers.functions.values()):
            raise SimulationError("A command's function can't be the method apply, which the engine calls; rename it.")
        tick_rate_of(self)
        keep_old_reach_of_hooks(self)
        self.state.close_declarations()


# Functions rather than methods, since a game may use any such name for an attribute of its own.


def snapshot_into(simulation: Simulation, buffer: SnapshotBuffer) -> Snapshot:
    simulation._engine_buffer = buffer
    return simulation.snapshot()


def shared_snapshot(simulation: Simulation) -> Snapshot:
    """A snapshot that copies nothing, and so is true only until the world changes."""
    return _snapshot_of(simulation, simulation.state)


def events_of(simulation: Simulation) -> EventQueue:
    return simulation._engine_events


def sources_of(simulation: Simulation) -> list[Path]:
    sources = simulation.rule_sources()
    return [Path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]


def _modules_of(simulation: Simulation) -> list[Path]:
    kinds = type(simulation).__mro__
    files = (getattr(sys.modules.get(kind.__module__), "__file__", None) for kind in kinds[: kinds.index(Simulation)])
    # A frozen program names bytecode that isn't there, and may have bundled the source in its place.
    return [Path(file) if Path(file).exists() else Path(file).with_suffix(".py") for file in files if file]


def _snapshot_of(simulation: Simulation, tables: Iterable[Table]) -> Snapshot:
    settings, files = simulation.settings.world_values(), simulation.list_rule_files()
    by_name = {table.name: table for table in tables}
    bind_files = [(file.name, file.digest) for file in files.read_by_bind()]
    table_mods = simulation._engine_mods.table_owners if simulation.mods else None
    return Snapshot(simulation.state.tick, simulation.rules, settings, by_name, files.digest, bind_files, table_mods)


def _adapt_world(simulation: Simulation, old: Snapshot) -> None:
    if old.rules.version < simulation.version:
        simulation.migrate(old)
    simulation.rules_changed(old)


def _set_up_by(frame: FrameType) -> object:
    code = frame.f_code
    if code is Simulation.install.__code__:
        return frame.f_locals["mod"].source
    first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    if not isinstance(first, Simulation) or code.co_name == "install":
        return None
    return type(first) if code.co_name == "__init__" else (type(first), "bind")


reads.recognisers.update(dict.fromkeys(["__init__", "install", "bind"], _set_up_by))
