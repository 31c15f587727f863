"""The pages / and /overlay, and the socket /analyzer behind the first of them and `tickwright profile`."""

import asyncio
import contextlib
import itertools
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

import tickwright_profiler
from tickwright_profiler.analyzer import messages
from tickwright_profiler.analyzer.analyzer import Analyzer, Viewer, tab_of
from tickwright_profiler.analyzer.capture import capture_of
from tickwright_profiler.analyzer.entries import FrameWork
from tickwright_profiler.analyzer.history import WINDOW_PERIODS, Category
from tickwright_profiler.analyzer.messages import Message
from tickwright_profiler.analyzer.report import Readings
from tickwright_profiler.analyzer.tabs_file import MAX_TABS, Tab, tabs_of_mods
from tickwright_proto.clock import monotonic
from tickwright_proto.errors import TickwrightError
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.record import key_spec
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.overview import overview_of, picture_of
from tickwright_server.monitor.routes import NOT_RUNNING, Query, Reply, Routes
from tickwright_server.saves.file import SaveFile
from tickwright_server.shell import encode_for_clients

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

PAGES = Path(tickwright_profiler.__file__).parent / "pages"

_OVERVIEW_SECONDS = 0.5
_OVERVIEWS_PER_PICTURE = 4
_REQUEST_GAP_SECONDS = 0.01
_COMPLETIONS = 30
_FRAME_WORK = {
    "Network": FrameWork(
        (Key.SEND_DURATION, Key.RECEIVE_DURATION), {"encoding snapshots for joiners (on a thread)": encode_for_clients}
    ),
    "Saving": FrameWork(
        (Key.SAVE_DURATION,),
        {
            "writing the journal (on a thread)": SaveFile.commit,
            "compressing snapshots (on a thread)": SaveFile.compress,
            "writing snapshots (on a thread)": SaveFile.write_piece,
            "dropping old history (on a thread)": SaveFile.tidy,
            "waiting for the disk (on a thread)": SaveFile.sync,
            "folding the log (on a thread)": SaveFile.fold,
        },
    ),
}


def add_analyzer_routes(routes: Routes, manager: NetworkManager) -> None:
    analyzer = Analyzer(manager.stepper, manager.performance_data_event, _FRAME_WORK, manager.spikes.held_by_analyzer)

    async def serve(socket: "WebSocket", _query: Query) -> None:
        await _AnalyzerSession(socket, manager, analyzer).run()

    routes.file("/", PAGES / "index.html")
    routes.file("/overlay", PAGES / "overlay.html")
    routes.folder("/static/", PAGES / "static")
    routes.get("/static/keys.json", _describe_keys)
    routes.socket("/analyzer", serve)


async def _describe_keys(query: Query) -> Reply:
    """How the overlay should show some keys, which only the server knows for a mod's."""
    specs = {name: key_spec(name)._asdict() for name in query.get("names", "").split(",")}
    return Reply(msgspec.json.encode(specs), "application/json")


async def _open(viewer: Viewer, tabs: list[Tab], category: Category) -> None:
    for tab in tabs:
        for _ in viewer.opening(tab, category):
            await asyncio.sleep(0)


