"""One run of the window, from the start of the game until it closes."""

import asyncio
import getpass
import itertools
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path

import click

from tickwright.cli.running import on_stop_signal
from tickwright.identities import copy_player, passing_token, player_token
from tickwright.play.branching import branch
from tickwright.play.files import memory_file, save_file
from tickwright.play.host import HostProcess
from tickwright.play.window import StartStep, Window
from tickwright.process.garbage import finish_start
from tickwright.replay import Replay
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import ProgramSettings
from tickwright_client.client import Client
from tickwright_proto.errors import TickwrightError, explaining
from tickwright_proto.futures import resolve
from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import MAX_NAME_LENGTH
from tickwright_proto.text import printable
from tickwright_proto.transport import ClientTransport
from tickwright_server.settings import GameSettings
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.warmup import run_detached, warm_up
from tickwright_transport.address import websocket_url
from tickwright_transport.websocket.client import WebSocketClientTransport

_NUMBERED_NAMES = 9
_PASSWORD_CODES = (GoodbyeCode.PASSWORD_NEEDED, GoodbyeCode.WRONG_PASSWORD)


class PlaySession:
    def __init__(
        self, configuration: Configuration, url: str | None, name: str | None, spectate: bool, replay: Path | None
    ) -> None:
        self._configuration = configuration
        self._url = url
        self._name = name
        self._spectate = spectate
        self._replay = replay
        self._opened = AsyncExitStack()
        self._endings: list[Callable[[], Awaitable[None]]] = []
        """Each waits for something that ends the game, and raises if that is a failure."""

    async def run(self, seconds: float | None, screenshot: Path | None) -> None:
        factory = self._configuration.simulation
        make_window, simulation = factory.game().window(), factory()
        async with self._opened:
            with explaining("The window"), make_window() as window, on_stop_signal(window.close):
                game = asyncio.create_task(self._run_game(window, simulation, seconds))
                try:
                    await window.run()
                finally:
                    game.cancel()
                    await asyncio.wait([game])
                failure = None if game.cancelled() else game.exception()
                has_world = window.replay or (window.client and window.client.has_world)
                if screenshot and (has_world or not failure):
                    window.save_picture(screenshot)
                if failure or window.failure:
                    raise failure or TickwrightError(window.failure)

    async def _run_game(self, window: Window, simulation: Simulation, seconds: float | None) -> None:
        """Open the game while the window draws, then wait for its end."""
        try:
            if self._replay:
                if not (save := await self._watch(window, simulation, self._replay, seconds)):
                    return
                copy_player(self._name or _login_name(), _server_of(self._replay), _server_of(save))
                await self._host(window, simulation, save)
            elif self._url is None:
                await self._host(window, simulation, save_file(self._configuration))
            else:
                await self._join(window, simulation, self._url, may_ask=seconds is None and window.is_seen)
            finish_start()
            await self._wait_for_end(window, seconds)
        finally:
            window.close()

    async def _wait_for_end(self, window: Window, seconds: float | None) -> None:
        never = asyncio.Event()
        waits = [asyncio.ensure_future(wait()) for wait in (*self._endings, never.wait)]
        try:
            ended, _ = await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if reasons := [wait.exception() for wait in ended if wait.exception()]:
            window.failure = str(reasons[0])
            # Somebody who is looking at the window should get to read why.
            if seconds is None and window.is_seen:
                await never.wait()

    async def _watch(self, window: Window, simulation: Simulation, save: Path, seconds: float | None) -> Path | None:
        """Returns the new save if the viewer chooses to play on, and None when the time is up."""
        if not await asyncio.to_thread(save.is_file):
            raise TickwrightError(f"There is no save at {save}.")
        await _compile(window, simulation)
        window.replay = replay = self._opened.enter_context(Replay(save, simulation))
        branched: asyncio.Future[Path] = asyncio.get_running_loop().create_future()

        async def play_from_here() -> None:
            tick, factory = replay.target, self._configuration.simulation
            with explaining("Saving"):
                resolve(branched, await run_detached(lambda: branch(save, factory, tick)))

        window.play_from_here = play_from_here
        finish_start()
        await asyncio.wait([branched], timeout=seconds)
        if not branched.done():
            return None
        window.replay = window.play_from_here = None
        return branched.result()

    async def _host(self, window: Window, simulation: Simulation, save: Path) -> None:
        host = await self._opened.enter_async_context(HostProcess(self._configuration, save))
        await _compile(window, simulation)
        is_old = await asyncio.to_thread(save.exists)
        window.step, window.share = StartStep.OPENING_SAVE if is_old else StartStep.GENERATING, 0.0
        details = await host.open()
        self._endings.append(host.wait_stopped)
        window.about = (*details.invitation, f"Saved as you play, in {save}.", f"Analyzer: {details.monitor_url}")
        click.echo("\n".join(map(printable, window.about)))
        secrets = {"password": details.password, "admin_token": details.admin_token}
        await self._connect(window, self._transport(details.url), _server_of(save), secrets)

    async def _join(self, window: Window, simulation: Simulation, url: str, *, may_ask: bool) -> None:
        window.step, transport = StartStep.FINDING_SERVER, self._transport(url)
        # A wrong address shows now, rather than after a compile.
        await transport.connect()
        await transport.close()
        await _compile(window, simulation)
        password = self._configuration.read(GameSettings).password
        while True:
            try:
                return await self._connect(window, transport, websocket_url(url), {"password": password})
            except TickwrightError as error:
                asks = may_ask and GoodbyeCode.of(str(error)) in _PASSWORD_CODES
                if not (typed := await window.ask_password(str(error)) if asks else None):
                    raise
                password = typed

    async def _connect(self, window: Window, transport: ClientTransport, server: str, secrets: dict[str, str]) -> None:
        """Without a name of their own, a second player with the same login name gets a number."""
        for number in itertools.count(1):
            name = self._name if self._name is not None else _login_name() + f" {number}" * (number > 1)
            client = Client(
                self._configuration.simulation,
                transport,
                name=name,
                spectate=self._spectate,
                password=secrets["password"],
                admin_token=secrets.get("admin_token", ""),
                token=passing_token(server) if self._spectate else player_token(name, server),
                limit_catch_up=self._configuration.read(GameSettings).limit_catch_up,
                self_paced=False,
            )
            window.client, window.memory_file = client, memory_file(name, server)
            try:
                await self._opened.enter_async_context(client)
            except TickwrightError as error:
                is_taken = GoodbyeCode.of(str(error)) is GoodbyeCode.NAME_TAKEN
                if self._name is not None or number == _NUMBERED_NAMES or not is_taken:
                    raise
            else:
                self._endings.append(client.wait_stopped)
                return

    def _transport(self, url: str) -> ClientTransport:
        return WebSocketClientTransport(url, ca_file=self._configuration.read(ProgramSettings).ca_file or None)


async def _compile(window: Window, simulation: Simulation) -> None:
    window.step = StartStep.COMPILING
    await warm_up(simulation, lambda share: setattr(window, "share", share))


def _server_of(save: Path) -> str:
    """The port may be another next time, so it is the save that names a hosted game."""
    return str(save.resolve())


def _login_name() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        name = ""
    return printable(name).strip()[: MAX_NAME_LENGTH - 2] or "player"
