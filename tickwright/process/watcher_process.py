"""A small process that watches its parent for compiled code that never gives the interpreter's lock back.

No Python runs in such a parent, but its C signal handlers do. They write to this process's standard input: the number
of each signal, and on request the stacks. So a parent that answers a probe but sends no heartbeat is held by compiled
code, and one that does neither is only suspended. Windows has no such probes, so there it acts only on a stop signal.
"""

import contextlib
import ctypes
import json
import logging
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from traceback import FrameSummary

from tickwright.logs import configure_logs, logs_that_never_block
from tickwright.process.signals import KEYBOARD_SIGNALS, STOP_SIGNALS
from tickwright_simulation.watchdog import POLL_SECONDS, STALL_SECONDS, log_recovery, log_stall, owner_of

GIVE_UP_SECONDS = 10.0
"""A call that has lasted this long no longer holds up a stop."""
GIVING_UP = "Ending without a clean stop; a save will resume from its last commit."
HEARTBEAT, FACTS = b"\x00", b"\x7f"
"""FACTS begins a line of JSON, which counts as a heartbeat too."""
if sys.platform == "win32":
    _KILL_SIGNAL = signal.SIGTERM
else:
    _KILL_SIGNAL = signal.SIGKILL
    PROBE_SIGNAL, STACKS_SIGNAL = signal.SIGURG, signal.SIGUSR2

_SHORTEST_GRACE_SECONDS = 2.0
_REPEAT_GRACE_SECONDS = 1.0
_ROUND_SECONDS = 2 * POLL_SECONDS
_MAX_WAITING_BYTES = 2**20
"""Not a count of reads, since the stacks may come a byte at a time."""
_FRAME = re.compile(rb'File "(.*)", line (\d+) in (.*)')

log = logging.getLogger("tickwright")


class StopRequest:
    """Its times are counted by its owner's polls, so they stand still while the process is suspended."""

    def __init__(self) -> None:
        self._seconds: float | None = None
        self._repeated_at: float | None = None

    def add(self, number: int) -> None:
        if self._seconds is None:
            self._seconds = 0.0
        # A wrapper that passes Ctrl-C on makes it arrive twice at once, and a supervisor may repeat SIGTERM.
        elif number in KEYBOARD_SIGNALS and self._seconds and self._repeated_at is None:
            self._repeated_at = self._seconds

    def count(self, seconds: float) -> None:
        if self._seconds is not None:
            self._seconds += seconds

    @property
    def is_made(self) -> bool:
        return self._seconds is not None

    @property
    def is_repeated(self) -> bool:
        """Whether Ctrl-C came again, and a stop that was nearly done has had its moment."""
        return self._repeated_at is not None and (self._seconds or 0) - self._repeated_at >= _REPEAT_GRACE_SECONDS

    def gives_up_on(self, stalled_seconds: float) -> bool:
        return stalled_seconds >= GIVE_UP_SECONDS and (self._seconds or 0) >= _SHORTEST_GRACE_SECONDS


def start() -> subprocess.Popen[bytes]:
    """Its standard output repeats each stop signal that the parent got. It ends with the parent."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        # Both keep Ctrl-C away from it while it starts.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


class _Watch:
    def __init__(self, parent: int) -> None:
        self._parent = parent
        self._request = StopRequest()
        self._waiting: deque[int] = deque(maxlen=_MAX_WAITING_BYTES)
        self._owners: dict[str, str] = {}
        self._held_seconds = 0.0
        self._is_reported = False

    def run(self) -> None:
        if sys.platform == "win32":
            # The parent's console handler is Python, so a held parent can't pass Ctrl-C on. The console sends it here.
            for number in KEYBOARD_SIGNALS:
                signal.signal(number, lambda number, _: self._request.add(number))
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        threading.Thread(target=self._read, daemon=True).start()
        was_signalled = False
        while not self._gives_up():
            heard = self._listen()
            self._request.count(_ROUND_SECONDS)
            is_signalled = any(number in heard for number in STOP_SIGNALS)
            if HEARTBEAT not in heard and FACTS not in heard:
                self._note_silence(heard)
            # A regular expression lets a signal's handler run, and other threads with it, which is no recovery.
            elif not (is_signalled or was_signalled):
                if self._is_reported:
                    log_recovery(self._held_seconds)
                self._held_seconds, self._is_reported = 0.0, False
            was_signalled = is_signalled
        log.error("Asked to stop, but compiled code holds the interpreter. %s", GIVING_UP)

    def _gives_up(self) -> bool:
        if self._request.is_repeated:
            return self._held_seconds >= _REPEAT_GRACE_SECONDS
        return self._request.gives_up_on(self._held_seconds)

    def _note_silence(self, heard: bytes) -> None:
        if sys.platform == "win32":
            self._held_seconds += _ROUND_SECONDS * self._request.is_made
        else:
            self._held_seconds += _ROUND_SECONDS * (PROBE_SIGNAL in heard)
            if self._held_seconds >= STALL_SECONDS and not self._is_reported:
                self._is_reported = True
                os.kill(self._parent, STACKS_SIGNAL)
                self._log_stack(self._listen())
            os.kill(self._parent, PROBE_SIGNAL)

    def _log_stack(self, dump: bytes) -> None:
        stacks = [
            [
                FrameSummary(file.decode("unicode_escape"), int(line), name.decode("unicode_escape"))
                for file, line, name in reversed(_FRAME.findall(thread))
            ]
            for thread in dump.split(b"\n\n")
        ]
        stacks = [stack for stack in stacks if stack]
        owned = [stack for stack in stacks if any(owner_of(each.filename, self._owners) is not None for each in stack)]
        if stacks:
            # The main thread comes last.
            log_stall(self._held_seconds, (owned or stacks)[-1], self._owners)

    def _listen(self) -> bytes:
        time.sleep(_ROUND_SECONDS)
        heard = bytes(self._waiting.popleft() for _ in range(len(self._waiting)))
        for line in re.findall(FACTS + rb"(\{.*\})\n", heard):
            facts = json.loads(line)
            self._owners = facts["owners"]
            configure_logs(as_json=facts["as_json"])
        return heard

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            while data := os.read(0, 2**16):
                for number in data:
                    if number in STOP_SIGNALS:
                        # On Windows a key has been counted already.
                        if sys.platform != "win32" or number not in KEYBOARD_SIGNALS:
                            self._request.add(number)
                        os.write(1, bytes([number]))
                self._waiting.extend(data)
        os._exit(0)


def _main(parent: int) -> None:
    # A service manager signals every process of a service.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    configure_logs()
    with contextlib.suppress(ProcessLookupError):
        with logs_that_never_block():
            _Watch(parent).run()
        os.kill(parent, _KILL_SIGNAL)


if __name__ == "__main__":
    _main(int(sys.argv[1]))