class _AnalyzerSession:
    """Serves one socket. However that ends, its viewer is detached."""

    def __init__(self, socket: "WebSocket", manager: NetworkManager, analyzer: Analyzer) -> None:
        self._socket = socket
        self._manager = manager
        self._analyzer = analyzer
        self._viewing = contextlib.ExitStack()
        self._viewer: Viewer | None = None
        self._look = messages.Look()
        self._looked = asyncio.Event()
        self._readings: Readings | None = None
        """What the last report was made of, which Freeze holds."""

    async def run(self) -> None:
        jobs: list[Coroutine[Any, Any, Any]] = [self._answer(), self._send_overviews(), self._send_reports()]
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            self._detach()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _answer(self) -> None:
        while True:
            payload = await self._socket.receive()
            try:
                reply = await self._handle(msgspec.json.decode(payload, type=messages.Request))
            except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
                reply = messages.Problem(f"That is no request that the analyzer knows: {error!s:.200}.")
            except TickwrightError as error:
                reply = messages.Problem(str(error))
            if reply:
                await self._socket.send_json(reply)
            self._looked.set()
            await asyncio.sleep(_REQUEST_GAP_SECONDS)

    async def _handle(self, request: messages.Request) -> Message | None:
        match request, self._viewer:
            case messages.Attach(token, titles, closed), _:
                viewer = self._attach(token, WINDOW_PERIODS)
                if isinstance(viewer, Message):
                    return viewer
                of_mods = tabs_of_mods(self._manager.simulation.mods)
                kept = [tab for tab in of_mods if tab.title not in closed]
                await _open(viewer, kept, "tick")
                # One that no longer resolves stays, and says why.
                for tab, category in map(tab_of, titles[: MAX_TABS - len(kept)]):
                    await _open(viewer, [tab], category)
                self._viewer = viewer
                return messages.Attached([tab.title for tab in of_mods])
            case messages.Record() as record, _:
                return await self._record(record)
            case messages.Look() as look, _:
                self._look = look
            case messages.Detach(), _:
                self._detach()
            case _, None:
                raise TickwrightError("Attach with the admin token first.")
            case messages.Open(text, category), Viewer() as viewer:
                return messages.Opened(viewer.open_typed(text, category).title)
            case messages.Drill(title, row, mode), Viewer() as viewer:
                return messages.Opened(viewer.open_row(title, row, mode).title)
            case messages.Close(title), Viewer() as viewer:
                viewer.close(title)
            case messages.Restart(), Viewer() as viewer:
                viewer.restart()
                self._readings = None
            case messages.Complete(text), Viewer() as viewer:
                with viewer.attachment.recorder.own_work():
                    return messages.Completions(viewer.attachment.names.completions(text, _COMPLETIONS))
        return None

    def _attach(self, token: str, max_periods: int | None) -> Viewer | Message:
        self._detach()
        if not self._manager.running:
            return messages.Starting(NOT_RUNNING)
        if reason := self._manager.authorize(token, self._socket.address):
            return messages.Refused(reason)
        if not self._manager.profiler_enabled:
            return messages.Refused("The analyzer needs the records, and this server has profiler_enabled off.")
        return self._viewing.enter_context(self._analyzer.viewer(max_periods))

    def _detach(self) -> None:
        self._viewer = self._readings = None
        self._viewing.close()

    async def _record(self, request: messages.Record) -> Message:
        viewer = self._attach(request.token, None)
        if isinstance(viewer, Message):
            return viewer
        with self._viewing:
            await _open(viewer, request.tabs or tabs_of_mods(self._manager.simulation.mods), request.category)
            viewer.restart()
            await asyncio.sleep(request.seconds)
            readings = viewer.read()
        simulation, verdict = self._manager.simulation, self._manager.spikes.verdict().text
        capture = await asyncio.to_thread(capture_of, readings, simulation, built_in=not request.tabs, verdict=verdict)
        return messages.Recorded(capture)

    async def _send_overviews(self) -> None:
        for count in itertools.count():
            if self._manager.running:
                await self._socket.send_json(overview_of(self._manager, self._analyzer.hook_count))
                if count % _OVERVIEWS_PER_PICTURE == 0 and (picture := picture_of(self._manager)):
                    await self._socket.send_json(picture)
            await asyncio.sleep(_OVERVIEW_SECONDS)

    async def _send_reports(self) -> None:
        shortest_s = 1 / messages.MAX_REFRESH_HZ
        while True:
            started = monotonic()
            self._looked.clear()
            await self._send_report()
            await asyncio.sleep(started + shortest_s - monotonic())
            # A click is answered at once, however slow the refresh.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(started + 1 / self._look.refresh_hz - monotonic()):
                    await self._looked.wait()

    async def _send_report(self) -> None:
        if viewer := self._viewer:
            look = self._look
            with viewer.attachment.recorder.own_work():
                readings = self._readings = viewer.read(self._readings if look.frozen else None)
            report = await asyncio.to_thread(messages.report_of, readings, look)
            if viewer is self._viewer:
                await self._socket.send_json(report)
