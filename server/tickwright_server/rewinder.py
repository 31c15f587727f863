"""The shell's part in a rewind: it reads the past, reruns it between frames, and has the save rewritten."""

import asyncio
import concurrent.futures
import logging
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple, Protocol, TypeVar

from tickwright_proto.errors import RULES_ERRORS, SaveError, TickwrightError, describe_error
from tickwright_server.game.effects import Effect, Rewind
from tickwright_server.game.rewinds import Rewinds
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.past import Past, Rebuild, Rebuilt
from tickwright_server.saves.rewinding import Plan, Rewritten, was_overloaded
from tickwright_simulation.runtime import Runtime
from tickwright_simulation.simulation import Simulation

Result = TypeVar("Result")

_SLICE_NS = 12_000_000
_STEPS_PER_SLICE = 2048
"""For a clock that stands still while ticks run, as the sandbox's does."""
_REST_SECONDS = 0.001
"""Between two slices. One request takes the loop several iterations."""
_PROGRESS_SECONDS = 1.0

logger = logging.getLogger("tickwright.game")


class SaveCaller(Protocol):
    def call(self, work: Callable[[SaveFile], Result], /) -> concurrent.futures.Future[Result]: ...


class Outcome(NamedTuple):
    is_done: bool
    text: str


class Rewinder:
    """`spare` is the game's second simulation, so a rewind that is refused has never touched the live world."""

    def __init__(
        self,
        rewinds: Rewinds,
        spare: Simulation,
        writer: SaveCaller,
        runtime: Runtime,
        carry_out: Callable[[list[Effect]], None],
        fail: Callable[[BaseException, str], None],
        on_rewound: Callable[[], None],
    ) -> None:
        self.task: asyncio.Task[Outcome] | None = None
        """That of the latest rewind."""
        self._rewinds = rewinds
        self._stepper = runtime.make_stepper(spare)
        self._stepper.recording = False
        self._writer = writer
        self._runtime = runtime
        self._carry_out = carry_out
        self._fail = fail
        self._on_rewound = on_rewound
        self._is_writing = self._is_stopping = False

    def start(self, request: Rewind) -> None:
        self.task = asyncio.get_running_loop().create_task(self._run(request))

    async def stop(self, timeout_seconds: float) -> None:
        """Give up a rewind that is under way or, if it is being written, wait for it."""
        self._is_stopping = True
        if self.task and not self.task.done():
            # A task that is cancelled before its first step would never answer.
            await asyncio.sleep(0)
            if not self._is_writing:
                self.task.cancel()
            await asyncio.wait([self.task], timeout=timeout_seconds)

    async def _run(self, request: Rewind) -> Outcome:
        try:
            rules, now_unix = self._stepper.simulation.rules, self._runtime.wall_time()
            with closing(await self._call(lambda save: save.plan_rewind(request.when, rules, now_unix))) as plan:
                rebuilt = await self._rebuild(plan.past)
                rewritten = await self._write(plan, rebuilt, request.by)
        except asyncio.CancelledError:
            return self._give_up("The server is stopping.")
        except TickwrightError as error:
            return self._give_up(str(error))
        except RULES_ERRORS as error:
            logger.exception("A rewind raised.")
            return self._give_up(f"The rewind raised {describe_error(error)}.")
        return self._finish(plan, rebuilt, rewritten, request.by)

    async def _rebuild(self, past: Past) -> Rebuilt:
        while not self._rewinds.is_spare_free:
            await self._rest()
        rebuild, clock_ns = Rebuild(past, self._stepper), self._stepper.clock_ns
        report_at = self._runtime.time() + _PROGRESS_SECONDS
        deadline_ns = clock_ns() + _SLICE_NS
        for step, _ in enumerate(rebuild.steps(), 1):
            if clock_ns() >= deadline_ns or not step % _STEPS_PER_SLICE:
                if self._runtime.time() >= report_at:
                    report_at = self._runtime.time() + _PROGRESS_SECONDS
                    self._rewinds.note_progress(rebuild.share)
                await self._rest()
                deadline_ns = clock_ns() + _SLICE_NS
        await self._rest()
        return rebuild.result

    async def _rest(self) -> None:
        await asyncio.sleep(_REST_SECONDS)
        if self._is_stopping:
            raise asyncio.CancelledError
        if self._rewinds.is_cancelled:
            raise SaveError("The rewind was cancelled.")

    async def _write(self, plan: Plan, rebuilt: Rebuilt, by: str) -> Rewritten:
        overloaded = was_overloaded(plan.past, self._stepper.simulation)
        list(self._stepper.simulation.state.discard())
        self._carry_out(self._rewinds.prepare_write(self._runtime.time()))
        self._is_writing = True
        try:
            return await self._call(lambda save: save.rewind(plan, rebuilt, overloaded, by))
        finally:
            self._is_writing = False

    def _call(self, work: Callable[[SaveFile], Result]) -> asyncio.Future[Result]:
        return asyncio.wrap_future(self._writer.call(work), loop=asyncio.get_running_loop())

    def _give_up(self, reason: str) -> Outcome:
        text = f"{reason} Nothing was changed."
        self._carry_out(self._rewinds.give_up(text))
        return Outcome(False, text)

    def _finish(self, plan: Plan, rebuilt: Rebuilt, rewritten: Rewritten, by: str) -> Outcome:
        way_back = f"rewind undo {rewritten.kept_number}" if plan.future else "rewind undo"
        text = (
            f"{rewritten.saved.game.rewinds.notice} It is paused until `resume`. "
            f"The game as it was is kept in {rewritten.kept.name}, and `{way_back}` brings it back."
        )
        if rewritten.removed:
            text += f" To make room, {', '.join(copy.name for copy in rewritten.removed)} was removed."
        cause = f"its rewind was undone by {by}" if plan.future else f"it was rewound by {by}"
        try:
            self._carry_out(self._rewinds.finish(rebuilt.snapshot, rewritten.saved, cause, text, self._runtime.time()))
        except RULES_ERRORS as error:
            # Commits stay suspended, so the save keeps the rewound game for the next start.
            self._fail(error, "loading the rewound world")
            return Outcome(False, "The save was rewound, but the server couldn't load it, and is stopping.")
        self._on_rewound()
        return Outcome(True, text)
