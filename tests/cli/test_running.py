import asyncio
import signal

import pytest

from tickwright.cli.running import on_stop_signal


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="this system has no SIGHUP")
@pytest.mark.parametrize("under_nohup", [False, True])
async def test_a_closed_terminal_is_a_clean_stop_unless_under_nohup(under_nohup):
    stops = []
    inherited = signal.signal(signal.SIGHUP, signal.SIG_IGN if under_nohup else lambda *_: None)
    try:
        with on_stop_signal(lambda: stops.append(True)):
            signal.raise_signal(signal.SIGHUP)
            await asyncio.sleep(0)
    finally:
        signal.signal(signal.SIGHUP, inherited)
    assert stops == ([] if under_nohup else [True])
