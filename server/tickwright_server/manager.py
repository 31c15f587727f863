"""Serves one game, and publishes the record of each of its ticks."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, Self

from tickwright_profiler.analyzer.spikes import SpikeWatch
from tickwright_profiler.analyzer.verdict import Circumstances
from tickwright_profiler.stream.stream import RecordReader, RecordStream
from tickwright_profiler.stream.summary import RunningSummary
from tickwright_proto.clock import monotonic
from tickwright_proto.commands import Command
from tickwright_proto.errors import RULES_ERRORS, TickwrightError
from tickwright_proto.messages import MAX_TEXT_LENGTH, ClientStatus
from tickwright_proto.text import printable
from tickwright_proto.transport import Connection, ServerTransport
from tickwright_server.clients.auth import RefusedError
from tickwright_server.clients.health import ClientHealth
from tickwright_server.clients.tick_log import TickLog
from tickwright_server.game.game import Game
from tickwright_server.game.status import GameCounters
from tickwright_server.lag import CpuWait, circumstances_of
from tickwright_server.lag_watch import watching_lag
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.journal import RewindRecord
from tickwright_server.saves.writer import SaveHealth
from tickwright_server.settings import GameSettings
from tickwright_server.shell import GameShell, make_live_and_spare
from tickwright_server.stats_log import StatsLog
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.warmup import run_detached, warm_up, warm_up_blocking
from tickwright_simulation.watchdog import STALL_SECONDS, watchdog
from tickwright_transport.websocket.server import WebSocketTransport

_SUMMARY_SECONDS = 0.2

logger = logging.getLogger("tickwright.game")


class NetworkManager:
    """Use it as `async with NetworkManager(MyRules) as manager:`, or call `start` and `stop`. It runs once.

    `simulation` makes the rules without a world: a Simulation class will do. Without a `transport` the game is
    served on ws://127.0.0.1:8765. With a `save`, it is resumed from that file if the file exists.
    """

    def __init__(
        self,
        simulation: Callable[[], Simulation],
        transport: ServerTransport | None = None,
        *,
        save: str | Path | None = None,
        settings: GameSettings | None = None,
    ) -> None:
        self.transport = transport or WebSocketTransport()
        """What clients connect through. The manager starts and stops it; read it for its address or its traffic."""
        self.simulation, self._spare = make_live_and_spare(simulation)
        """The live game, which has a world once `running`. Read it on the event loop; change it only by `send`."""
        self.settings = (settings or GameSettings()).for_game(self.simulation)
        """The settings that the game runs with. Only `admin reload`, under the command line, changes them."""
        self.stepper = Stepper(self.simulation)
        """Runs and times the ticks. Hand it to an analyzer, but never step it: clients would miss those ticks."""
        self.stepper.recording = self.settings.profiler_enabled
        self.running = False
        """True from the end of `start` until a stop begins. Check it before `send`."""
        self.make_simulation = simulation
        """The function that makes the rules, as it was given."""
        self.save_path = None if save is None else Path(save).absolute()
        """Where the game is saved, or None."""
        self._stream = RecordStream()
        self.performance_data_event = self._stream.event
        """Add a function with `+=` to have it called with the record of each tick, and remove it with `-=`."""
        self._cpu_wait = CpuWait()
        self._spikes = SpikeWatch(self._circumstances)
        self.performance_data_event.subscribe_batches(self._spikes.add_batch)
        self._shell: GameShell | None = None
        self._game: Game | None = None
        self._stop_requested = asyncio.Event()
        self._start_is_over = asyncio.Event()
        self._serving: asyncio.Task[None] | None = None
        self._stats_log: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Compile the rules, open the world, and listen. Raises TickwrightError if any of that fails."""
        if self._serving:
            raise TickwrightError("A NetworkManager can be started only once; make a new one.")
        self._serving = asyncio.create_task(self._run())
        try:
            await self._start_is_over.wait()
        except asyncio.CancelledError:
            self.request_stop()
            await asyncio.wait([self._serving])
            raise
        if not self.running:
            await self.wait_stopped()
            raise TickwrightError("The server was stopped before it had started.")

    def request_stop(self) -> None:
        """Begin a clean stop, as from a signal handler. `wait_stopped` returns when it is over."""
        self._stop_requested.set()

    async def stop(self) -> None:
        """Save and close. Raises as `wait_stopped` does."""
        self.request_stop()
        await self.wait_stopped()

    async def wait_stopped(self) -> None:
        """Wait for a stop, whoever asks for it. Raises TickwrightError if a tick raised or the last save failed."""
        if self._serving:
            await asyncio.shield(self._serving)
            if self._shell and self._shell.failure:
                raise self._shell.failure

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    def send(self, command: Command) -> asyncio.Future[str | None]:
        """Issue a command as the player `SERVER`. Await the future for the refusal, or None once it is saved."""
        return self._running_shell.issue(command)

    async def rewind(self, when: int | str, *, by: str = "the host") -> str:
        """Take the game back, and leave it paused. Returns what happened in words, or raises TickwrightError.

        `when` is a tick, a time such as "20m" or "03:15", or "before ID" with a command's id in the history.
        """
        outcome = await self._running_shell.rewind(str(when), printable(by[:MAX_TEXT_LENGTH]))
        if not outcome.is_done:
            raise TickwrightError(outcome.text)
        return outcome.text

    async def undo_rewind(self, *, by: str = "the host") -> str:
        """Go back to the game as it was before the latest rewind. It answers as `rewind` does."""
        return await self.rewind("undo", by=by)

    @property
    def rewinds(self) -> RewindRecord:
        """Their `count`, and whether one is `kept` to undo. Unlike `status`, it hashes nothing."""
        return self._started_game.rewinds.record

    def pause(self, *, by: str = "the host") -> None:
        """Hold the game, as `admin pause` does. Players are told that `by` paused it."""
        self._started_game.pause(f"{printable(by[:MAX_TEXT_LENGTH])} paused it")

    def resume(self) -> None:
        """End a pause that somebody asked for, or that a rewind left. Other reasons to pause remain."""
        self._started_game.resume()

    def ban(self, name: str) -> str:
        """Disconnect a player, and refuse them from now on. Returns the answer in words, or raises TickwrightError."""
        return self._running_shell.ban(name)

    def stats(self) -> RecordReader:
        """Read the records from now on with `async for`. A reader that falls behind loses the oldest."""
        return self._stream.stats()

    @property
    def profiler_enabled(self) -> bool:
        """Whether ticks are recorded. Set it at any time to stop or resume the records; it changes no hash."""
        return self.stepper.recording

    @profiler_enabled.setter
    def profiler_enabled(self, enabled: bool) -> None:
        self._stream.switch_recording(self.stepper, enabled)

    @property
    def spikes(self) -> SpikeWatch:
        """The slowest recent ticks, up to the latest record. Its `verdict()` says whether the game lags, and why."""
        self.performance_data_event.flush_batches()
        return self._spikes

    @property
    def healthy(self) -> bool:
        """Whether players can join and frames are running, paused or not. Answer a health check with it."""
        return self._shell is not None and self.running and monotonic() - self._shell.last_frame_at < STALL_SECONDS

    @property
    def paused(self) -> bool:
        """Whether the game is paused for any reason. Raises TickwrightError before `start`."""
        return self._started_game.paused

    @property
    def pause_reasons(self) -> list[str]:
        """Why the game is paused, in words. Raises TickwrightError before `start`."""
        return list(self._started_game.clock.pauses.values())

    @property
    def speed(self) -> int:
        """The chosen speed from 1 to 4, or 0 while paused. Raises TickwrightError before `start`."""
        return 0 if self.paused else self._started_game.clock.speed

    @property
    def counters(self) -> GameCounters:
        """Totals of ticks, commands, desyncs and snapshots since the start. Read them even with the profiler off."""
        return self._game.counters if self._game else GameCounters()

    @property
    def save_health(self) -> SaveHealth | None:
        """Read it to warn of a save that is failing or growing. It is None without a save, and before `start`."""
        return self._shell.save_health if self._shell else None

    def clients(self) -> list[ClientStatus]:
        """List who is connected, players first, each with its lag and round trip."""
        return self._game.reporter.clients() if self._game else []

    def client_health(self) -> list[ClientHealth]:
        """Like `clients`, with what each reports of its own machine and link, and what its trouble is, if any."""
        return self._game.reporter.client_health() if self._game else []

    def watch_client(self, name: str) -> TickLog | None:
        """Have a client send each tick's times for 2 s more. None if it is absent, or four others are watched."""
        return self._game.health.watch(name) if self._game else None

    def status(self) -> dict[str, Any]:
        """What `/status` shows, ready to be encoded as JSON. Raises TickwrightError before `start`."""
        return self._started_game.status()

    def authorize(self, admin_token: str, address: str) -> str | None:
        """Call before an admin's action. Returns the reason to refuse it, or None if this is the admin token.

        Wrong guesses are throttled by `address`, which is the caller's host without a port.
        """
        if not self._game:
            return "The server is still starting."
        try:
            self._game.secret_checker.check_admin_token(admin_token, address, monotonic())
        except RefusedError as refusal:
            return str(refusal)
        return None

    def answer_reloads(self, reload: Callable[[Connection], Awaitable[dict[str, Any]]]) -> None:
        """For the command line, which knows where the settings come from. See `Reloads.reload`."""
        self._running_shell.reloads.reload = reload

    def apply_reload(self, settings: GameSettings, asker: Connection) -> None:
        """For `admin reload`, which passes on only the changes that need no restart."""
        shell, old = self._running_shell, self.settings
        self.settings = settings
        shell.change_settings(settings, asker)
        if settings.profiler_enabled != old.profiler_enabled:
            self.profiler_enabled = settings.profiler_enabled
        if settings.stats_seconds != old.stats_seconds:
            self._restart_stats_log(shell.game)

    @property
    def _running_shell(self) -> GameShell:
        if not (self._shell and self.running):
            raise TickwrightError("The game isn't running.")
        return self._shell

    @property
    def _started_game(self) -> Game:
        if self._game is None:
            raise TickwrightError("The game hasn't been started.")
        return self._game

    def _open_world(self) -> SaveFile | None:
        warm_up_blocking(self._spare)
        if self.save_path is None:
            self.simulation.new_world()
            return None
        return SaveFile.open(self.save_path, self.simulation, max_bytes=self.settings.max_save_mb * 2**20)

    async def _run(self) -> None:
        try:
            _show_to_watchdog(self.simulation)
            with watchdog.watching_loop():
                if await self._warm_up():
                    # A stop doesn't cancel the opening, since that would leave the save locked.
                    await self._serve(await run_detached(self._open_world))
        finally:
            self._stream.close()
            self._start_is_over.set()

    async def _warm_up(self) -> bool:
        """False if a stop came first."""
        warming = asyncio.create_task(warm_up(self.simulation))
        stopping = asyncio.create_task(self._stop_requested.wait())
        await asyncio.wait([warming, stopping], return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        if not warming.cancel():
            warming.result()
        return not self._stop_requested.is_set()

    async def _serve(self, save: SaveFile | None) -> None:
        shell = self._shell = GameShell(
            self.stepper,
            self._spare,
            save,
            self.settings,
            self.transport,
            self._stream,
            self.request_stop,
            lag_verdict=lambda: self.spikes.verdict().text,
            on_rewound=lambda: self.spikes.forget_ticks(),
        )
        game = self._game = shell.game
        summaries = _start_background("Sending stats to clients", self._send_summaries(shell, game))
        self._restart_stats_log(game)
        try:
            if not self._stop_requested.is_set():
                await shell.start()
                self._stream.start()
                self.running = True
                self._start_is_over.set()
                with watching_lag(self, game, save):
                    await self._stop_requested.wait()
        finally:
            self.running = False
            for task in filter(None, (summaries, self._stats_log)):
                task.cancel()
            await shell.stop()

    def _restart_stats_log(self, game: Game) -> None:
        if self._stats_log:
            self._stats_log.cancel()
        if self.settings.stats_seconds:
            self._stats_log = _start_background("Logging stats", self._log_stats(game))

    async def _send_summaries(self, shell: GameShell, game: Game) -> None:
        summary = RunningSummary()
        while True:
            if game.lobby.stats_readers:
                self.performance_data_event += summary.add
            await asyncio.sleep(_SUMMARY_SECONDS)
            self.performance_data_event -= summary.add
            if merged := summary.take():
                shell.send_stats(merged)

    async def _log_stats(self, game: Game) -> None:
        log = StatsLog(self.simulation, game.clock.pacer, game.counters, monotonic())
        self.performance_data_event.subscribe_batches(log.add)
        try:
            while True:
                await asyncio.sleep(self.settings.stats_seconds)
                self.performance_data_event.flush_batches()
                try:
                    log.write(monotonic())
                except RULES_ERRORS:
                    logger.exception("The simulation's stats lines raised.")
        finally:
            self.performance_data_event.unsubscribe_batches(log.add)

    def _circumstances(self) -> Circumstances:
        now = monotonic()
        if not self._game:
            return Circumstances()
        return circumstances_of(self._game, self.stepper, now, self._cpu_wait.share(now))


def _start_background(title: str, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """Start work that the game can do without. Nothing awaits it, so its failure is logged."""

    def log_failure(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            logger.error("%s failed, and the game goes on without it.", title, exc_info=error)

    task = asyncio.create_task(work)
    task.add_done_callback(log_failure)
    return task


def _show_to_watchdog(simulation: Simulation) -> None:
    kinds = type(simulation).__mro__
    for kind in kinds[: kinds.index(Simulation)]:
        if file := getattr(sys.modules.get(kind.__module__), "__file__", None):
            watchdog.add_source(Path(file))
    for mod in simulation.mods:
        watchdog.add_source(mod.source, mod.name)
